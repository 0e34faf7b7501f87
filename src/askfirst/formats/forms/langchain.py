"""LangChain's messages and tools: as objects, and as `model_dump`, `dumpd` and `messages_to_dict` write them."""

from collections.abc import Mapping
from typing import Any

from askfirst.formats.forms.shapes import Json, attachment, call, first, listed, parsed, result

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}


def read_message(item: Mapping[str, Any]) -> Json | None:
    if item.get("type") == "constructor" and isinstance(fields := item.get("kwargs"), Mapping):
        kind = "".join(map(str, listed(item.get("id"))[-1:]))
    elif "role" not in item and isinstance(fields := item.get("data"), Mapping):
        kind = str(item.get("type"))
    else:
        fields, kind = item, str(item.get("role") or item.get("type"))
    kind = kind.lower().removesuffix("chunk").removesuffix("message")
    role = _ROLES.get(kind) or fields.get("role")
    if not role or not fields.keys() & {"role", "content"}:
        return None
    calls = [*listed(parsed(first(fields, "tool_calls", "toolCalls"))), *listed(fields.get("invalid_tool_calls"))]
    message = {**fields, "role": role, "tool_calls": [_call(each) for each in calls]}
    if not calls and isinstance(raw := fields.get("additional_kwargs"), Mapping):
        message |= {key: raw[key] for key in ("tool_calls", "function_call") if raw.get(key)}
    return message


def _call(given: Any) -> Any:
    """Tracers list Vercel's and Anthropic's calls here too."""
    if not isinstance(given, Mapping) or not given.keys() & {"args", "input"} or "function" in given:
        return given
    function = {"name": first(given, "name", "toolName"), "arguments": first(given, "args", "input")}
    return {"id": first(given, "id", "toolCallId"), "function": function}


def read_part(part: Mapping[str, Any]) -> list[Json] | None:
    match part:
        case {"type": "tool_call" | "invalid_tool_call" | "tool_call_chunk", "args": arguments}:
            return [call(part.get("name"), arguments, part.get("id"))]
        case {"type": "function_call", "call_id": call_id}:
            return [call(part.get("name"), part.get("arguments"), call_id)]
        case {"type": "server_tool_result"} if "tool_use_id" not in part:
            return [result(part.get("output"), part.get("tool_call_id"))]
        case {"type": "server_tool_call" | "server_tool_call_chunk" | "reasoning_content"}:
            return []
        case {"type": "non_standard", "value": dict(value)}:
            return [value]
        case {"type": "text-plain" | "media"} if "text" not in part:
            return [attachment()]
        case {"type": str(kind)} if kind.endswith(("_search_call", "_interpreter_call", "_generation_call")):
            return [result(dict(part), part.get("id"))]
    return None


def read_tool(tool: Any) -> list[Any] | None:
    if isinstance(tool, type) or not hasattr(tool, "tool_call_schema"):
        return None
    from langchain_core.utils.function_calling import convert_to_openai_tool

    return [convert_to_openai_tool(tool)]
