"""Finds the spans in OTLP, Tempo, Jaeger and Zipkin JSON, and in what the SDKs and Phoenix print."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from cachetools import LRUCache

from askfirst.formats.forms import gemini, genai, openinference, vercel
from askfirst.formats.forms.attributes import with_system_prompts
from askfirst.formats.forms.shapes import WITHHELD, Exchange, Json, Prompt, ToolRun, Traced, first, listed

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_TRACE = ("traceId", "traceID", "trace_id", "context/trace_id", "context.trace_id", "spanContext/traceId")
_SPAN = ("spanId", "spanID", "span_id", "context/span_id", "context.span_id", "spanContext/spanId")
_PARENT = ("parentSpanId", "parent_span_id", "parent_id", "parentId")
_TOOL_RUN = (
    ("gen_ai.tool.name", "tool.name", "ai.toolCall.name"),
    ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "input.value"),
    ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "ai.toolCall.result", "output.value"),
    ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id"),
)
"""The attributes for its name, its arguments, its result and its call's id."""
_AGENTS = ("invoke_agent", "invoke_workflow", "create_agent")
_OPEN_SPANS = 1000


@dataclass(frozen=True)
class Span:
    trace: str
    attributes: Json
    events: list[tuple[str, Json]]
    end: str = ""

    def read(self) -> Traced:
        if ran := read_tool_run(self.attributes, self.end):
            return ran
        is_agent = self.attributes.get("openinference.span.kind") in ("AGENT", "CHAIN")
        prompt = Prompt.of(self.attributes.get("input.value")) if is_agent else None
        return read_attributes(self.attributes, self.events) or prompt


def read_tool_run(attributes: Json, end: str) -> ToolRun | None:
    kind = first(attributes, "openinference.span.kind", "gen_ai.operation.name", "ai.operationId")
    if kind not in ("TOOL", "execute_tool", "ai.toolCall"):
        return None
    name, arguments, returned, call_id = (first(attributes, *keys) for keys in _TOOL_RUN)
    if name == "(merged tools)":  # the Agent Development Kit sums a batch up in one more span
        return None
    return ToolRun.of(name, None if arguments in WITHHELD else arguments, returned, call_id, end)


def read_attributes(attributes: Json, events: list[tuple[str, Json]]) -> Exchange | None:
    found = openinference.read_span(attributes) or vercel.read_span(attributes) or gemini.read_span(attributes)
    found = found or genai.read_span(attributes, events)
    # What an agent answers in the end is not the model's reply to what the agent was asked.
    return replace(found, reply=[]) if found and attributes.get("gen_ai.operation.name") in _AGENTS else found


class Spans:
    """Keeps the events that come as log records until their span's last one, which is the reply."""

    def __init__(self) -> None:
        self._events: LRUCache[str, list[tuple[str, Json]]] = LRUCache(_OPEN_SPANS)

    def within(self, data: Json) -> list[Span] | None:
        """In the order of their ends, so that a span comes before one that wraps it."""
        resources, logs, logged = first(data, *_RESOURCES), first(data, "resourceLogs", "resource_logs"), []
        if resources is not None or logs is not None:
            found = _below(_below(resources, *_SCOPES), "spans")
            logged = _below(_below(logs, "scopeLogs", "scope_logs"), "logRecords", "log_records")
        elif isinstance(data.get("spans"), list):
            found = data["spans"]
        elif "body" in data and first(data, *_SPAN) and "attributes" in data:
            return list(self._logged(data))
        elif first(data, *_TRACE) and (first(data, *_SPAN) or "attributes" in data or "localEndpoint" in data):
            found = [data]
        else:
            return None
        return [*_spans(sorted(found, key=_end)), *(span for each in logged for span in self._logged(each))]

    def _logged(self, entry: Json) -> Iterator[Span]:
        attributes, body = _attributes(entry.get("attributes")), _value(entry.get("body"))
        name = str(first(entry, "eventName", "event_name") or attributes.get("event.name"))
        trace, span = str(first(entry, *_TRACE)), str(first(entry, *_SPAN))
        event = name, body if isinstance(body, dict) else {"gen_ai.event.content": body}
        if name in genai.ROLES:
            self._events.setdefault(trace + span, []).append(event)
        else:
            earlier = self._events.pop(trace + span, []) if name == genai.CHOICE else []
            yield Span(trace, attributes, [*earlier, event])


def _below(items: Any, *keys: str) -> list[Any]:
    return [each for item in listed(items) for each in listed(first(item, *keys))]


def _end(span: Json) -> str:
    """Times are numbers or ISO text. Padded, both sort as text."""
    if isinstance(start := span.get("startTime"), int) and isinstance(duration := span.get("duration"), int):
        return str(start + duration).zfill(40)
    return str(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")).zfill(40)


def _spans(given: list[Json]) -> list[Span]:
    read = [_span(each) for each in given]
    tree = [(first(each, *_SPAN), _parent(each), span.attributes) for each, span in zip(given, read, strict=True)]
    return [replace(span, attributes=each) for span, each in zip(read, with_system_prompts(tree), strict=True)]


def _parent(span: Json) -> Any:
    return first(span, *_PARENT) or next((each.get("spanID") for each in listed(span.get("references"))), None)


def _span(span: Json) -> Span:
    columns = {key.removeprefix("attributes."): value for key, value in span.items() if key.startswith("attributes.")}
    events = []
    for event in listed(first(span, "events", "span_events", "logs")):
        fields = _attributes(first(event, "attributes", "fields"))
        events.append((str(first(event, "name", "event_name") or first(fields, "event", "event.name")), fields))
    attributes = _attributes(first(span, "attributes", "tags")) | _attributes(columns)
    return Span(str(first(span, *_TRACE)), attributes, events, _end(span))


def _attributes(given: Any) -> Json:
    if isinstance(given, dict):
        return {key: value for key, value in given.items() if value is not None}
    return {each["key"]: _value(each.get("value")) for each in listed(given)}


def _value(given: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    match given:
        case {"arrayValue": inner} | {"array_value": inner}:
            return [_value(each) for each in inner.get("values", [])]
        case {"kvlistValue": inner} | {"kvlist_value": inner}:
            return _attributes(inner.get("values"))
        case {"intValue": number} | {"int_value": number}:
            return int(number)
        case dict() if len(given) == 1 and next(iter(given)).endswith(("Value", "_value")):
            return next(iter(given.values()))
    return None if given == {} else given
