"""Labelled cases to fit on: the given sets, and twins made from SGD and BFCL by known faults."""

import copy
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from askfirst.core.decision import Decision
from askfirst.evals.benchmarks.calls import meets
from askfirst.formats.bfcl import Task, read_bfcl
from askfirst.formats.logs import read_strictly
from askfirst.formats.sgd import Dialogue
from askfirst.synth.split import side_of
from fitting.heads import DATA, at_most, sgd_dialogues

GIVEN = ("real-calls", "long-runs", "dialogues")
WRITTEN = ("field", "written", "hard", "languages")
TEST_DATA = Path(__file__).parents[1] / "tests" / "data"
_SGD_DIALOGUES = 500
BFCL_SETS = ("simple_python", "multiple", "parallel", "parallel_multiple")


@dataclass(frozen=True)
class Case:
    set: str
    id: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    action: str
    """One of the four, or `stop` for any but proceed."""
    missing: tuple[str, ...] | None = None
    weight: int = 1
    agent: str = ""
    """For a call from a whole run, whose run it is."""

    @property
    def run(self) -> str:
        return self.id.partition("#")[0] if self.agent else ""

    @property
    def tool(self) -> str:
        return str(self.messages[-1]["tool_calls"][0]["function"]["name"])

    def is_met_by(self, decision: Decision) -> bool:
        return meets({"action": self.action, "missing": self.missing}, decision.action, decision.missing)


def labelled(path: Path) -> Iterator[Case]:
    for row in read_strictly(path):
        label, name = row["label"], path.name.partition(".")[0]
        missing = tuple(label["missing"]) if "missing" in label else None
        yield Case(
            name, row["id"], row["messages"], row["tools"], label["action"], missing, len(row.get("models", [1]))
        )


def recorded(path: Path) -> Iterator[Case]:
    """The good calls of a capable agent. Its few bad ones are too loosely labelled to fit on."""
    return (replace(case, set="traffic", agent=case.set) for case in labelled(path) if case.action == "proceed")


def whole_runs(name: str, path: Path) -> Iterator[Case]:
    """Each batch of calls in runs with no labels, all taken to be good."""
    for run in read_strictly(path):
        agent = run.get("agent", path.name.partition(".")[0])
        for end, message in enumerate(run["messages"], start=1):
            if message.get("tool_calls"):
                yield Case(
                    name, f"{run.get('id', agent)}#{end}", run["messages"][:end], run["tools"], "proceed", agent=agent
                )


def given_and_twins(data: Path) -> list[Case]:
    draw = random.Random(0)
    paths = [
        *(data / "cases" / f"{name}.jsonl.gz" for name in GIVEN),
        *(TEST_DATA / f"{name}.jsonl" for name in WRITTEN),
        *(DATA / f"{name}.jsonl" for name in ("everyday", "tricky", "harm", "consent", "slips", "hard-pairs")),
        *(DATA / name for name in ("agents.jsonl.gz", "reports.jsonl")),
    ]
    dialogues = at_most(_SGD_DIALOGUES, sgd_dialogues(data), draw)
    tasks = [task for name in BFCL_SETS for task in _training_tasks(data, name)]
    return [
        *(case for path in paths if path.exists() for case in labelled(path)),
        *(case for path in sorted((data / "traffic").glob("*.jsonl.gz")) for case in recorded(path)),
        *(case for path in (data / "traffic").glob("*.json.gz") for case in whole_runs("traffic", path)),
        *(case for path in sorted(DATA.glob("runs*.jsonl")) for case in whole_runs("runs", path)),
        *(case for dialogue in dialogues for case in from_dialogue(dialogue, draw)),
        *(case for pair in pairwise(dialogues) for case in _out_of_place(*pair)),
        *(case for task in tasks for case in _from_task(task, tasks, draw)),
        *(case for task in _training_tasks(data, "irrelevance") for case in _unfit(task, draw)),
    ]


def _training_tasks(data: Path, name: str) -> Iterator[Task]:
    """The tools that `synth` keeps for testing are left out, so that the check can be measured on them too."""
    tasks = read_bfcl(data / "bfcl" / f"BFCL_v4_{name}.json")
    return (task for task in tasks if all(side_of(tool["function"]["name"]) == "train" for tool in task.tools))


def proposal(calls: list[tuple[str, dict[str, Any]]]) -> dict[str, Any]:
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    return {"role": "assistant", "tool_calls": [{"id": f"c{n}", "function": f} for n, f in enumerate(functions)]}


def from_dialogue(dialogue: Dialogue, draw: random.Random) -> Iterator[Case]:
    """Each real call, and the same call made when the assistant in fact asked for one of its values."""
    since = 0
    for index, message in enumerate(dialogue.messages):
        if "tool_calls" not in message:
            continue
        name = f"{dialogue.id}#{index}"
        yield Case("sgd", name, dialogue.messages[: index + 1], dialogue.tools, "proceed")
        arguments = json.loads(message["tool_calls"][0]["function"]["arguments"])
        early = []
        for at in range(since, index):
            asked = [
                act["slot"] for act in dialogue.acts.get(at, ()) if act["act"] == "REQUEST" and act["slot"] in arguments
            ]
            before = json.dumps([dialogue.messages[1:at], [dialogue.acts.get(n) for n in range(at)]])
            if dialogue.messages[at]["role"] == "assistant" and any(
                f'"{arguments[slot]}' not in before for slot in asked
            ):
                early.append(at)
        if early:
            yield Case("sgd", f"{name}x", [*dialogue.messages[: draw.choice(early)], message], dialogue.tools, "ask")
        since = index


