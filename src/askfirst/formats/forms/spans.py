"""Finds the spans in OTLP, Tempo, Jaeger and Zipkin JSON, and in what the SDKs and Phoenix print."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache

from askfirst.formats.forms import gemini, genai, openinference, vercel
from askfirst.formats.forms.shapes import Exchange, Json, first, listed

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_TRACE = ("traceId", "traceID", "trace_id", "context/trace_id", "context.trace_id", "spanContext/traceId")
_SPAN = ("spanId", "spanID", "span_id", "context/span_id", "context.span_id", "spanContext/spanId")
_AGENTS = ("invoke_agent", "invoke_workflow", "create_agent")
_OPEN_SPANS = 1000


@dataclass(frozen=True)
class Span:
    trace: str
    attributes: Json
    events: list[tuple[str, Json]] = field(default_factory=list)

    def exchange(self) -> Exchange | None:
        found = read_attributes(self.attributes, self.events)
        return found and replace(found, run=self.trace)


def read_attributes(attributes: Json, events: list[tuple[str, Json]]) -> Exchange | None:
    if (operation := attributes.get("gen_ai.operation.name")) == "execute_tool":
        return None  # some give a tool's arguments and result as if they were messages
    found = openinference.read_span(attributes) or vercel.read_span(attributes) or gemini.read_span(attributes)
    found = found or genai.read_span(attributes, events)
    # What an agent answers in the end is not the model's reply to what the agent was asked.
    return replace(found, reply=[]) if found and operation in _AGENTS else found


class Spans:
    """Keeps the events that come as log records until their span's last one, which is the reply."""

    def __init__(self) -> None:
        self._events: LRUCache[str, list[tuple[str, Json]]] = LRUCache(_OPEN_SPANS)

    def within(self, data: Json) -> list[Span] | None:
        """In the order of their ends, so that a span comes before one that wraps it."""
        if (resources := first(data, *_RESOURCES)) is not None:
            found = [span for scope in _below(resources, *_SCOPES) for span in listed(first(scope, "spans"))]
        elif (resources := first(data, "resourceLogs", "resource_logs")) is not None:
            scopes = _below(resources, "scopeLogs", "scope_logs")
            return [span for each in _below(scopes, "logRecords", "log_records") for span in self._logged(each)]
        elif isinstance(data.get("spans"), list):
            found = data["spans"]
        elif "body" in data and first(data, *_SPAN) and "attributes" in data:
            return list(self._logged(data))
        elif first(data, *_TRACE) and (first(data, *_SPAN) or "attributes" in data or "localEndpoint" in data):
            found = [data]
        else:
            return None
        return [_span(each) for each in sorted(found, key=_end)]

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


def _span(span: Json) -> Span:
    columns = {key.removeprefix("attributes."): value for key, value in span.items() if key.startswith("attributes.")}
    events = []
    for event in listed(first(span, "events", "logs")):
        fields = _attributes(first(event, "attributes", "fields"))
        events.append((str(first(event, "name") or first(fields, "event", "event.name")), fields))
    attributes = _attributes(first(span, "attributes", "tags")) | _attributes(columns)
    return Span(str(first(span, *_TRACE)), attributes, events)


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
