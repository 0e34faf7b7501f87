"""Three single decisions from one request, to test a model on: call, ask, or call nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

from askfirst.core.errors import InputError
from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth.encoder import Encoder, load_encoder
from askfirst.synth.hiding import Hider
from askfirst.synth.jobs import Job, read_jobs
from askfirst.synth.split import Side
from askfirst.synth.toolsets import swapped


@dataclass(frozen=True)
class Probe:
    expected: Literal["call", "ask", "decline"]
    task: Task
    """The model is shown its `opening` and `tools`. The probes of one request share its id."""


def probes_for(task: Task, spares: Sequence[Json], seed: int = 0, encoder: Encoder | None = None) -> list[Probe]:
    """`task` is complete, and `spares` are the tools that may be swapped in. Only required values are hidden."""
    if not task.calls:
        return [Probe("decline", task)]
    probes = [Probe("call", task)]
    if hidden := Hider(task, encoder, required_only=True).hide(Random(f"{seed}:{task.id}"), (1, 2, 3)):
        probes.append(Probe("ask", hidden))
    if unfit := swapped(task, spares, encoder):
        probes.append(Probe("decline", unfit))
    return probes


def read_probes(
    paths: Sequence[Path], seed: int = 0, side: Side | None = "test", max_tools: int | None = None
) -> Iterator[list[Probe]]:
    """Those of each request in turn. A bad record is a reason to stop."""
    for job in read_jobs(paths, seed, side, max_tools):
        if isinstance(job, InputError):
            raise job
        if isinstance(job, Job):
            yield probes_for(job.task, job.spares, seed, load_encoder(True))
