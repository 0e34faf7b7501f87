"""Random arrangements of the table."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from random import Random

from askfirst.robot.catalogue import CLUTTER, DISHES, FAMILIES, LOOSE, Goal, Kind, Thing, things_of
from askfirst.robot.world.looks import Look, random_look

HALF_WIDTH, HALF_DEPTH = 0.27, 0.19
_COUNTS: dict[Kind, tuple[int, ...]] = {
    "fruit": (0, 1, 1, 2, 2, 2, 3, 3, 3, 3),
    "cup": (0, 1, 1, 1, 2, 2, 2, 3),
    "block": (0, 1, 1, 2, 2, 2),
}


@dataclass(frozen=True)
class Layout:
    places: Mapping[str, tuple[float, float, float]]
    """For each thing on the table: x and y in metres, and its turn about the vertical."""
    look: Look

    @property
    def loose(self) -> list[Thing]:
        return [each for each in LOOSE if each.name in self.places]

    def present(self, wanted: Thing) -> list[Thing]:
        return [each for each in things_of(wanted.kind) if wanted.covers(each) and each.name in self.places]

    def allows(self, goal: Goal) -> bool:
        return goal.thing.name in self.places and goal.place.name in self.places


def random_things(draw: Random, *needed: Thing) -> list[Thing]:
    """Those that are needed, and some others."""
    things = []
    for kind in FAMILIES:
        others = [each for each in things_of(kind) if each not in needed]
        given = [each for each in things_of(kind) if each in needed]
        things += [*given, *draw.sample(others, max(draw.choice(_COUNTS[kind]) - len(given), 0))]
    return things


def arrange(things: Iterable[Thing], draw: Random, extras: Iterable[str] = ()) -> Layout:
    """Leaves room for the open gripper around everything."""
    wanted = set(things)
    names = [*(each.name for each in DISHES), *(each.name for each in LOOSE if each in wanted), *extras]
    while (places := _scatter(names, draw)) is None:
        pass
    return Layout(places, Look(light=draw.uniform(0.75, 1.1)))


def arrange_for_training(things: Iterable[Thing], draw: Random) -> Layout:
    """With clutter, and with light and colours of its own."""
    return Layout(arrange(things, draw, draw.sample(CLUTTER, draw.randint(0, len(CLUTTER)))).places, random_look(draw))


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
    return 0.082 if any(name == each.name for each in DISHES) else 0.053
