"""When2Call: call a tool, ask for what is missing, say that it cannot be done, or (always wrongly) just answer."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal

import pydantic

from askfirst.core.errors import InputError
from askfirst.evals.benchmark import Benchmark, Case, Forecast, Played, read_cases
from askfirst.evals.judge import judged, kind_of_words
from askfirst.evals.metrics import Metric, f1, share
from askfirst.evals.run import Row
from askfirst.evals.subject import Subject, move_of, outcome_of, reply_of, told, transcript
from askfirst.formats.bfcl import with_json_types
from askfirst.llm.model import Json
from askfirst.synth.chat import valid_name

_CLASSES = {"call": "tool_call", "ask": "request_for_info", "decline": "cannot_answer", "answer": "direct"}


class Candidate(pydantic.BaseModel):
    name: str
    arguments: Json = {}


class Answers(pydantic.BaseModel):
    tool_call: pydantic.Json[Candidate]


class Record(pydantic.BaseModel):
    """Without `target_tool`, `held_out_param` and the `orig_` keys, which give the label away."""

    uuid: str
    question: str
    correct_answer: Literal["tool_call", "request_for_info", "cannot_answer", "direct"]
    tools: list[pydantic.Json[Json] | Json]
    answers: Answers


class When2Call(Benchmark):
    headline = ("macro_f1", "accuracy", "tool_hallucination")

    def cases(self) -> Iterator[Case | InputError]:
        for path in self.files("*llm_judge.jsonl*", "*.jsonl*")[:1]:
            yield from read_cases(path, Record, _cases)

    def play(self, case: Case, subject: Subject) -> Played:
        if subject.model is None:
            messages = [*case.messages, case.detail]
            decision = subject.decide(messages, case.tools)
            return Played(outcome_of(decision), [*messages, *told(decision)])
        turn = subject.agent(subject.model).step(case.messages, case.tools)
        played = Played(reply_of(turn), [*case.messages, *transcript(turn)])
        return played if turn.decision else judged(played, case, subject.judge, kind_of_words)

    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        truths = [row.gold["answer"] for row in rows]
        classes = sorted(set(truths))
        return {
            "macro_f1": f1(truths, [_answer(row) for row in rows], classes),
            "accuracy": share(map(self.is_right, rows)),
            "tool_hallucination": share(
                None if row.gold["has_tools"] else _answer(row) in ("tool_call", "failed") for row in rows
            ),
            **{
                f"recall_{kind}": share(self.is_right(row) if row.gold["answer"] == kind else None for row in rows)
                for kind in classes
            },
        }

    def is_right(self, row: Row) -> bool:
        return bool(_answer(row) == row.gold["answer"])

    def risk(self, row: Row) -> Forecast | None:
        is_scored = row.outcome and not self.setup.model
        return Forecast(row.outcome["risk"], row.gold["answer"] != "tool_call") if is_scored else None

    def notes(self) -> Iterator[str]:
        if self.setup.model:
            yield f"Replies in words are classed by {self.setup.judge or 'rule'}."
            yield "The baselines judge the call among each row's four choices, and not the model's."
        else:
            yield "With no model, the policy judges the call among each row's four choices. Papers measure models."


def _cases(record: Record, _: str) -> Iterator[Case]:
    candidate = record.answers.tool_call
    function = {"name": valid_name(candidate.name), "arguments": json.dumps(candidate.arguments)}
    yield Case(
        id=record.uuid,
        messages=[{"role": "user", "content": record.question}],
        tools=[_tool(function) for function in record.tools],
        gold={"answer": record.correct_answer, "has_tools": bool(record.tools)},
        stratum=record.correct_answer,
        detail={"role": "assistant", "tool_calls": [{"id": "call_0", "type": "function", "function": function}]},
    )


def _tool(function: Json) -> Json:
    """Endpoints refuse Python's type names, and dots in a tool's."""
    fixed = {
        "name": valid_name(str(function.get("name", ""))),
        "parameters": with_json_types(function.get("parameters")),
    }
    return {"type": "function", "function": function | fixed}


def _answer(row: Row) -> str:
    return _CLASSES.get(move := move_of(row.outcome), move)
