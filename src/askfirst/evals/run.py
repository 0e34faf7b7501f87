"""What a run stores: its setup, then one row for each case."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pydantic

from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_RECORD_ITEMS
from askfirst.episodes.records import read_records
from askfirst.evals.turns import MAX_TURNS
from askfirst.formats.logs import require_holdable
from askfirst.formats.validation import describe
from askfirst.llm.model import Json

FORMAT = "askfirst-run"
FORMAT_VERSION = 1
BASELINES = ("always-ask", "never-ask")


@dataclass(frozen=True, kw_only=True)
class Setup:
    benchmark: str
    data: str = ""
    policy: str = "grounded"
    model: str | None = None
    strictness: str = "balanced"
    threshold: float | None = None
    max_questions: int = 3
    encoder: bool | str = True
    without: tuple[str, ...] = ()
    system: str | None = None
    max_tokens: int = 400
    limit: int | None = None
    seed: int = 0
    judge: str | None = None
    user_model: str | None = None
    personas: tuple[str, ...] = ()
    split: str = "all"
    max_turns: int | None = None

    @property
    def turns(self) -> int:
        return self.max_turns or MAX_TURNS[self.benchmark]

    @property
    def subject(self) -> str:
        """What was measured, in a few words."""
        policy = self.policy + "".join(f" without {part}" for part in self.without)
        policy += f" ({self.strictness})" * (self.strictness != "balanced")
        policy += f" at threshold {self.threshold}" * (self.threshold is not None)
        policy += " with no encoder" * (not self.encoder and self.policy in ("grounded", "cascade"))
        if self.model is None:
            return policy
        model = self.model + " with a system prompt" * bool(self.system)
        return f"{model} alone" if self.policy == "never-ask" else f"{model}, {policy}"


@dataclass(frozen=True, kw_only=True)
class Header:
    format: str = FORMAT
    version: int = FORMAT_VERSION
    setup: Setup
    fingerprint: str
    """Of all that the rows depend on: the setup, the settings, the cases and the release."""
    sample: str
    """A digest of the cases. Runs that share it can be compared row by row."""
    cases: int


@dataclass(frozen=True, kw_only=True)
class Row:
    id: str
    gold: Json = field(default_factory=dict)
    """Empty where the case could not be read."""
    tags: dict[str, list[str]] = field(default_factory=dict)
    cluster: str = ""
    """Rows that share one, such as the turns of a dialogue, are resampled together."""
    outcome: Json = field(default_factory=dict)
    """Empty where it failed."""
    baselines: dict[str, Json] = field(default_factory=dict)
    messages: list[Json] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class Run:
    path: Path
    header: Header
    rows: list[Row]


class _Numbers(pydantic.BaseModel, strict=True):
    """Those that go from a row straight into sums and plots."""

    weight: int = pydantic.Field(1, ge=1, le=MAX_RECORD_ITEMS)
    risk: float = pydantic.Field(0, ge=0, le=1)


_HEADER, _ROW, _NUMBERS = (pydantic.TypeAdapter[Any](kind) for kind in (Header, Row, _Numbers))


def read_run(path: Path) -> Run:
    require_holdable(path)
    records = read_records(path)
    try:
        line, first = next(records, (1, None))
    except InputError:
        line, first = 1, None
    if not isinstance(first, dict) or first.get("format") != FORMAT:
        raise InputError(f"{path}:{line}: not the record of a run of askfirst eval")
    if first.get("version") != FORMAT_VERSION:
        raise InputError(f"{path}:{line}: run format {first.get('version')!r} needs a newer askfirst")
    header = _validated(_HEADER, first, f"{path}:{line}")
    rows = [_row(record, f"{path}:{line}") for line, record in records]
    # A failed row that was tried again is followed by its successor.
    return Run(path, header, sorted({row.id: row for row in rows}.values(), key=lambda row: row.id))


def _row(record: Any, place: str) -> Row:
    row: Row = _validated(_ROW, record, place)
    _validated(_NUMBERS, row.gold | row.outcome, place)
    return row


def _validated(adapter: pydantic.TypeAdapter[Any], record: Any, place: str) -> Any:
    try:
        return adapter.validate_python(record)
    except pydantic.ValidationError as error:
        raise InputError(f"{place}: {describe(error)}") from None
