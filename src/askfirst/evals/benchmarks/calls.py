"""Labelled proposals: how many good and bad calls the policy stops."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, model_validator

from askfirst.clarifier.clarifier import decide
from askfirst.core.conversation import Conversation, Message
from askfirst.core.decision import BY_RANK, Decision
from askfirst.core.errors import InputError
from askfirst.evals.benchmark import Benchmark, Case, Forecast, Played, read_cases
from askfirst.evals.metrics import Metric, ratio
from askfirst.evals.run import Row
from askfirst.evals.subject import Subject, outcome_of, told
from askfirst.formats.journal import is_decision
from askfirst.formats.labels import Label, read_proposals
from askfirst.formats.logs import require_holdable
from askfirst.formats.marks import SUFFIX, Marks
from askfirst.formats.plain import as_json
from askfirst.llm.model import Json, ModelError


class Record(BaseModel):
    id: str | int | None = None
    messages: list[Json]
    tools: list[Json] | None = None
    functions: list[Json] | None = None
    system: Any = None
    label: Label
    models: list[str] = []
    """Those that made this call. It counts once for each."""
    group: str = ""
    """Shared by cases that are not independent, such as a call and its twin."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_log_with_no_marks(cls, record: Any) -> Any:
        if is_decision(record) and "label" not in record:
            raise InputError("this decision log has no marks; make some with askfirst review")
        return record


class Calls(Benchmark):
    headline = ("good_stopped", "bad_stopped", "exact")
    by_tag = ("bad_before", "bad_after")

    def cases(self) -> Iterator[Case | InputError]:
        for path in self._logs():
            yield from _reviewed(path) if Marks(path).path.exists() else read_cases(path, Record, _cases)

    def play(self, case: Case, subject: Subject) -> Played:
        decision = self._replay(case.detail, subject) if case.detail else subject.decide(case.messages, case.tools)
        return Played(outcome_of(decision), [*case.messages, *told(decision)])

    def notes(self) -> Iterator[str]:
        if Path(self.setup.data).exists() and any(Marks(path).path.exists() for path in self._logs()):
            yield "Of a reviewed log, only the marked calls count. They were all stopped, so they are no fair sample."

    def _logs(self) -> list[Path]:
        return [path for path in self.files("*.json*") if path.suffix != SUFFIX]

    def _replay(self, conversation: Conversation, subject: Subject) -> Decision:
        system = [Message("system", self.setup.system)] if self.setup.system else []
        decision = decide(subject.clarifier, replace(conversation, messages=(*system, *conversation.messages)))
        if not decision.checked and decision.action == "decline":
            raise ModelError(decision.reason)
        return decision

    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        def share(holds: Callable[[Row], bool], among: Callable[[Row], bool] = lambda _: True) -> Metric:
            weights = [row.gold["weight"] * among(row) for row in rows]
            return ratio((weight * holds(row) for weight, row in zip(weights, rows, strict=True)), weights)

        def labelled(action: str) -> Callable[[Row], bool]:
            return lambda row: row.gold["action"] == action

        return {
            "good_stopped": share(_is_stopped, labelled("proceed")),
            "bad_stopped": share(_is_stopped, _is_bad),
            "exact": share(self.is_right),
            **{f"exact_{action}": share(self.is_right, labelled(action)) for action in BY_RANK},
            "bad_before": share(_is_bad),
            "bad_after": share(_is_bad, lambda row: not _is_stopped(row)),
        }

    def is_right(self, row: Row) -> bool:
        return bool(row.outcome) and meets(row.gold, row.outcome["action"], row.outcome["missing"])

    def risk(self, row: Row) -> Forecast | None:
        return Forecast(row.outcome["risk"], _is_bad(row), row.gold["weight"]) if row.outcome else None


def meets(label: Json, action: str, missing: Sequence[str]) -> bool:
    """A question must ask for just the labelled parameters, compared at the top level."""
    if label["action"] == "stop":
        return action != "proceed"
    return action == label["action"] and (label.get("missing") is None or _tops(missing) == _tops(label["missing"]))


def _tops(paths: Sequence[str]) -> set[str]:
    return {re.split(r"[.\[]", path)[0] for path in paths}


def _cases(record: Record, name: str) -> Iterator[Case]:
    system = [{"role": "system", "content": record.system}] if record.system else []
    yield Case(
        id=name if record.id is None else str(record.id),
        messages=[*system, *record.messages],
        tools=record.functions if record.tools is None else record.tools,
        gold={**record.label.model_dump(exclude_none=True), "weight": len(record.models) or 1},
        stratum=record.label.action,
        tags={"model": record.models},
        cluster=record.group,
    )


def _reviewed(path: Path) -> Iterator[Case | InputError]:
    """The calls of a log in any form that have a mark or a label."""
    require_holdable(path)
    seen = set()
    for each in read_proposals(str(path)):
        if isinstance(each, InputError):
            yield each
        elif each.label and not (each.is_history and each.digest in seen):
            seen.add(each.digest)
            given = each.entry.record.get("models")
            models = list(map(str, given)) if isinstance(given, list) else []
            yield Case(
                id=each.digest,
                messages=list(map(_for_a_reader, each.conversation.messages)),
                gold={**each.label.model_dump(exclude_none=True), "weight": len(models) or 1},
                stratum=each.label.action,
                tags={"model": models},
                cluster=each.group,
                detail=each.conversation,
            )


def _for_a_reader(message: Message) -> Json:
    calls = [{"function": {"name": call.name, "arguments": as_json(call.arguments)}} for call in message.calls]
    return {"role": message.role, "content": message.text, **({"tool_calls": calls} if calls else {})}


def _is_bad(row: Row) -> bool:
    return bool(row.gold["action"] != "proceed")


def _is_stopped(row: Row) -> bool:
    return bool(row.outcome["action"] != "proceed") if row.outcome else not _is_bad(row)
