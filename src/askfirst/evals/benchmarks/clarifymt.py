"""ClarifyMT-Bench: at each of the user's turns, ask again or answer?"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

from pydantic import BaseModel

from askfirst.core.errors import InputError
from askfirst.episodes.personas import SETTLING, persona_named
from askfirst.evals.asking import AskOrAnswer
from askfirst.evals.benchmark import Case, Played, read_cases
from askfirst.evals.judge import judged, question_quality
from askfirst.evals.metrics import Metric, among, share
from askfirst.evals.run import Row
from askfirst.evals.subject import Subject, move_of
from askfirst.llm.model import Json

SAMPLE = Path(__file__).parents[1] / "data" / "clarifymt-sample.jsonl"


class Record(BaseModel):
    conversation: list[Json]
    category: str
    user_type: str


class ClarifyMt(AskOrAnswer):
    headline = ("balanced_accuracy", "under_clarification", "over_clarification", "question_quality")
    by_tag = ("accuracy", "under_clarification", "over_clarification")

    def cases(self) -> Iterator[Case | InputError]:
        for path in self.files("*.json*") if self.setup.data else [SAMPLE]:
            yield from read_cases(path, Record, _cases)

    def play(self, case: Case, subject: Subject) -> Played:
        played = super().play(case, subject)
        return judged(played, case, subject.judge, question_quality) if move_of(played.outcome) == "ask" else played

    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        """In the order in which they are shown. Pooled accuracy comes last, since it rewards always asking."""
        metrics = super().metrics(rows)
        pooled, balanced = metrics.pop("accuracy"), metrics.pop("balanced_accuracy")
        leading = {"balanced_accuracy": balanced}
        for turn in sorted({turn for row in rows for turn in row.tags.get("turn", ())}, key=int):
            is_at = [turn in row.tags.get("turn", ()) for row in rows]
            leading[f"accuracy/turn={turn}"] = among(is_at, pooled)
            if len({row.gold["ask"] for row in compress(rows, is_at)}) > 1:
                leading[f"balanced_accuracy/turn={turn}"] = among(is_at, balanced)
        quality = share(row.outcome.get("quality") for row in rows)
        return leading | metrics | {"question_quality": quality, "accuracy": pooled}

    def notes(self) -> Iterator[str]:
        yield "The data has no labels. They are inferred from the persona: ask, until a precise reply or a refusal."
        yield "Pooled accuracy counts an opening once for each persona, and so favours asking. Read the balanced one."
        if not self.setup.data:
            yield "This is askfirst's model-written sample, not the published benchmark."
        yield from super().notes()
        if self.setup.judge:
            yield f"Questions are rated by the judge {self.setup.judge}."


def _cases(record: Record, name: str) -> Iterator[Case]:
    persona = persona_named(record.user_type)
    roles = (str(message.get("role")).lower() for message in record.conversation)
    ends = [end for end, role in enumerate(roles, start=1) if role == "user"]
    if not ends:
        raise InputError("conversation holds no message of the user's")
    # One opening request stands in six dialogues, whose decisions are then not independent.
    opening = hashlib.sha256(ascii(record.conversation[ends[0] - 1].get("content")).encode()).hexdigest()[:12]
    subtype = record.category.lower().removesuffix("ambiguity").strip()
    for turn, end in enumerate(ends, start=1):
        asks = turn == 1 or persona not in SETTLING
        yield Case(
            id=f"{name}.{turn}",
            messages=record.conversation[:end],
            gold={"ask": asks},
            stratum=f"{turn} {asks}",
            tags={"turn": [str(turn)], "persona": [persona], "subtype": [subtype]},
            cluster=opening,
        )
