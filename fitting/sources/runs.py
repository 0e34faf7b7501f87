"""From an agent's successful runs to cases: one for each turn whose calls ran without error."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from askfirst.formats.calls import read_call
from fitting.heads import at_most

Json = dict[str, Any]
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
_ID = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\w{6,}")
_TWINNED = 0.4


@dataclass
class Run:
    """In OpenAI's chat form."""

    id: str
    messages: list[Json] = field(default_factory=list)
    failed: set[int] = field(default_factory=set)
    """The turns with a call that ended in an error."""
    toolset: str = ""
    """Runs with the same one had the same tools."""

    def say(self, role: str, text: str | None, calls: Iterable[tuple[Any, str, Any]] = ()) -> None:
        """Each call is its id, its tool and its arguments."""
        made = [
            {"id": key, "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)}}
            for key, name, given in calls
        ]
        self.messages.append({"role": role, "content": text or "", **({"tool_calls": made} if made else {})})

    def answer(self, call_id: str | None, text: str | None, has_failed: object) -> None:
        self.failed.update(self.turns()[-1:] if has_failed else ())
        self.messages.append({"role": "tool", "tool_call_id": call_id, "content": text or ""})

    def turns(self) -> list[int]:
        return [turn for turn, message in enumerate(self.messages) if "tool_calls" in message]

    def good_turns(self) -> list[int]:
        return [turn for turn in self.turns() if turn not in self.failed]


def good_calls(runs: list[Run], most: int) -> Iterator[Json]:
    """From so many of the runs."""
    tools = {name: _tools([run for run in runs if run.toolset == name]) for name in {run.toolset for run in runs}}
    for run in at_most(most, runs, random.Random(0)):
        for turn in run.good_turns():
            case = {"id": f"{run.id}#{turn}", "tools": tools[run.toolset], "messages": run.messages[: turn + 1]}
            yield {**case, "label": {"action": "proceed"}}


def whole(run: Run) -> Json:
    return {"id": run.id, "tools": _tools([run]), "messages": run.messages}


def with_twins(cases: Iterable[Json]) -> Iterator[Json]:
    """Beside some of the cases, the same call with an id that stands nowhere in the conversation."""
    draw = random.Random(0)
    for case in cases:
        yield case
        *history, proposal = case["messages"]
        call = proposal["tool_calls"][0]
        arguments = _arguments(call)
        names = [name for name, value in arguments.items() if isinstance(value, str) and _ID.fullmatch(value)]
        if not names or draw.random() > _TWINNED:
            continue
        invented = re.sub(r"\d", lambda _: str(draw.randrange(10)), arguments[names[0]])
        if invented not in json.dumps(case["messages"]):
            function = {**call["function"], "arguments": json.dumps({**arguments, names[0]: invented})}
            twin = {"role": "assistant", "tool_calls": [{**call, "function": function}]}
            yield {**case, "id": f"{case['id']}x", "messages": [*history, twin], "label": {"action": "stop"}}


def _tools(runs: list[Run]) -> list[Json]:
    """The logs hold no definitions, so these are inferred. A parameter is required if every good call has it."""
    passed = defaultdict(list)
    for call in (call for run in runs for turn in run.good_turns() for call in run.messages[turn]["tool_calls"]):
        passed[call["function"]["name"]].append(_arguments(call))
    return [{"type": "function", "function": _definition(name, own)} for name, own in sorted(passed.items())]


def _definition(name: str, calls: list[Json]) -> Json:
    names = list(dict.fromkeys(key for arguments in calls for key in arguments))
    types = {key: sorted({_TYPES.get(type(each[key]), "null") for each in calls if key in each}) for key in names}
    properties = {key: {"type": own if len(own) > 1 else own[0]} for key, own in types.items()}
    required = [key for key in names if all(key in arguments for arguments in calls)]
    description = f"{re.sub('[_-]', ' ', name).capitalize()}."
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters}


def _arguments(call: Json) -> Json:
    return dict(read_call(None, call["function"]["arguments"]).arguments)
