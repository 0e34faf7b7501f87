"""The part of the work that depends on the order of the input, done before any thread takes over."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from random import Random

from askfirst.checker.lang.text import stems
from askfirst.core.errors import InputError
from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth.dropped import Dropped
from askfirst.synth.evidence import values_of
from askfirst.synth.guesses import Uses, with_uses
from askfirst.synth.sources import Reading, in_turn, read_input
from askfirst.synth.split import Side
from askfirst.synth.tasks import on_side
from askfirst.synth.toolsets import Spares, is_follow_up, with_at_most

_READ_AHEAD = 100
"""So that the first rows have tools to swap in too."""


@dataclass(frozen=True)
class Job:
    task: Task
    spares: list[Json]
    """Tools from the same input, so that their style does not give a swap away."""
    usual_tools: int
    """How many tools the latest request with calls offered."""
    uses: Uses = field(default_factory=dict)


def read_jobs(
    paths: Sequence[Path],
    seed: int,
    side: Side | None,
    max_tools: int | None,
    with_context: bool = True,
    reading: Reading = "joined",
) -> Iterator[Job | Dropped | InputError]:
    """Inputs take turns, so that the first rows are a fair sample."""
    return in_turn(_jobs(path, seed, side, max_tools, with_context, reading) for path in paths)


def _jobs(
    path: Path, seed: int, side: Side | None, max_tools: int | None, with_context: bool, reading: Reading
) -> Iterator[Job | Dropped | InputError]:
    items = (on_side(item, side) if isinstance(item, Task) else item for item in read_input(path, reading))
    first = list(islice(items, _READ_AHEAD))
    tasks = [item for item in first if isinstance(item, Task)]
    spares, uses, usual_tools = Spares(tasks), with_uses({}, tasks), 1
    for item in chain(first, items):
        if not isinstance(item, Task):
            yield item
            continue
        spares.add(item)
        uses = with_uses(uses, [item])
        if not with_context and is_follow_up(item):
            yield Dropped("the request follows earlier turns")
            continue
        if reading == "with gaps" and _makes_up_a_flag(item):
            yield Dropped("the call sets a required flag that the request does not speak of")
            continue
        rng = Random(f"{seed}:{item.id}:tools")
        task = with_at_most(item, max_tools, rng)
        usual_tools = len(task.tools) if task.calls else usual_tools
        yield Job(task, spares.sample(rng), usual_tools, uses)


def _makes_up_a_flag(task: Task) -> bool:
    """To train on such a call is to teach a model to guess."""
    if not any(isinstance(value, bool) for call in task.calls for value in call.arguments.values()):
        return False
    said = stems(" ".join(message.get("content") or "" for message in task.opening))
    flags = (value for value in values_of(task) if value.is_required and isinstance(value.value, bool))
    return any(not flag.leaf.name_stems & said for flag in flags)
