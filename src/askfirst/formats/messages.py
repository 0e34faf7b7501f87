"""Reads messages in OpenAI chat, OpenAI Responses and Anthropic form, as dicts or SDK objects."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from askfirst.core import caches
from askfirst.core.conversation import Call, Conversation, Message, Role
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_MESSAGES, MAX_NESTING, MAX_TEXT_CHARACTERS, nests_too_deep
from askfirst.formats.plain import as_json, as_plain, as_sequence, as_text, without_surrogates
from askfirst.formats.tools import read_tools

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_LONGEST_KEPT = 2000
_NOT_CONTENT = ("tool_use", "tool_result", "thinking")
"""Endings of a block's type, which the blocks of a provider's own tools share."""
_CALL_ITEMS = ("function_call", "custom_tool_call")
_RESULT_ITEMS = ("function_call_output", "custom_tool_call_output", "mcp_call")
_ATTACHMENT_KINDS = ("image", "image_url", "audio", "file", "document")
_ATTACHMENT_KEYS = {"source", "data", "image_url", "input_audio", "file", "file_id", "file_data", "file_url"}


def read_conversation(messages: Iterable[Any], tools: Iterable[Any] | None = None, system: Any = None) -> Conversation:
    items = as_sequence(messages, "messages", MAX_MESSAGES)
    read = [Message("system", _content(system)[0])] if system else []
    in_batch = False
    for position, item in enumerate(map(as_plain, items)):
        if not in_batch and (plain := _plain_message(item, position)):
            read.append(plain)
            continue
        try:
            for message in _messages(item, position):
                # The Responses API lists each call of a batch, and the text beside them, as an item of its own.
                joins = in_batch and message.role == "assistant"
                read.append(_joined(read.pop(), message) if joins else message)
                in_batch = joins or item.get("type") in _CALL_ITEMS
        except InputError as error:
            raise InputError(f"messages[{position}]: {error}") from None
    if not read:
        raise InputError("messages is empty")
    if (size := sum(len(message.text) for message in read)) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{size:,} characters of text are over the limit of {MAX_TEXT_CHARACTERS:,}")
    return Conversation(tuple(read), None if tools is None else read_tools(tools))


def read_record(record: Any) -> Conversation:
    """Reads `{"messages", "tools"?, "system"?}`, as a log holds it."""
    if is_message(record) or (isinstance(record, list) and record and is_message(record[0])):
        raise InputError('expected a conversation, not bare messages; wrap them as {"messages": [...]}')
    if not isinstance(record, dict) or "messages" not in record:
        raise InputError('expected an object with "messages"')
    tools = record.get("functions") if record.get("tools") is None else record["tools"]
    return read_conversation(record["messages"], tools, record.get("system"))


def is_message(record: Any) -> bool:
    return isinstance(record, dict) and "role" in record and "messages" not in record


def read_call(name: Any, arguments: Any, call_id: Any = None) -> Call:
    """A model's faults, such as cut-off JSON, are recorded on the call and not raised."""
    parsed = _arguments(arguments)
    name, call_id = as_text(name or ""), None if call_id is None else str(call_id)
    return Call(name, id=call_id, fault=parsed) if isinstance(parsed, str) else Call(name, parsed, call_id)


def _arguments(arguments: Any) -> dict[str, Any] | str:
    """The object, or why it cannot be read. The text shows when it needs no walk for depth or for surrogates."""
    too_deep = f"the arguments nest deeper than {MAX_NESTING} levels"
    try:
        text = arguments if isinstance(arguments, str) else as_json(arguments)
        if len(text) > MAX_TEXT_CHARACTERS:
            return f"the arguments are over the limit of {MAX_TEXT_CHARACTERS:,} characters"
        parsed = _DECODER.decode(text.strip() or "{}")
    except (ValueError, TypeError) as error:
        return f"the arguments are not valid JSON ({error})"
    except RecursionError:
        return too_deep
    if not isinstance(parsed, dict | None):
        return "the arguments must be a JSON object"
    if text.count("{") + text.count("[") > MAX_NESTING and nests_too_deep(parsed):
        return too_deep
    return dict(parsed or {} if text.isascii() and "\\u" not in text else without_surrogates(parsed or {}))


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def _joined(first: Message, second: Message) -> Message:
    text = "\n".join(filter(None, (first.text, second.text)))
    return replace(first, text=text, calls=first.calls + second.calls)


