"""What every row of a run is made with, and what comes of one piece of work."""

from collections.abc import Callable
from dataclasses import dataclass, field

from askfirst.llm.model import Json
from askfirst.synth.encoder import Encoder
from askfirst.synth.jobs import Job
from askfirst.synth.sampling import Sampler
from askfirst.synth.voice import Voice


@dataclass(frozen=True, kw_only=True)
class Recipe:
    seed: int = 0
    errors: float = 0.3
    with_plan: bool = True
    stop_at_call: bool = False
    encoder: Encoder | None = None
    new_voice: Callable[[], Voice] = Voice
    sampler: Sampler | None = None

    def seed_for(self, job: Job) -> str:
        return f"{self.seed}:{job.task.id}"


@dataclass(frozen=True)
class Made:
    row: Json
    tags: list[str] = field(default_factory=list)
    """What kind of row it is, for the closing count."""
    notes: dict[str, int] = field(default_factory=dict)
    """What was tried for it and given up."""
    twin: Json | None = None
    """A second row, which neither a limit nor a resumed run parts from the first."""
