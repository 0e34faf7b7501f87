"""Calls that a trace shows only where the tool ran: the reply was not recorded, or holds them as text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_RECORD_CHARACTERS
from askfirst.formats.forms.shapes import Json, Prompt, ToolRun, call, parsed, record, result
from askfirst.formats.plain import as_json

_SMALLEST = 1000
"""What is charged for each thing that is held, so that their number is bounded too."""


@dataclass
class _Trace:
    request: Json | None = None
    """The one with the most messages."""
    length: int = 0
    answered: set[str | None] = field(default_factory=set)
    """The ids of the calls within that request."""
    shown: set[str | None] = field(default_factory=set)
    """The ids and the contents of all the calls that its messages hold."""
    runs: list[tuple[int, ToolRun]] = field(default_factory=list)
    size: int = 0

    def shows(self, run: ToolRun) -> bool:
        """Beside recorded calls, a run with no id may be a function that the application called itself."""
        if not run.id or run.arguments is None:
            return bool(self.shown)
        return bool(self.shown & {run.id, _content(run.name, run.arguments)})


class ToolRuns:
    """Spans come in any order, so a trace is held until the file ends or its room is needed."""

    def __init__(self) -> None:
        self._traces: dict[str, _Trace] = {}
        self._size = self._lost = 0
        self._first_lost = 0, ""

    def add(self, line: int, name: str, found: ToolRun | Prompt) -> None:
        trace = self._trace(name, vars(found))
        if isinstance(found, ToolRun):
            trace.runs.append((line, found))
        elif not trace.length:
            trace.request = record([{"role": "user", "content": found.text}])

    def note(self, name: str, request: Json, whole: Conversation) -> None:
        """`whole` is the request as it was read, with its reply."""
        calls = [each for message in whole.messages for each in message.calls]
        trace = self._trace(name, None)
        trace.shown.update(key for each in calls for key in (each.id, _content(each.name, each.arguments)))
        heard = [message for message in whole.messages if message.role != "assistant"]
        length = min((heard[-1].position or 0) + 1, len(request["messages"])) if heard else 0
        if length > trace.length:
            self._trace(name, request["messages"][trace.length : length])
            trace.request, trace.length = request | {"messages": request["messages"][:length]}, length
            trace.answered = {message.call_id for message in heard if message.call_id}

    def overflow(self) -> Iterator[tuple[int, Json]]:
        while self._size > MAX_RECORD_CHARACTERS:
            yield from self._close(next(iter(self._traces)))

    def finish(self) -> Iterator[tuple[int, Json | InputError]]:
        for name in list(self._traces):
            yield from self._close(name)
        if self._lost:
            line, tool = self._first_lost
            others = f", as were {self._lost - 1:,} more" * (self._lost > 1)
            cause = f"a run of {tool!r:.40} was recorded without its arguments or the messages before it{others}"
            yield line, InputError(f"{cause}; have the instrumentation record their content")

    def _trace(self, name: str, held: Any) -> _Trace:
        trace = self._traces[name] = self._traces.pop(name, _Trace())
        size = _SMALLEST + len(as_json(held))
        trace.size, self._size = trace.size + size, self._size + size
        return trace

    def _close(self, name: str) -> Iterator[tuple[int, Json]]:
        """Each call that no message holds, after the request and the runs before it."""
        trace, earlier, seen = self._traces.pop(name), list[Json](), set[str | None]()
        self._size -= trace.size
        for line, run in sorted(trace.runs, key=lambda each: each[1].end):
            arguments, call_id = parsed(run.arguments), run.id or f"run_{len(earlier)}"
            made = {"role": "assistant", "content": [call(run.name, _named(arguments), call_id)]}
            if run.id and run.id in seen:
                continue  # a second instrumentation's span
            seen.add(run.id)
            if not trace.shows(run) and trace.request and arguments is not None:
                yield line, trace.request | {"messages": [*trace.request["messages"], *earlier, made]}
            elif not trace.shows(run):
                self._first_lost, self._lost = self._first_lost if self._lost else (line, run.name), self._lost + 1
            if run.id not in trace.answered:
                earlier += [made, {"role": "user", "content": [result(run.result, call_id)]}]


def _named(arguments: Any) -> Json:
    """A decorator records `args` and `kwargs`, and a tool of one parameter may get its bare value."""
    match arguments:
        case {"args": list(unnamed), "kwargs": dict(named)}:
            return ({"args": unnamed} if unnamed else {}) | named
    return arguments if isinstance(arguments, dict) else {"input": arguments}


def _content(name: str, arguments: Any) -> str:
    return json.dumps([name, parsed(arguments)], sort_keys=True)
