"""Reads a record of xLAM's function-calling data, whose tools and answers are JSON text with Python's types."""

import json
import re
from typing import Any

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.formats.messages import read_conversation

_TYPE = re.compile(r"\s*(\w+)(?:\[(.*)\])?")
_JSON_TYPES = {
    **{name: name for name in ("string", "integer", "number", "boolean", "object", "array")},
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "dict": "object",
    **dict.fromkeys(("list", "tuple", "set"), "array"),
}


def read_xlam(record: dict[str, Any]) -> Conversation:
    messages = [
        {"role": "user", "content": record["query"]},
        {"role": "assistant", "tool_calls": embedded_json(record["answers"], "answers")},
    ]
    return read_conversation(messages, map(_tool, embedded_json(record["tools"], "tools")))


def embedded_json(value: Any, name: str) -> Any:
    """A field that holds JSON as text, unless an export has already parsed it."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    parameters = tool.get("parameters") or {}
    if "function" in tool or parameters.get("type") == "object":
        return tool
    properties = {name: _property(spec) for name, spec in parameters.items()}
    required = [name for name, spec in parameters.items() if _is_required(spec)]
    return {**tool, "parameters": {"type": "object", "properties": properties, "required": required}}


def _property(spec: dict[str, Any]) -> dict[str, Any]:
    kept = {key: spec[key] for key in ("description", "enum", "default") if spec.get(key) not in (None, "")}
    return _schema(spec.get("type", "")) | kept


def _is_required(spec: dict[str, Any]) -> bool:
    has_default = spec.get("default") not in (None, "") or "default" in spec.get("type", "")
    return bool(spec.get("required", not has_default and "optional" not in spec.get("type", "").lower()))


def _schema(annotation: str) -> dict[str, Any]:
    """`List[int], optional` gives an array of integers. What JSON cannot express is left open."""
    found = _TYPE.match(annotation)
    outer, inner = (found[1].lower(), found[2] or "") if found else ("", "")
    if outer == "optional":
        return _schema(inner)
    if outer not in _JSON_TYPES:
        return {}
    kind = _JSON_TYPES[outer]
    is_uniform = outer != "tuple" or len({part.strip() for part in inner.split(",")} - {"..."}) == 1
    return {"type": kind, "items": _schema(inner if is_uniform else "")} if kind == "array" else {"type": kind}
