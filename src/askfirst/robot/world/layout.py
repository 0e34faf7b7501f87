"""Random arrangements of the table."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from random import Random

from askfirst.robot.catalogue import FAMILIES, FIXTURES, GOALS, Family, Goal, goals_of

HALF_WIDTH, HALF_DEPTH = 0.27, 0.19
_COUNTS: dict[Family, tuple[int, ...]] = {
    "fruit": (0, 1, 1, 1, 2, 2, 2, 3, 3, 3),
    "cup": (0, 1, 1, 1, 2, 2, 2, 3),
    "block": (0, 1, 1, 2, 2),
}


@dataclass(frozen=True)
class Layout:
    places: Mapping[str, tuple[float, float, float]]
    """For each thing on the table: x and y in metres, and its turn about the vertical."""
    light: float = 1.0

    def present(self, family: Family) -> list[Goal]:
        return [goal for goal in goals_of(family) if goal.thing in self.places]

    def allows(self, goal: Goal) -> bool:
        return goal.thing in self.places and goal.destination in self.places


def random_things(draw: Random) -> list[Goal]:
    return [goal for family in FAMILIES for goal in draw.sample(goals_of(family), draw.choice(_COUNTS[family]))]


def things_for(goal: Goal, draw: Random, rivals: int) -> list[Goal]:
    """The goal's thing, this many others of its family (a block always needs the other), and some of the rest."""
    others = [each for each in goals_of(goal.family) if each != goal]
    chosen = others if goal.family == "block" else draw.sample(others, rivals)
    return [goal, *chosen, *(each for each in random_things(draw) if each.family != goal.family)]


def arrange(things: Iterable[Goal], draw: Random, extras: Iterable[str] = ()) -> Layout:
    """Leaves room for the open gripper around everything."""
    wanted = set(things)
    names = [*FIXTURES, *(goal.thing for goal in GOALS if goal in wanted), *extras]
    while (places := _scatter(names, draw)) is None:
        pass
    return Layout(places, light=draw.uniform(0.75, 1.1))


def _scatter(names: list[str], draw: Random) -> dict[str, tuple[float, float, float]] | None:
    places: dict[str, tuple[float, float, float]] = {}
    for name in names:
        for _ in range(200):
            x, y = draw.uniform(-HALF_WIDTH, HALF_WIDTH), draw.uniform(-HALF_DEPTH, HALF_DEPTH)
            if all(math.dist((x, y), at[:2]) > _room(name) + _room(other) for other, at in places.items()):
                places[name] = (x, y, draw.uniform(-0.25, 0.25))
                break
        else:
            return None
    return places


def _room(name: str) -> float:
    return 0.082 if name in FIXTURES else 0.053
