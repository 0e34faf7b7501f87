"""Langfuse's traces and observations, from its pages, its API and its batch exports."""

from dataclasses import dataclass, replace
from typing import Any

from askfirst.formats.forms import pairs, spans
from askfirst.formats.forms.attributes import with_system_prompts
from askfirst.formats.forms.shapes import Exchange, Json, Prompt, ToolRun, Traced, first, listed, parsed

_TYPES = ("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")


@dataclass(frozen=True)
class Observation:
    fields: Json
    attributes: Json
    """Those of the span that it was made from."""

    @property
    def trace(self) -> str:
        return str(first(self.fields, "traceId", "trace_id", "id"))

    def read(self) -> Traced:
        fields, kind = self.fields, str(self.fields.get("type")).upper()
        given, output = fields.get("input"), fields.get("output")
        if ran := spans.read_tool_run(self.attributes, _end(fields)) if "type" in fields else None:
            return ran if ran.arguments is not None else replace(ran, arguments=given, result=output)
        if kind == "TOOL":
            return ToolRun.of(fields.get("name"), given, output, None, _end(fields))
        if found := spans.read_attributes(self.attributes, []):
            return found
        if kind == "GENERATION":
            found = pairs.read_generation(given, output)
            return found and _completed(found, fields, self.attributes)
        if request := pairs.read_request(given):
            return pairs.read_state(request, output)
        return None if first(fields, "parentObservationId", "parent_observation_id") else Prompt.of(given)


def within(data: Json) -> list[Observation] | None:
    trace = data["trace"] if isinstance(data.get("trace"), dict) else data
    if str(data.get("type")).upper() in _TYPES and data.keys() & {"traceId", "trace_id"}:
        return [Observation(data, _attributes(data))]
    is_trace = trace.keys() >= {"timestamp", "input"} and trace.keys() & {"sessionId", "session_id", "projectId"}
    if not is_trace and "observations" not in data and "observations" not in trace:
        return None
    # A list of traces gives only the ids of their observations.
    found = [each for each in listed(data.get("observations") or trace.get("observations")) if isinstance(each, dict)]
    found = [*sorted(found, key=_end), trace]
    tree = [(each.get("id"), first(each, "parentObservationId"), _attributes(each)) for each in found]
    return list(map(Observation, found, with_system_prompts(tree)))


def _attributes(fields: Json) -> Json:
    return found if isinstance(found := parsed(first(fields, "metadata/attributes")), dict) else {}


def _end(fields: Json) -> str:
    return str(first(fields, "endTime", "end_time", "startTime", "start_time"))


def _completed(exchange: Exchange, fields: Json, attributes: Json) -> Exchange:
    """With its tools and system prompt. The handler for LangChain appends the tools to the messages."""
    request = exchange.request
    if system := parsed(first(attributes, "gen_ai.system_instructions", "system_prompt")):
        request = {"system": system} | request
    tools = [message["content"] for message in request["messages"] if _is_tool(message)]
    tools = tools or listed(parsed(first(fields, "metadata/tools", "modelParameters/tools", "model_parameters/tools")))
    request = request | {"messages": [message for message in request["messages"] if not _is_tool(message)]}
    if isinstance(tools := request.get("tools", tools), list) and tools:
        request["tools"] = [parsed(tool) for tool in tools]
    return replace(exchange, request=request)


def _is_tool(message: Any) -> bool:
    match message:
        case {"role": "tool", "content": {**content}} if "tool_call_id" not in message:
            return bool(content.keys() & {"function", "parameters", "input_schema", "toolSpec"})
    return False
