"""Reads messages, as dicts or SDK objects. Those of other forms are first put in OpenAI's or Anthropic's."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from askfirst.core import caches
from askfirst.core.conversation import Call, Conversation, Message, Role
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_MESSAGES, MAX_TEXT_CHARACTERS
from askfirst.formats.calls import read_call
from askfirst.formats.content import blocks_of, read_content, read_result
from askfirst.formats.forms.dialects import as_message, native_messages, native_parts
from askfirst.formats.gaps import gaps_in, with_true_gaps
from askfirst.formats.items import CALL_ITEMS, is_reference, read_item
from askfirst.formats.offers import tools_on_offer
from askfirst.formats.plain import as_plain, as_sequence

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_KEPT_BYTES = 8_000_000
_NOT_WORDS = (
    *("role", "type", "id", "name", "status", "phase", "reason", "refusal", "audio", "askfirst", "metadata", "fields"),
    *("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "createdat", "timestamp", "config"),
)
"""Endings of the keys that a message with nothing to say may have."""


def read_conversation(messages: Iterable[Any], tools: Iterable[Any] | None = None, system: Any = None) -> Conversation:
    items = list(map(as_message, as_sequence(messages, "messages", MAX_MESSAGES)))
    read = [Message("system", read_content(native_parts(system))[0])] if system else []
    in_batch = False
    for position, item in enumerate(items):
        try:
            for message in (_read_anew if position == len(items) - 1 else _read_again)(item, position):
                # The Responses API lists each call of a batch, and the text beside them, as an item of its own.
                joins = in_batch and message.role == "assistant"
                read.append(_joined(read.pop(), message) if joins else message)
                in_batch = joins or item.get("type") in CALL_ITEMS
        except InputError as error:
            raise InputError(f"messages[{position}]: {error}") from None
    if not (read := list(with_true_gaps(read, items))):
        raise InputError("messages is empty")
    if (size := sum(len(message.text) for message in read)) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{size:,} characters of text are over the limit of {MAX_TEXT_CHARACTERS:,}")
    return Conversation(tuple(read), tools_on_offer(tools, items, read))


def read_record(record: Any) -> Conversation:
    """Reads `{"messages", "tools"?, "system"?}`, as a log holds it."""
    if not isinstance(record, dict) or "messages" not in record:
        raise InputError('expected an object with "messages"')
    tools = record.get("functions") if record.get("tools") is None else record["tools"]
    return read_conversation(record["messages"], tools, record.get("system"))


def _joined(first: Message, second: Message) -> Message:
    text = "\n".join(filter(None, (first.text, second.text)))
    return replace(first, text=text, calls=first.calls + second.calls)


def _read_anew(item: Any, position: int) -> tuple[Message, ...]:
    return tuple(read_message(item, position))


_read_again = caches.by_content(_KEPT_BYTES)(_read_anew)
"""All but the last message were there at the conversation's last check."""


def read_message(item: Any, position: int) -> Iterator[Message]:
    if not isinstance(item, Mapping):
        raise InputError(f"expected an object with a role, not {type(item).__name__}")
    yield from gaps_in(item, position)
    kind = item.get("type")
    if is_reference(item) or kind in ("compaction", "additional_tools"):
        return
    for native in native_messages(item):
        if "role" in native or kind is None:
            yield from _role_messages(native, position)
        elif message := read_item(native, position):
            yield message


def _role_messages(item: Mapping[str, Any], position: int) -> Iterator[Message]:
    role = _ROLES.get(str(item.get("role")).lower())
    if role is None:
        raise InputError(f"role must be one of {', '.join(_ROLES)}, not {item.get('role')!r:.40}")
    content = item.get("content")
    if content is None and (unread := _unread_keys(item)):
        raise InputError(f'the message has {unread[0]!r:.40} and no "content", which is no form that askfirst reads')
    if role == "tool":
        yield read_result(content, item.get("tool_call_id"), position)
        return
    blocks = blocks_of(content)
    results = [_block_result(block, blocks, position) for block in blocks if _is_result(block)]
    yield from results
    text, has_attachment = read_content(content)
    calls = tuple(_calls(item, blocks)) if role == "assistant" else ()
    if text or has_attachment or calls or not results:
        yield Message(role, text, calls, position=position, has_attachment=has_attachment, trace=_trace(item))


def _unread_keys(item: Mapping[str, Any]) -> list[str]:
    """Those that may hold its words, in a message that would otherwise be read as empty."""
    if item.get("tool_calls") or item.get("function_call"):
        return []
    return [key for key, value in item.items() if value and not str(key).lower().endswith(_NOT_WORDS)]


def _is_result(block: Mapping[str, Any]) -> bool:
    return str(block.get("type")).endswith("tool_result")


def _block_result(block: Mapping[str, Any], blocks: list[Mapping[str, Any]], position: int) -> Message:
    """A tool that the provider ran itself has a type of result of its own, and its call in the same message."""
    call_id, ran = block.get("tool_use_id"), None
    if block["type"] != "tool_result":
        use = next((each for each in blocks if each.get("id") == call_id), block)
        ran = read_call(use.get("name", block["type"].removesuffix("_tool_result")), use.get("input"), call_id)
    return read_result(block.get("content"), call_id, position, ran)


def _trace(item: Mapping[str, Any]) -> Mapping[str, Any]:
    decision = item.get("askfirst")
    trace = decision.get("trace") if isinstance(decision, Mapping) else None
    return trace if isinstance(trace, Mapping) else {}


def _calls(item: Mapping[str, Any], blocks: list[Mapping[str, Any]]) -> Iterator[Call]:
    legacy = [item["function_call"]] if item.get("function_call") else []
    for call in map(as_plain, [*as_sequence(item.get("tool_calls") or [], "tool_calls"), *legacy]):
        function = as_plain(call.get("function", call)) if isinstance(call, Mapping) else None
        if not isinstance(function, Mapping):
            raise InputError("each tool call must be an object with a function")
        if isinstance(custom := call.get("custom"), Mapping):
            yield read_call(custom.get("name"), {"input": custom.get("input")}, call.get("id"))
        else:
            yield read_call(function.get("name"), function.get("arguments"), call.get("id"))
    for block in blocks:
        if block.get("type") == "tool_use":
            yield read_call(block.get("name"), block.get("input"), block.get("id"), block.get("toolset_name"))
