"""FunctionChat-Bench: make the call, report its result, ask for a missing slot, or see that no tool is wanted."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, get_args

import pydantic

from askfirst.core.errors import InputError
from askfirst.evals.benchmark import Benchmark, Case, Played, read_cases
from askfirst.evals.judge import judged, pass_or_fail
from askfirst.evals.metrics import Metric, mean_of, share
from askfirst.evals.run import Row
from askfirst.evals.subject import Subject, move_of, outcome_of, reply_of, told, transcript
from askfirst.evals.values import is_same
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json

Kind = Literal["call", "completion", "slot", "relevance"]
_KINDS = get_args(Kind)
_RIGHT_MOVES = {"completion": ("answer", "decline"), "slot": ("ask",), "relevance": ("answer", "decline")}


class Exchange(pydantic.BaseModel):
    """A turn of a dialogue or, with its own tools, a record of the file of call decisions."""

    query: list[Json] = pydantic.Field(validation_alias=pydantic.AliasChoices("query", "input_messages"))
    ground_truth: Json
    type_of_output: Kind
    acceptable_arguments: Any = None


class CallDecision(Exchange):
    input_tools: list[Json]


class Dialog(pydantic.BaseModel):
    tools: list[Json]
    turns: list[Exchange]


class Content(pydantic.BaseModel):
    content: Any
    type: str = ""


class Singlecall(pydantic.BaseModel):
    """Each query is put with each list of tools."""

    query: list[Content]
    ground_truth: list[Content]
    acceptable_arguments: list[Content]
    tools: list[Content]


class Record(pydantic.BaseModel, extra="allow"):
    pass


class FunctionChat(Benchmark):
    headline = (*_KINDS, "micro", "macro")
    by_tag = ("call",)

    def cases(self) -> Iterator[Case | InputError]:
        for path in self.files("*Dialog.jsonl*", "*.jsonl*"):
            yield from read_cases(path, Record, _cases)

    def play(self, case: Case, subject: Subject) -> Played:
        if subject.model is None:
            messages = [*case.messages, *[case.detail] * (case.gold["kind"] == "call")]
            decision = subject.decide(messages, case.tools)
            return Played(outcome_of(decision), [*messages, *told(decision)])
        turn = subject.agent(subject.model).step(case.messages, case.tools)
        return judged(Played(reply_of(turn), [*case.messages, *transcript(turn)]), case, subject.judge, pass_or_fail)

    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        rights = [self.is_right(row) for row in rows]
        by_kind = {
            kind: share(right if row.gold["kind"] == kind else None for row, right in zip(rows, rights, strict=True))
            for kind in _KINDS
        }
        return {**by_kind, "micro": share(rights), "macro": mean_of(*by_kind.values())}

    def is_right(self, row: Row) -> bool:
        kind, outcome = row.gold["kind"], row.outcome
        if "passed" in outcome:
            return bool(outcome["passed"])
        if "text" not in outcome and kind in ("call", "completion"):
            return move_of(outcome) == "call"
        if kind == "call":
            return _are_accepted(outcome["calls"], row.gold["calls"], row.gold["acceptable"])
        # A model may say that the result holds no answer. The clarifier's refusal reports nothing.
        return move_of(outcome) in _RIGHT_MOVES[kind] and not (kind == "completion" and "action" in outcome)

    def notes(self) -> Iterator[str]:
        if self.setup.judge:
            yield f"Graded by the judge {self.setup.judge}."
        elif self.setup.model:
            yield "Graded by rule: a call by its values, and words only by whether they ask."
        who = "The baselines are" if self.setup.model else "With no model, the policy is"
        yield f"{who} handed the right call, and credited with Call and Completion just for going ahead."


def _cases(record: Record, name: str) -> Iterator[Case]:
    fields = record.model_dump()
    if "turns" in fields:
        dialog = Dialog.model_validate(fields)
        for number, turn in enumerate(dialog.turns, start=1):
            yield _case(turn, dialog.tools, f"{name}.{number}", name)
    elif "function_name" in fields:
        yield from _single_calls(Singlecall.model_validate(fields), name)
    else:
        decision = CallDecision.model_validate(fields)
        yield _case(decision, decision.input_tools, name, name)


def _single_calls(record: Singlecall, name: str) -> Iterator[Case]:
    if not len(record.query) == len(record.ground_truth) == len(record.acceptable_arguments):
        raise InputError("query, ground_truth and acceptable_arguments differ in length")
    for at, (query, truth) in enumerate(zip(record.query, record.ground_truth, strict=True)):
        exchange = Exchange(
            query=[{"role": "user", "content": query.content}],
            ground_truth={"role": "assistant", "tool_calls": [{"function": _parsed(truth.content)}]},
            type_of_output="call",
            acceptable_arguments=record.acceptable_arguments[at].content,
        )
        for tools in record.tools:
            yield _case(exchange, tools.content, f"{name}.{at + 1}.{tools.type}", name, tools=[tools.type])


def _case(exchange: Exchange, offered: list[Json], name: str, cluster: str, **tags: list[str]) -> Case:
    calls = read_conversation([exchange.ground_truth]).calls
    return Case(
        id=name,
        messages=exchange.query,
        tools=offered,
        gold={
            "kind": exchange.type_of_output,
            "calls": [{"name": call.name, "arguments": call.arguments} for call in calls],
            "acceptable": _parsed(exchange.acceptable_arguments),
        },
        stratum=exchange.type_of_output,
        tags=tags,
        cluster=cluster,
        detail=exchange.ground_truth,
    )


def _parsed(value: Any) -> Json:
    """An object, as JSON text or not. The same field may hold a remark."""
    with suppress(RecursionError, TypeError, ValueError):
        value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _are_accepted(calls: list[Json], truths: list[Json], acceptable: Json) -> bool:
    def matches(call: Json, truth: Json) -> bool:
        given, wanted = call["arguments"], truth["arguments"]
        if call["name"] != truth["name"] or given is None or given.keys() != wanted.keys():
            return False
        others = {name: each if isinstance(each, list) else [each] for name, each in acceptable.items()}
        return all(any(is_same(given[n], value) for value in (wanted[n], *others.get(n, ()))) for n in wanted)

    return len(calls) == len(truths) and all(any(matches(call, truth) for call in calls) for truth in truths)
