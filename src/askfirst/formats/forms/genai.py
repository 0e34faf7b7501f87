"""OpenTelemetry's conventions for generative AI: messages as one attribute, as numbered attributes, or as events."""

from collections.abc import Mapping
from typing import Any

from askfirst.formats.forms.attributes import under, with_parts
from askfirst.formats.forms.shapes import Exchange, Json, attachment, call, first, listed, parsed, record, result, text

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
    asked = under(attributes, "gen_ai.input.messages") or _numbered(attributes, "gen_ai.prompt", "user")
    reply = under(attributes, "gen_ai.output.messages") or _numbered(attributes, "gen_ai.completion", "assistant")
    asked = asked or [_event(ROLES[name], fields) for name, fields in events if name in ROLES]
    reply = reply or [_event("assistant", fields) for name, fields in events if name == CHOICE][:1]
    if not asked:
        return None
    tools = under(attributes, "gen_ai.tool.definitions") or under(attributes, "llm.request.functions")
    offered = (first(attributes, f"model_request_parameters/{kind}_tools") for kind in ("function", "output"))
    tools = [_tool(parsed(tool)) for tool in listed(tools) or [tool for each in offered for tool in listed(each)]]
    return Exchange(record(asked, tools or None, under(attributes, "gen_ai.system_instructions")), listed(reply))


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
