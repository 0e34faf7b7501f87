"""Tasks with hidden values, from one side of the split."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from askfirst.core.errors import InputError
from askfirst.episodes.tasks import Task
from askfirst.synth.chat import name_of
from askfirst.synth.dropped import Dropped
from askfirst.synth.encoder import load_encoder
from askfirst.synth.hiding import Hider
from askfirst.synth.sources import read_tasks
from askfirst.synth.split import Side, side_of
from askfirst.synth.toolsets import called_tools


def hidden_tasks(
    path: Path, seed: int = 0, side: Side | None = None, *, encoder: bool | str | Path = True
) -> Iterator[Task | InputError]:
    """Each request that has calls, at a level of hiding drawn uniformly among those feasible, 0 included."""
    for task in complete_tasks(path, side):
        if isinstance(task, InputError):
            yield task
        elif task.calls:
            yield Hider(task, load_encoder(encoder)).hide(Random(f"{seed}:{task.id}")) or task


def complete_tasks(path: Path, side: Side | None = None) -> Iterator[Task | InputError]:
    for task in read_tasks(path):
        if not isinstance(kept := task if isinstance(task, InputError) else on_side(task, side), Dropped):
            yield kept


def on_side(task: Task, side: Side | None) -> Task | Dropped:
    """The task without the other side's tools, if it needs none of them."""
    if side is None:
        return task
    sides = set(map(side_of, called_tools(task) if task.calls else map(name_of, task.tools)))
    if sides != {side}:
        return Dropped("it needs tools of both sides" if len(sides) > 1 else f"its tools are not for {side}ing")
    return replace(task, tools=[tool for tool in task.tools if side_of(name_of(tool)) == side])
