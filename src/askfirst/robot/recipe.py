"""The sizes of a training run, and the conditions of a trial. Light, so that `--help` can read it."""

from dataclasses import dataclass
from typing import Literal

Condition = Literal["dialogue", "no-dialogue", "resolved", "dim", "distractors", "new-combinations", "own-words"]


@dataclass(frozen=True)
class Recipe:
    """The defaults are the sizes of the weights in the repository."""

    model: str = "HuggingFaceTB/SmolVLM-256M-Instruct"
    scenes: int = 700
    planner_steps: int = 900
    demonstrations: int = 45
    """Of each task."""
    executor_steps: int = 1200
    batch_size: int = 24
    seed: int = 0
    has_adapter: bool = True
    is_insulated: bool = True
