"""OpenInference's attributes, as Arize Phoenix and its instrumentations write them."""

from typing import Any

from askfirst.core.errors import InputError
from askfirst.formats.forms import pairs
from askfirst.formats.forms.attributes import flattened, under, with_parts
from askfirst.formats.forms.shapes import Exchange, Json, attachment, first, listed, parsed, record, text

_ROLES = {"tool-call": "assistant", "tool-response": "tool"}
"""Of smolagents."""


def read_span(given: Json) -> Exchange | None:
    roots = ("llm", "input", "output", "openinference")
    attributes = flattened({key: value for key, value in given.items() if key.partition(".")[0] in roots})
    raw = parsed(attributes.get("input.value")), parsed(attributes.get("output.value"))
    try:
        asked = under(attributes, "llm.input_messages")
    except InputError:  # a span keeps only so many attributes, and the whole request is in one of them
        if not pairs.read_request(raw[0]):
            raise
        asked = None
    if not asked or all(first(flattened(each), "message.content") == "__REDACTED__" for each in listed(asked)):
        request = pairs.read_request(raw[0]) if attributes.get("openinference.span.kind") == "LLM" else None
        return Exchange(request, pairs.read_traced_reply(raw[1])) if request else None
    tools = [parsed(first(flattened(tool), "tool.json_schema")) for tool in listed(under(attributes, "llm.tools"))]
    offered = (
        tools if tools and all(tools) else first(attributes, "llm.invocation_parameters/tools", "input.value/tools")
    )
    reply = listed(under(attributes, "llm.output_messages"))
    return Exchange(record([_message(each) for each in listed(asked)], offered), [_message(each) for each in reply])


def _message(given: Any) -> Json:
    message = under(flattened(given), "message") or {}
    parts = [_part(each["message_content"]) for each in listed(message.get("contents"))]
    calls = [each["tool_call"] for each in listed(message.get("tool_calls"))]
    if name := message.get("function_call_name"):
        calls.append({"function": {"name": name, "arguments": message.get("function_call_arguments_json")}})
    call_id, content = message.get("tool_call_id"), message.get("content")
    # Anthropic's results come as the user's message.
    role = "tool" if call_id and not calls else message.get("role", "assistant")
    role = _ROLES.get(role, role)
    content = [text(content), *parts] if content and parts else parts or content
    return with_parts({"role": role, "content": content, "tool_calls": calls, "tool_call_id": call_id})


def _part(part: Json) -> Json:
    if part.get("type") in ("reasoning", "tool_use"):  # the call is among `tool_calls` too
        return {"type": "thinking"}
    return text(part["text"]) if "text" in part else text("") if part.get("type") == "text" else attachment()
