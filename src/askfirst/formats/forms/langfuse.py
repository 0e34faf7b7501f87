"""Langfuse's traces and observations, from its pages, its API and its batch exports."""

from dataclasses import dataclass, replace
from typing import Any

from askfirst.formats.forms import pairs, spans
from askfirst.formats.forms.shapes import Exchange, Json, first, listed, parsed

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")


@dataclass(frozen=True)
class Observation:
    fields: Json

    def exchange(self) -> Exchange | None:
        fields = self.fields
        attributes = parsed(first(fields, "metadata/attributes"))
        found = spans.read_attributes(attributes, []) if isinstance(attributes, dict) else None
        if not found and (request := pairs.read_request(fields.get("input"))):
            is_model = str(fields.get("type")).upper() == "GENERATION"
            found = _generation(request, fields) if is_model else pairs.read_state(request, fields.get("output"))
        return found and replace(found, run=str(first(fields, "traceId", "trace_id", "id")))


def within(data: Json) -> list[Observation] | None:
    trace = data["trace"] if isinstance(data.get("trace"), dict) else data
    if str(data.get("type")).upper() in _TYPES and data.keys() & {"traceId", "trace_id"}:
        return [Observation(data)]
    is_trace = trace.keys() >= {"timestamp", "input"} and trace.keys() & {"sessionId", "session_id", "projectId"}
    if not is_trace and "observations" not in data and "observations" not in trace:
        return None
    # A list of traces gives only the ids of their observations.
    found = [each for each in listed(data.get("observations") or trace.get("observations")) if isinstance(each, dict)]
    found.sort(key=lambda each: str(first(each, "endTime", "end_time", "startTime", "start_time")))
    return [Observation(each) for each in (*found, trace)]


def _generation(request: Json, fields: Json) -> Exchange:
    """The handler for LangChain appends the tools to the messages."""
    tools = [message["content"] for message in request["messages"] if _is_tool(message)]
    tools = tools or listed(parsed(first(fields, "metadata/tools", "modelParameters/tools", "model_parameters/tools")))
    request = request | {"messages": [message for message in request["messages"] if not _is_tool(message)]}
    if tools and "tools" not in request:
        request["tools"] = [parsed(tool) for tool in tools]
    return Exchange(request, pairs.read_traced_reply(fields.get("output")))


def _is_tool(message: Any) -> bool:
    match message:
        case {"role": "tool", "content": {**content}} if "tool_call_id" not in message:
            return bool(content.keys() & {"function", "parameters", "input_schema", "toolSpec"})
    return False