def _plain_message(item: Any, position: int) -> Message | None:
    """Most are a role and a text, and were there at the conversation's last check."""
    if type(item) is not dict or len(item) != 2:
        return None
    role, text = item.get("role", ""), item.get("content", "")
    is_plain = role in ("user", "assistant") and type(text) is str and 0 < len(text) < _LONGEST_KEPT
    return _spoken(role, text, position) if is_plain else None


@caches.recent(4096)
def _spoken(role: Role, text: str, position: int) -> Message:
    return Message(role, as_text(text), position=position)


def _messages(item: Any, position: int) -> Iterator[Message]:
    if not isinstance(item, Mapping):
        raise InputError(f"expected an object with a role, not {type(item).__name__}")
    kind = item.get("type")
    if "role" in item or kind is None:
        yield from _role_messages(item, position)
    elif kind in _CALL_ITEMS:
        arguments = item.get("arguments") if kind == "function_call" else {"input": item.get("input")}
        call = read_call(item.get("name"), arguments, item.get("call_id"))
        yield Message("assistant", calls=(call,), position=position)
    elif kind in _RESULT_ITEMS:
        yield _result(item.get("output"), item.get("call_id"), position)
    elif kind != "reasoning" and item.keys() & {"content", "data", "text"}:
        # Other Responses items hold no words of the conversation. This one does, in some other library's form.
        raise InputError(f"a message of type {kind!r:.40} has no role; give it in OpenAI or Anthropic form")


def _role_messages(item: Mapping[str, Any], position: int) -> Iterator[Message]:
    role = _ROLES.get(str(item.get("role")).lower())
    if role is None:
        raise InputError(f"role must be one of {', '.join(_ROLES)}, not {item.get('role')!r:.40}")
    content = item.get("content")
    if content is None and item.get("parts"):
        raise InputError('the message has "parts" and no "content"; give it in OpenAI or Anthropic form')
    if role == "tool":
        yield _result(content, item.get("tool_call_id"), position)
        return
    blocks = [] if isinstance(content, str) else [block for block in _parts(content) if isinstance(block, Mapping)]
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for block in results:
        yield _result(block.get("content"), block.get("tool_use_id"), position)
    yield from (
        _provider_result(block, position) for block in blocks if str(block.get("type")).endswith("_tool_result")
    )
    text, has_attachment = _content(content)
    if text or has_attachment or not results:
        calls = tuple(_calls(item, blocks)) if role == "assistant" else ()
        yield Message(role, text, calls, position=position, has_attachment=has_attachment, trace=_trace(item))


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
            yield read_call(block.get("name"), block.get("input"), block.get("id"))


def _result(content: Any, call_id: Any, position: int) -> Message:
    parts = [] if isinstance(content, str) else _parts(content)
    is_content = content is None or (bool(parts) and all(map(_is_part, parts)))
    text, has_attachment = _content(content) if is_content else (as_text(content), False)
    call_id = None if call_id is None else str(call_id)
    return Message("tool", text, call_id=call_id, position=position, has_attachment=has_attachment)


def _provider_result(block: Mapping[str, Any], position: int) -> Message:
    """Of a tool that the provider ran itself. The pages that its web search found come encrypted."""
    result = _result(block.get("content"), block.get("tool_use_id"), position)
    return replace(result, has_attachment=result.has_attachment or '"encrypted_content"' in result.text)


def _is_part(part: Any) -> bool:
    """Tells content from a tool's own JSON, which logs also put there."""
    if not isinstance(part, Mapping):
        return False
    kind = str(part.get("type")).removeprefix("input_").removeprefix("output_")
    return "text" in part if kind == "text" else kind in _ATTACHMENT_KINDS and bool(part.keys() & _ATTACHMENT_KEYS)


def _parts(content: Any) -> list[Any]:
    if content is None:
        return []
    return [as_plain(part) for part in content] if isinstance(content, list | tuple) else [as_plain(content)]


def _content(content: Any) -> tuple[str, bool]:
    """The text, its parts joined by newlines, and whether anything else was attached."""
    if isinstance(content, str):
        return as_text(content), False
    texts, has_attachment = [], False
    for part in _parts(content):
        if not isinstance(part, Mapping):
            texts.append(as_text(part))
        elif (text := part.get("text", part.get("refusal"))) is not None:
            texts.append(as_text(text))
        elif not str(part.get("type")).endswith(_NOT_CONTENT):
            has_attachment = True
    return "\n".join(texts), has_attachment
