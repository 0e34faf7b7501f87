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
        return thing_named(self.family, self.word)

    @property
    def instruction(self) -> str:
        return instruction_for(self.family, self.word, self.destination)


def thing_named(family: Family, word: str) -> str:
    return word if family == "fruit" else f"{word} {family}"


def instruction_for(family: Family, word: str, destination: str) -> str:
    thing = thing_named(family, word)
    return f"Pour from the {thing}" if family == "cup" else f"Put the {thing} on the {destination}"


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
FIXTURES = ("plate", "bowl")
THINGS = (*(goal.thing for goal in GOALS), *FIXTURES)
DISTRACTORS = ("can", "sponge", "ball")
"""Never on the table in training."""


def goals_of(family: Family) -> list[Goal]:
    return [goal for goal in GOALS if goal.family == family]
