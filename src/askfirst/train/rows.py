"""Reads and checks training rows."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askfirst.core.errors import InputError
from askfirst.formats.logs import read_values, require_holdable
from askfirst.llm.model import Json

_ROLES = ("system", "user", "assistant", "tool")


@dataclass(frozen=True)
class Row:
    place: str
    """`file:line`"""
    tools: list[Json]
    prompt: list[Json]
    """Context only."""
    sides: list[list[Json]]
    """What follows the prompt: one whole conversation for SFT; the chosen and the rejected trajectory for DPO."""
    group: str | None = None
    """Pairs of one group are twins, and are learnt from together."""


def read_rows(path: str, *, paired: bool) -> list[Row]:
    require_holdable(Path(path))
    rows = []
    for item in read_values(path):
        if isinstance(item, InputError):
            raise item
        line, record = item
        try:
            rows.append(_row(f"{path}:{line}", record, paired))
        except InputError as error:
            raise InputError(f"{path}:{line}: {error}") from None
    if not rows:
        raise InputError(f"{path}: there are no rows in it")
    return rows


def is_scored(message: Json) -> bool:
    return bool(message["role"] == "assistant" and message.get("weight") != 0)


def _row(place: str, record: Any, paired: bool) -> Row:
    keys = ("prompt", "chosen", "rejected") if paired else ("messages",)
    if not isinstance(record, dict) or not all(key in record for key in keys):
        raise InputError(f"a row for {'dpo' if paired else 'sft'} is an object with {', '.join(keys)}")
    try:
        json.dumps(record, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError("the text holds half of a surrogate pair") from None
    lists = {key: _messages(key, record[key]) for key in keys}
    prompt = lists.pop("prompt", [])
    for key, side in lists.items():
        if not any(map(is_scored, side)):
            raise InputError(f"{key} has no assistant message to learn from")
        if not prompt and is_scored(side[0]):
            raise InputError(f"{key} opens with an assistant message that answers nothing; give it weight 0")
    if paired and lists["chosen"] == lists["rejected"]:
        raise InputError("chosen and rejected are the same")
    if not isinstance(group := record.get("group") if paired else None, str | int | None):
        raise InputError("group must be text or a whole number")
    return Row(place, _tools(record.get("tools")), prompt, list(lists.values()), None if group is None else str(group))


def _messages(key: str, given: Any) -> list[Json]:
    if not isinstance(given, list) or not given:
        raise InputError(f"{key} must be a list of one or more messages")
    for at, message in enumerate(given):
        if fault := _fault(message):
            raise InputError(f"{key}[{at}]: {fault}")
    return given


def _fault(message: Any) -> str | None:
    if not isinstance(message, dict) or message.get("role") not in _ROLES:
        return f"a message is an object whose role is one of {', '.join(_ROLES)}"
    if not isinstance(message.get("content"), str | None):
        return "content must be text or null"
    if message.get("weight") not in (None, 0, 1):
        return "weight must be 0 or 1"
    if not _is_mask(message.get("mask") or [], message.get("content") or ""):
        return "mask must be a list of [start, end] spans of the content, counted in characters"
    calls = message.get("tool_calls") or []
    if not isinstance(calls, list) or not all(map(_is_call, calls)):
        return "each of tool_calls needs a function with a name, and arguments that are a JSON object"
    if is_scored(message) and not (calls or message.get("content")):
        return "an assistant message needs content or tool_calls"
    return None


def _is_mask(spans: Any, content: str) -> bool:
    return isinstance(spans, list) and all(
        isinstance(span, list) and [type(at) for at in span] == [int, int] and 0 <= span[0] < span[1] <= len(content)
        for span in spans
    )


def _is_call(call: Any) -> bool:
    return _names_a_function(call) and isinstance(_parsed(call["function"].get("arguments")), dict)


def _tools(given: Any) -> list[Json]:
    tools = _parsed(given or [])
    if not isinstance(tools, list) or not all(map(_names_a_function, tools)):
        raise InputError('tools must be a list, or its JSON text, of {"type": "function", "function": {"name": ...}}')
    return tools


def _names_a_function(item: Any) -> bool:
    function = item.get("function") if isinstance(item, dict) else None
    return isinstance(function, dict) and isinstance(function.get("name"), str)


def _parsed(given: Any) -> Any:
    try:
        return json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return None
