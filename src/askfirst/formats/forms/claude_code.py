"""Claude Code's session files and `stream-json` output, and those of the agents that follow its form."""

from collections.abc import Iterator
from typing import Any

from askfirst.formats.forms.sessions import Session
from askfirst.formats.forms.shapes import Exchange, Json, first, listed, text

_MARKS = {"uuid", "parentUuid", "sessionId", "session_id", "leafUuid", "messageId"}
_PRINTED = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>", "<system-reminder>")
"""Starts of what the program itself puts in the user's turn."""


def is_turn(data: Any) -> bool:
    return (
        isinstance(data, dict) and data.get("type") in ("user", "assistant") and isinstance(data.get("message"), dict)
    )


class ClaudeCode:
    def __init__(self) -> None:
        self._sessions: dict[Any, Session] = {}
        """The main one under None, and one for each sub-agent."""
        self._sidechains: dict[str, Any] = {}
        self._id: Any = None

    def takes(self, data: Json) -> bool:
        if not isinstance(kind := data.get("type"), str):
            return False
        if kind in ("user", "assistant"):
            return is_turn(data)
        return (
            "role" not in data
            and not data.keys() & {"input", "payload", "tool_calls"}
            and (bool(data.keys() & _MARKS) or bool(self._sessions))
        )

    def read(self, line: int, data: Json) -> Iterator[tuple[int, Exchange]]:
        agent, name = self._agent(data), first(data, "sessionId", "session_id")
        if agent is None and "message" in data and name not in (None, self._id):
            # A resumed session goes on under a new id, from a line of the old one.
            yield from () if data.get("parentUuid") else self.finish()
            self._id = name
        if agent not in self._sessions:
            self._sessions[agent] = Session(str(agent or name))
            if folder := data.get("cwd"):
                self._sessions[agent].system = f"Working directory: {folder}"
        session = self._sessions[agent]
        match data:
            case {"type": "assistant", "message": message} if not data.get("isApiErrorMessage"):
                # A reply is split over lines, and some agents repeat the last call on the next.
                blocks = [each for each in _blocks(message) if session.is_new(_call_id(each))]
                session.say(line, {"role": "assistant", "content": blocks}, has_calls=any(map(_call_id, blocks)))
            case {"type": "user", "message": message}:
                blocks, is_meta = _blocks(message), data.get("isMeta") or data.get("isSynthetic")
                printed = [each for each in blocks if is_meta or str(first(each, "text")).startswith(_PRINTED)]
                for role, content in (("user", [each for each in blocks if each not in printed]), ("system", printed)):
                    yield from session.hear(line, {"role": role, "content": content}) if content else ()
            case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}}:
                yield from session.hear(line, {"role": "user", "content": prompt})
            case {"type": "attachment", "attachment": {"type": "file", "content": {"file": {"content": content}}}}:
                yield from session.hear(line, {"role": "system", "content": content})
            case {"type": "system", "subtype": "compact_boundary"}:
                yield from session.restart([])

    def finish(self) -> Iterator[tuple[int, Exchange]]:
        for session in self._sessions.values():
            yield from session.restart([])
        self._sessions, self._sidechains = {}, {}

    def _agent(self, data: Json) -> Any:
        if not data.get("isSidechain"):
            return data.get("parent_tool_use_id")
        # Older files mix the lines of sub-agents that ran at once, and tell them apart only by their parents.
        agent = data.get("agentId") or self._sidechains.get(str(data.get("parentUuid")), data.get("uuid"))
        self._sidechains[str(data.get("uuid"))] = agent
        return agent


def _blocks(message: Json) -> list[Any]:
    return [text(each) if isinstance(each, str) else each for each in listed(message.get("content"))]


def _call_id(block: Any) -> str | None:
    return str(first(block, "id")) if first(block, "type") == "tool_use" else None
