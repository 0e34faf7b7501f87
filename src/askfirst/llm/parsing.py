"""Reads what models write, which is seldom quite the format that was asked for."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from askfirst.formats.plain import without_surrogates
from askfirst.llm.model import Json

CALL_OPENING = "<tool_call>"
_LONGEST = 20_000
_THOUGHT_END = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_THOUGHT_START = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_TOOL_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


def without_thoughts(text: str) -> str:
    """What follows the last think block. Some templates open the block themselves; an unclosed one is all thought."""
    return _THOUGHT_START.split(_THOUGHT_END.split(text)[-1])[0].strip()


def read_object(text: str) -> Json | None:
    """The first JSON object, through code fences, prose, single quotes, stray commas or a missing end."""
    import json_repair

    if (start := text.find("{")) < 0:
        return None
    with suppress(ValueError, RecursionError):
        return dict(without_surrogates(json.JSONDecoder().raw_decode(text, start)[0]))
    found: Any = None
    with suppress(Exception):  # a lenient parser fails in ways of its own
        found = without_surrogates(json_repair.loads(text[start : start + _LONGEST]))
    found = found[0] if isinstance(found, list) and found else found
    return found if isinstance(found, dict) and found else None


def read_fields(text: str, names: Iterable[str]) -> dict[str, str]:
    """Fields written as `<name>…</name>`, closed or not, or as `name: …` lines."""
    any_name = "|".join(sorted(map(re.escape, names), key=len, reverse=True))
    marks = list(re.finditer(rf"<(/?)({any_name})>|^[ *#-]*({any_name})\**:\**", text, re.IGNORECASE | re.MULTILINE))
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    fields = {}
    for mark, end in zip(marks, ends, strict=False):
        if not mark[1] and (value := text[mark.end() : end].strip()):
            fields[(mark[2] or mark[3]).lower()] = value
    return fields


def split_tool_calls(text: str) -> tuple[str, list[Json]]:
    """The words and the calls in a local model's text. Arguments are never repaired: the check must see them."""
    text = without_thoughts(text)
    blocks = _TOOL_CALL.findall(text)
    if not blocks and re.match(r'\[?\s*\{\s*"name"', text):
        return "", _calls(text)
    return _TOOL_CALL.sub("", text), [call for block in blocks for call in _calls(block.strip())]


def _calls(block: str) -> list[Json]:
    try:
        parsed = json.loads(block)
        items = parsed if isinstance(parsed, list) else [parsed]
        named = [(str(item["name"]), item.get("arguments", item.get("parameters", {}))) for item in items]
    except (ValueError, RecursionError, KeyError, TypeError):
        name = re.search(r'"name"\s*:\s*"([^"]*)"', block)
        named = [(name[1] if name else "", block[name.end() :] or "{" if name else block)]
    return [
        {
            "id": f"call_{uuid4().hex[:12]}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for name, given in named
    ]
