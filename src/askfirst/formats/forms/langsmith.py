"""LangSmith's runs, one to a record or as a tree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from uuid import uuid4

from askfirst.formats.forms import pairs
from askfirst.formats.forms.shapes import Json, Prompt, ToolRun, Traced, first, listed

_TOOLS = ("extra/invocation_params/tools", "extra/invocation_params/functions", "extra/options/tools")


@dataclass(frozen=True)
class Run:
    fields: Json
    trace: str

    def read(self) -> Traced:
        inputs, outputs, kind = (self.fields.get(key) for key in ("inputs", "outputs", "run_type"))
        if kind == "tool":
            returned = first(outputs, "output", "result") or outputs
            return ToolRun.of(self.fields.get("name"), inputs, returned, None, self.fields.get("end_time"))
        # An example in a data set has no kind, and its output is a reply unless it is a graph's state.
        if kind in ("llm", "chat_model") or (kind is None and first(outputs, "messages") is None):
            found = pairs.read_generation(inputs, outputs)
            if found and "tools" not in found.request and (tools := first(self.fields, *_TOOLS)):
                found.request["tools"] = tools
            return found and replace(found, reply_id=first(outputs, "id"))
        if request := pairs.read_request(inputs):
            return pairs.read_state(request, outputs)
        return None if self.fields.get("parent_run_id") else Prompt.of(inputs)


def within(data: Json) -> list[Run] | None:
    if "run_type" not in data and not data.keys() >= {"inputs", "outputs"}:
        return None
    return list(_tree(data, str(first(data, "trace_id", "parent_run_id", "id") or uuid4())))


def _tree(run: Json, trace: str) -> Iterator[Run]:
    for child in sorted(listed(first(run, "child_runs", "children")), key=lambda each: str(first(each, "start_time"))):
        yield from _tree(child, trace)
    yield Run(run, trace)
