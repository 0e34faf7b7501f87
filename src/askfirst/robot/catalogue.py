"""The things that can stand on the table, and the eleven tasks."""

from dataclasses import dataclass
from typing import Literal

Family = Literal["fruit", "cup", "block"]
FAMILIES: tuple[Family, ...] = ("fruit", "cup", "block")


@dataclass(frozen=True)
class Goal:
    """One task, known by the thing that the arm picks up."""

    family: Family
    word: str
    """What tells the thing from the rest of its family."""
    colour: str
    destination: str

    @property
    def thing(self) -> str:
        return self.word if self.family == "fruit" else f"{self.word} {self.family}"

    @property
    def instruction(self) -> str:
        if self.family == "cup":
            return f"Pour from the {self.thing}"
        return f"Put the {self.thing} on the {self.destination}"


# The plum, the lime and the black cup are ours; the other eight are the paper's.
GOALS = (
    Goal("fruit", "apple", "red", "plate"),
    Goal("fruit", "peach", "pink", "plate"),
    Goal("fruit", "orange", "orange", "plate"),
    Goal("fruit", "plum", "purple", "plate"),
    Goal("fruit", "lime", "green", "plate"),
    Goal("cup", "red", "red", "bowl"),
    Goal("cup", "green", "green", "bowl"),
    Goal("cup", "white", "white", "bowl"),
    Goal("cup", "black", "black", "bowl"),
    Goal("block", "blue", "blue", "yellow block"),
    Goal("block", "yellow", "yellow", "blue block"),
)
INSTRUCTIONS = tuple(goal.instruction for goal in GOALS)
FIXTURES = ("plate", "bowl")
THINGS = (*(goal.thing for goal in GOALS), *FIXTURES)
DISTRACTORS = ("can", "sponge", "ball")
"""Never on the table in training."""


def goals_of(family: Family) -> list[Goal]:
    return [goal for goal in GOALS if goal.family == family]
