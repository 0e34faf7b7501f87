"""LangSmith's runs, one to a record or as a tree."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from askfirst.formats.forms import pairs
from askfirst.formats.forms.shapes import Exchange, Json, first, listed

_TOOLS = ("extra/invocation_params/tools", "extra/invocation_params/functions", "extra/options/tools")


@dataclass(frozen=True)
class Run:
    fields: Json
    trace: str

    def exchange(self) -> Exchange | None:
        if not (request := pairs.read_request(self.fields.get("inputs"))):
            return None
        outputs = self.fields.get("outputs")
        if self.fields.get("run_type") not in ("llm", "chat_model"):
            return replace(pairs.read_state(request, outputs), run=self.trace)
        if "tools" not in request and (tools := first(self.fields, *_TOOLS)):
            request["tools"] = tools
        return Exchange(request, pairs.read_traced_reply(outputs), self.trace, reply_id=first(outputs, "id"))


def within(data: Json) -> list[Run] | None:
    if "run_type" not in data and not data.keys() >= {"inputs", "outputs"}:
        return None
    return list(_tree(data, str(first(data, "trace_id", "parent_run_id", "id") or "")))


def _tree(run: Json, trace: str) -> Iterator[Run]:
    for child in sorted(listed(first(run, "child_runs", "children")), key=lambda each: str(first(each, "start_time"))):
        yield from _tree(child, trace)
    yield Run(run, trace)
