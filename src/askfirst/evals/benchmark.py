"""What a benchmark is: it reads cases, plays one, and scores rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import pydantic

from askfirst.core.errors import InputError
from askfirst.evals.metrics import Metric
from askfirst.evals.run import Row, Setup
from askfirst.evals.subject import Subject
from askfirst.formats.logs import read_values, require_holdable
from askfirst.formats.messages import read_conversation
from askfirst.formats.validation import describe
from askfirst.llm.model import Json

Form = TypeVar("Form", bound=pydantic.BaseModel)


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    messages: list[Json]
    tools: list[Json] | None = None
    gold: Json
    stratum: str = ""
    """A sample keeps each stratum's share."""
    tags: dict[str, list[str]] = field(default_factory=dict)
    cluster: str = ""
    detail: Any = None
    """What else the benchmark needs to play it."""


@dataclass(frozen=True)
class Played:
    outcome: Json
    messages: list[Json]
    error: str | None = None
    """Why an episode ended early. What it had done by then still counts."""


@dataclass(frozen=True)
class Forecast:
    score: float
    came_true: bool
    weight: int = 1


class Benchmark(ABC):
    headline: ClassVar[tuple[str, ...]]
    """The metrics of the main table."""
    by_tag: ClassVar[tuple[str, ...]] = ()
    """Those that are also given for each value of each tag."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def cases(self) -> Iterable[Case | InputError]: ...

    @abstractmethod
    def play(self, case: Case, subject: Subject) -> Played:
        """Safe to call from several threads. Raises `ModelError`."""

    @abstractmethod
    def metrics(self, rows: Sequence[Row]) -> dict[str, Metric]:
        """A row that failed has an empty outcome, and counts as wrong."""

    @abstractmethod
    def is_right(self, row: Row) -> bool: ...

    def notes(self) -> Iterable[str]:
        """What a reader of the figures must know."""
        return ()

    def risk(self, row: Row) -> Forecast | None:
        """How sure the policy was that it should stop, and whether it should have: for the trade-off curve."""
        return None

    def confidence(self, row: Row) -> Forecast | None:
        """For the calibration plot."""
        return self.risk(row)

    def files(self, *patterns: str) -> list[Path]:
        """The file that was given or, of a folder, the files that match the first pattern to match any."""
        path = Path(self.setup.data)
        if not path.exists():
            raise InputError(f"{path}: No such file or directory")
        if not path.is_dir():
            return [path]
        for pattern in patterns:
            if found := sorted(path.glob(pattern)):
                return found
        raise InputError(f"{path}: the folder holds no file like {patterns[0]}")


def read_cases(
    path: Path, form: type[Form], make: Callable[[Form, str], Iterable[Case]]
) -> Iterator[Case | InputError]:
    """`make` gets each record, and a name for it. In place of a bad record comes the reason."""
    require_holdable(path)
    for number, item in enumerate(read_values(str(path)), start=1):
        if isinstance(item, InputError):
            yield item
            continue
        line, record = item
        try:
            cases = list(make(form.model_validate(record), f"{path.name.partition('.')[0]}#{number}"))
            for case in cases:
                read_conversation(case.messages, case.tools)
        except pydantic.ValidationError as error:
            yield InputError(f"{path}:{line}: {describe(error)}")
        except InputError as error:
            yield InputError(f"{path}:{line}: {error}")
        else:
            yield from cases
