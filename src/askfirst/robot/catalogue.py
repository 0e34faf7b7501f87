"""What can stand on the table, and the tasks that are made of it."""

from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal["fruit", "cup", "block", "dish", "thing", "place"]
Role = Literal["thing", "place"]
FAMILIES: tuple[Kind, ...] = ("fruit", "cup", "block")
ROLES: tuple[Role, ...] = ("thing", "place")
_MEMBERS: dict[Kind, tuple[Kind, ...]] = {"thing": ("fruit", "block"), "place": ("dish", "block")}


@dataclass(frozen=True)
class Thing:
    """With no word, it is any of its kind: "a fruit"."""

    kind: Kind
    word: str = ""
    """What tells it from the rest of its kind."""
    colour: str = ""

    @property
    def name(self) -> str:
        return f"{self.word} {self.kind}".strip() if self.kind in ("cup", "block") else self.word or self.kind

    def covers(self, other: "Thing") -> bool:
        return self == other if self.word else other.kind in _MEMBERS.get(self.kind, (self.kind,))


SOMETHING, SOMEWHERE = Thing("thing"), Thing("place")


@dataclass(frozen=True)
class Goal:
    """An action, a thing and a place. What a user has asked for so far is a goal with a part left open."""

    thing: Thing
    place: Thing
    action: Literal["put", "pour"] = "put"

    @property
    def open_roles(self) -> list[Role]:
        return [role for role in ROLES if not self.part(role).word]

    @property
    def preposition(self) -> str:
        return "in" if self.place.kind == "cup" or self.place.word in ("bowl", "box", "basket", "bin", "bag") else "on"

    @property
    def instruction(self) -> str:
        thing, place = (f"{'the' if each.word else 'a'} {each.name}" for each in (self.thing, self.place))
        if self.action == "pour":
            return f"Pour from {thing}" if self.place == BOWL else f"Pour from {thing} {self.preposition}to {place}"
        where = "somewhere" if self.place == SOMEWHERE else f"{self.preposition} {place}"
        return f"Put {'something' if self.thing == SOMETHING else thing} {where}"

    def part(self, role: Role) -> Thing:
        return self.thing if role == "thing" else self.place

    def having(self, role: Role, part: Thing) -> "Goal":
        return replace(self, thing=part) if role == "thing" else replace(self, place=part)

    def covers(self, other: "Goal") -> bool:
        return self.action == other.action and self.thing.covers(other.thing) and self.place.covers(other.place)


# The plum, the lime and the black cup are ours; the other things are the paper's.
FRUITS = APPLE, PEACH, ORANGE, PLUM, LIME = (
    Thing("fruit", "apple", "red"),
    Thing("fruit", "peach", "pink"),
    Thing("fruit", "orange", "orange"),
    Thing("fruit", "plum", "purple"),
    Thing("fruit", "lime", "green"),
)
CUPS = tuple(Thing("cup", colour, colour) for colour in ("red", "green", "white", "black"))
BLOCKS = BLUE_BLOCK, YELLOW_BLOCK = Thing("block", "blue", "blue"), Thing("block", "yellow", "yellow")
DISHES = PLATE, BOWL = Thing("dish", "plate"), Thing("dish", "bowl")
LOOSE = (*FRUITS, *CUPS, *BLOCKS)
THINGS = (*LOOSE, *DISHES)

GOALS = (
    *(Goal(thing, place) for thing in (*FRUITS, *BLOCKS) for place in (*DISHES, *BLOCKS) if thing != place),
    *(Goal(cup, BOWL, "pour") for cup in CUPS),
)
HELD_OUT = (
    Goal(APPLE, BOWL),
    Goal(PEACH, BLUE_BLOCK),
    Goal(ORANGE, YELLOW_BLOCK),
    Goal(PLUM, YELLOW_BLOCK),
    Goal(LIME, BOWL),
    Goal(BLUE_BLOCK, BOWL),
    Goal(YELLOW_BLOCK, PLATE),
)
"""In neither stage of training, though each of their things and places is."""
TRAINED = tuple(goal for goal in GOALS if goal not in HELD_OUT)

CLUTTER = ("rod", "egg", "coaster")
"""On the table in training only, in colours of their own."""
DISTRACTORS = ("can", "sponge", "ball")
"""Never on the table in training."""


def things_of(kind: Kind) -> list[Thing]:
    return [each for each in (*DISHES, *LOOSE) if Thing(kind).covers(each)]
