"""What every row of a run is made with, and what comes of one piece of work."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth.encoder import Encoder
from askfirst.synth.jobs import Job
from askfirst.synth.toolsets import swapped, unrelated
from askfirst.synth.voice import Voice


@dataclass(frozen=True, kw_only=True)
class Recipe:
    seed: int = 0
    errors: float = 0.3
    with_plan: bool = True
    stop_at_call: bool = False
    encoder: Encoder | None = None
    new_voice: Callable[[], Voice] = Voice

    def without_fit(self, job: Job, rng: Random) -> Task | None:
        """The request with tools that do not fit it, as many as other requests have."""
        task = job.task
        if task.calls:
            return swapped(task, job.spares, self.encoder)
        tools = task.tools + unrelated(task, job.spares, job.usual_tools - len(task.tools), self.encoder)
        return replace(task, tools=rng.sample(tools, len(tools)))


@dataclass(frozen=True)
class Made:
    row: Json
    tags: list[str] = field(default_factory=list)
    """What kind of row it is, for the closing count."""
    notes: dict[str, int] = field(default_factory=dict)
    """What was tried for it and given up."""
    twin: Json | None = None
    """A second row, which neither a limit nor a resumed run parts from the first."""
