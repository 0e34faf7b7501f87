"""Codex's rollout files, and the events of `codex exec --json`.

A rollout's lines hold Responses items: each in a `payload` or, in early versions, bare.
"""

from collections.abc import Iterator

from askfirst.formats.forms.dialects import is_message
from askfirst.formats.forms.sessions import Session
from askfirst.formats.forms.shapes import Exchange, Json, call, first, listed, result, text
from askfirst.formats.items import CALL_ITEMS

_INJECTED = (
    *("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<skill>"),
    *("<subagent_notification>", "<permissions instructions>"),
)
"""Starts of what the program itself puts in the user's turn."""
_PASSED_OVER = ("reasoning", "ghost_snapshot", "tool_search_call", "tool_search_output", "additional_tools")
"""A rollout lists only the tools that were added on the way, and the others would seem not to exist."""
_EVENTS = (
    *("thread.started", "turn.started", "turn.completed", "turn.failed"),
    *("item.started", "item.updated", "item.completed"),
)


class Codex:
    def __init__(self) -> None:
        self._session = Session("codex")
        self._is_bare = False

    def takes(self, data: Json) -> bool:
        is_early = _is_early_header(data) or "record_type" in data or (self._is_bare and is_message(data))
        return is_early or data.get("type") in _EVENTS or data.keys() >= {"type", "payload"}

    def read(self, line: int, data: Json) -> Iterator[tuple[int, Exchange]]:
        kind, payload = (data["type"], data["payload"]) if "payload" in data else ("response_item", data)
        if data.get("type") in _EVENTS:
            yield from self._read_event(line, data)
        elif kind == "session_meta" or _is_early_header(data):
            yield from self.finish()
            self._session, self._is_bare = Session(str(payload.get("id"))), payload is data
            self._session.system = first(payload, "base_instructions/text", "instructions")
        elif kind == "compacted":
            summary = {"type": "compaction", "content": payload.get("message")}
            kept = listed(payload.get("replacement_history"))
            yield from self._session.restart(
                [summary, *(_item(each) for each in kept if each.get("type") not in _PASSED_OVER)]
            )
        elif kind == "response_item" and "type" in payload and payload["type"] not in _PASSED_OVER:
            item = _item(payload)
            if (is_call := item["type"] in CALL_ITEMS) or item.get("role") == "assistant":
                self._session.say(line, item, has_calls=is_call)
            else:
                yield from self._session.hear(line, item)

    def finish(self) -> Iterator[tuple[int, Exchange]]:
        return self._session.restart([])

    def _read_event(self, line: int, event: Json) -> Iterator[tuple[int, Exchange]]:
        if event["type"] == "thread.started":
            yield from self.finish()
            self._session = Session(str(event.get("thread_id")))
        item = event["item"] if event["type"] == "item.completed" else {}
        if item.get("type") == "agent_message":
            self._session.say(line, {"role": "assistant", "content": [text(item["text"])]}, has_calls=False)
        elif made := _call_in(item):
            returned = first(item, "aggregated_output", "result/content", "error", "status")
            self._session.say(line, {"role": "assistant", "content": [made]}, has_calls=True)
            yield from self._session.hear(line, {"role": "user", "content": [result(returned, made["id"])]})


def _call_in(item: Json) -> Json | None:
    match item.get("type"):
        case "command_execution":
            return call("shell", {"command": item["command"]}, item.get("id"))
        case "file_change":
            return call("apply_patch", {"changes": item["changes"]}, item.get("id"))
        case "mcp_tool_call" | "collab_tool_call":
            return call(item["tool"], item.get("arguments"), item.get("id"))
    return None


def _is_early_header(data: Json) -> bool:
    return {"id", "timestamp"} <= data.keys() <= {"id", "timestamp", "instructions", "git"}


def _item(item: Json) -> Json:
    texts = [str(first(part, "text")).lstrip() for part in listed(item.get("content"))]
    is_injected = item.get("role") == "user" and texts and all(words.startswith(_INJECTED) for words in texts)
    return item | {"role": "system"} if is_injected else item
