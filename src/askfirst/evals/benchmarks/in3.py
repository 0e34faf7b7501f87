"""IN3 (Tell Me More): is a task too vague to start on?"""

from collections.abc import Iterator

from pydantic import BaseModel

from askfirst.core.errors import InputError
from askfirst.evals.asking import AskOrAnswer
from askfirst.evals.benchmark import Case, read_cases


class Record(BaseModel):
    task: str
    vague: bool


class In3(AskOrAnswer):
    headline = ("balanced_accuracy", "accuracy", "under_clarification", "over_clarification")

    def cases(self) -> Iterator[Case | InputError]:
        for path in self.files("test.jsonl*"):
            yield from read_cases(path, Record, _cases)


def _cases(record: Record, name: str) -> Iterator[Case]:
    messages = [{"role": "user", "content": record.task}]
    yield Case(id=name, messages=messages, gold={"ask": record.vague}, stratum=str(record.vague))