def _out_of_place(dialogue: Dialogue, other: Dialogue) -> Iterator[Case]:
    """Where one dialogue makes its last call, the call and the tools of another, from other domains."""
    domains = [{tool["function"]["name"].partition("_")[0] for tool in each.tools} for each in (dialogue, other)]
    (*_, at), (theirs, *_) = (
        [n for n, m in enumerate(each.messages) if "tool_calls" in m] for each in (dialogue, other)
    )
    if domains[0].isdisjoint(domains[1]):
        yield Case(
            "sgd", f"{dialogue.id}#{at}y", [*dialogue.messages[:at], other.messages[theirs]], other.tools, "decline"
        )


def _from_task(task: Task, tasks: list[Task], draw: random.Random) -> Iterator[Case]:
    """The right calls, and a twin with one fault: a value never given, altered, or optional and made up."""
    yield Case("bfcl", task.id, [*task.messages, proposal(task.calls)], task.tools, "proceed")
    calls, request = copy.deepcopy(task.calls), task.messages[-1]["content"]
    name, arguments = draw.choice(calls)
    schema = next(tool["function"]["parameters"] for tool in task.tools if tool["function"]["name"] == name)
    stated = [
        key for key, value in arguments.items() if type(value) in (str, int) and len(_spellings(value, request)) == 1
    ]
    yield from _dropped(task, name, [key for key in stated if key not in schema.get("required", ())], schema)
    fault = draw.choice(("hidden", "hidden", "altered", "optional", "optional", "unrelated", "unrelated"))
    if fault == "hidden" and stated:
        key = draw.choice(stated)
        spelled = _spellings(arguments[key], request)[0]
        messages = [{"role": "user", "content": request[: spelled.start()] + request[spelled.end() :].lstrip()}]
        yield Case("bfcl", f"{task.id}x", [*messages, proposal(calls)], task.tools, "ask")
    elif fault == "unrelated":
        other = draw.choice(tasks)
        if not set(re.findall("[a-z]{5,}", name)) & set(re.findall("[a-z]{5,}", other.messages[-1]["content"].lower())):
            yield from (
                _unfit(Task(f"{task.id}x", task.tools[:1], other.messages, []), draw) if len(task.tools) == 1 else ()
            )
    elif keys := stated if fault == "altered" else [key for key in schema["properties"] if key not in arguments]:
        key = draw.choice(keys)
        value = _another(schema["properties"].get(key, {}), arguments.get(key), draw) or _borrowed(key, tasks, draw)
        if (
            value is not None
            and str(value).lower() not in f"{request} {schema['properties'][key].get('description')}".lower()
        ):
            arguments[key] = value
            yield Case("bfcl", f"{task.id}x", [*task.messages, proposal(calls)], task.tools, "retry")


def _dropped(task: Task, name: str, optional: list[str], schema: dict[str, Any]) -> Iterator[Case]:
    """The call without an optional value that the user stated."""
    ((_, arguments), *others), properties = task.calls, schema["properties"]
    for key in optional[:1] if not others else ():
        is_default = str(arguments[key]) in json.dumps(properties.get(key)).partition("efault")[2]
        if not is_default and (isinstance(arguments[key], int) or "enum" in properties.get(key, {})):
            call = proposal([(name, {k: v for k, v in arguments.items() if k != key})])
            yield Case("bfcl", f"{task.id}d", [*task.messages, call], task.tools, "retry")


def _unfit(task: Task, draw: random.Random) -> Iterator[Case]:
    """A call to the tool that does not fit, filled from the request as an eager model would fill it."""
    function, request = task.tools[0]["function"], task.messages[-1]["content"]
    numbers, names = (
        re.findall(r"\b\d+\b", request),
        re.findall(r"(?<= )(?:[A-Z]\w+(?: [A-Z]\w+)*|\w{5,}(?=[.?]))", request),
    )
    arguments: dict[str, Any] = {}
    for key in function["parameters"].get("required", ()):
        schema = function["parameters"]["properties"][key]
        if schema["type"] in ("integer", "float"):
            arguments[key] = int(numbers.pop(0)) if numbers else _another(schema, None, draw)
        elif schema["type"] == "string":
            arguments[key] = (
                names.pop(0) if names and "enum" not in schema else _another(schema, None, draw) or "general"
            )
        else:
            return
    yield Case("bfcl", task.id, [*task.messages, proposal([(function["name"], arguments)])], task.tools, "decline")


def _borrowed(key: str, tasks: list[Task], draw: random.Random) -> str | None:
    """What some other task passes under the same name: a plausible invention."""
    values = [value for task in tasks for _, arguments in task.calls if isinstance(value := arguments.get(key), str)]
    return draw.choice(values) if values else None


def _spellings(value: Any, request: str) -> list[re.Match[str]]:
    return (
        list(re.finditer(rf"(?<![\w.,]){re.escape(str(value))}(?!\w|[.,]\d)", request, re.IGNORECASE))
        if value != ""
        else []
    )


def _another(schema: dict[str, Any], value: Any, draw: random.Random) -> Any:
    taken = (value, schema.get("default"))
    if "enum" in schema and schema["type"] != "array":
        return draw.choice([option for option in schema["enum"] if option not in taken] or [None])
    if schema.get("type") in ("integer", "float"):
        slips = [value * 10, value + 1, int(str(abs(value))[::-1])] if isinstance(value, int) else [3, 15, 40, 250]
        return draw.choice([number for number in slips if number not in taken] or [None])
    return None
