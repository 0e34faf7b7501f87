"""OpenTelemetry's conventions for generative AI: messages as one attribute, as numbered attributes, or as events."""

from collections.abc import Mapping
from typing import Any

from askfirst.core.errors import InputError
from askfirst.formats.forms.attributes import under, with_parts
from askfirst.formats.forms.shapes import (
    WITHHELD,
    Exchange,
    Json,
    attachment,
    call,
    first,
    listed,
    parsed,
    record,
    result,
    text,
)

CHOICE = "gen_ai.choice"
ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
"""By the name of an event."""
_ATTACHMENTS = ("blob", "uri", "binary", "image-url", "audio-url", "video-url", "document-url")


def read_part(part: Mapping[str, Any]) -> list[Json] | None:
    match part.get("type"):
        case "text" if "text" not in part and "content" in part:
            return [text(part["content"])]
        case "tool_call" if "function" not in part:
            return [] if part.get("builtin") else [call(part.get("name"), part.get("arguments"), part.get("id"))]
        case "tool_call_response" | "server_tool_call_response":
            return [result(first(part, "response", "result", "server_tool_call_response"), part.get("id"))]
        case kind if kind in _ATTACHMENTS:
            return [attachment()]
    return None


def read_span(attributes: Json, events: list[tuple[str, Json]]) -> Exchange | None:
    attributes = {key: value for _, fields in events for key, value in fields.items()} | attributes
    # Pydantic AI and Logfire keep the events in an attribute.
    kept = [each for each in listed(parsed(attributes.get("events"))) if isinstance(each, dict)]
    events = events + [(str(each.get("event.name")), each) for each in kept]
    asked = _whole(attributes, "gen_ai.input.messages") or _numbered(attributes, "gen_ai.prompt", "user")
    reply = _whole(attributes, "gen_ai.output.messages") or _numbered(attributes, "gen_ai.completion", "assistant")
    asked = asked or [_event(ROLES[name], fields) for name, fields in events if name in ROLES]
    reply = reply or [_event("assistant", fields) for name, fields in events if name == CHOICE][:1]
    if all(map(_is_withheld, asked)):
        return None
    tools = under(attributes, "gen_ai.tool.definitions") or under(attributes, "llm.request.functions")
    offered = (first(attributes, f"model_request_parameters/{kind}_tools") for kind in ("function", "output"))
    tools = [_tool(parsed(tool)) for tool in listed(tools) or [tool for each in offered for tool in listed(each)]]
    system = under(attributes, "gen_ai.system_instructions") or attributes.get("system_prompt")
    return Exchange(record(asked, tools or None, system), reply)


def _is_withheld(message: Any) -> bool:
    """Without leave to record content, an instrumentation keeps only roles, types and names."""
    parts = listed(first(message, "content", "parts")) if isinstance(message, dict) else [message]
    return all(each.keys() <= {"type", "id", "name"} if isinstance(each, dict) else each in WITHHELD for each in parts)


def _whole(attributes: Json, key: str) -> list[Any]:
    if isinstance(given := under(attributes, key), str) and given not in WITHHELD:
        raise InputError(f"{key} is not valid JSON; OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT may have cut it off")
    return [] if given in WITHHELD else [parsed(each) for each in listed(given)]


def _tool(tool: Any) -> Any:
    if not isinstance(tool, dict):
        return {"name": tool}
    return tool | {key: parsed(tool[key]) for key in ("parameters", "input_schema") if key in tool}


def _numbered(attributes: Json, key: str, role: str) -> list[Any]:
    given = under(attributes, key)
    if isinstance(given, dict):
        # `gen_ai.prompt.name` is the name of a template, and no message.
        given = given.get("messages", given if given.keys() & {"role", "content"} else None)
    messages = [{"content": each} if isinstance(each, str) else each for each in listed(given)]
    return [with_parts({"role": role, **each}) for each in messages]


def _event(role: str, fields: Json) -> Json:
    body = parsed(fields.get("gen_ai.event.content", fields))
    body = parsed(body.get("message", body)) if isinstance(body, dict) else body
    if isinstance(body, dict) and first(body, "content/role"):
        body = parsed(body["content"])
    if not isinstance(body, dict):
        return {"role": role, "content": body}
    message = {"role": role, "content": first(body, "content", "parts"), "tool_call_id": body.get("id")}
    return with_parts(message | {"tool_calls": parsed(first(body, "tool_calls", "toolCalls"))})
