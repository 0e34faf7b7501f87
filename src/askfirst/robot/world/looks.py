"""The light and the colours of a scene."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from askfirst.robot.catalogue import CLUTTER

Colour = tuple[float, ...]

PAINT: Mapping[str, Colour] = {
    "table": (0.66, 0.58, 0.47),
    "plate": (0.85, 0.9, 0.95),
    "bowl": (0.2, 0.42, 0.5),
    "apple": (0.82, 0.08, 0.08),
    "peach": (1, 0.62, 0.62),
    "orange": (1, 0.5, 0.03),
    "plum": (0.48, 0.12, 0.58),
    "lime": (0.55, 0.88, 0.1),
    "red cup": (0.85, 0.1, 0.12),
    "green cup": (0.05, 0.55, 0.25),
    "white cup": (1, 1, 1),
    "black cup": (0.12, 0.12, 0.13),
    "blue block": (0.1, 0.25, 0.9),
    "yellow block": (0.98, 0.88, 0.1),
}
LIGHT = (0.5, 1.2)
"""The range in training."""
_TINT, _LEAN, _FADING, _DISTINCT = 0.06, 0.5, 0.06, 0.2


@dataclass(frozen=True)
class Look:
    light: float = 1.0
    tint: Colour = (1, 1, 1)
    lean: tuple[float, float] = (0.3, 0.4)
    """Of the lamp's rays, along x and y."""
    paint: Mapping[str, Colour] = field(default_factory=lambda: PAINT)


def random_look(draw: Random) -> Look:
    """A thing's colour moves only a little, since it is what its name stands for."""
    paint = {name: _near(colour, _FADING, draw) for name, colour in PAINT.items()}
    return Look(
        light=draw.uniform(*LIGHT),
        tint=tuple(draw.uniform(1 - _TINT, 1 + _TINT) for _ in range(3)),
        lean=(draw.uniform(-_LEAN, _LEAN), draw.uniform(0, _LEAN)),
        paint=paint | {name: _of_no_thing(draw) for name in CLUTTER},
    )


def _near(colour: Colour, reach: float, draw: Random) -> Colour:
    return tuple(min(max(each + draw.uniform(-reach, reach), 0), 1) for each in colour)


def _of_no_thing(draw: Random) -> Colour:
    while True:
        colour = (draw.random(), draw.random(), draw.random())
        if all(math.dist(colour, each) > _DISTINCT for each in PAINT.values()):
            return colour
