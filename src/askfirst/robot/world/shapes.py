"""The MuJoCo model: the arm and table of scene.xml, with a body for everything that can stand there."""

import math
from importlib.resources import files

from askfirst.robot.catalogue import BOWL, CUPS, LOOSE, PLATE, Thing
from askfirst.robot.world import optics

BLOCK, CUP_RADIUS, CUP_HEIGHT = 0.048, 0.029, 0.062
PLATE_RADIUS, PLATE_HEIGHT, BOWL_RADIUS, BOWL_HEIGHT = 0.068, 0.008, 0.068, 0.036
FRUIT_RADIUS, BEAD_RADIUS, BEADS = 0.029, 0.007, 3
VESSEL_BASE = 0.008

_CLUTTER = {
    "rod": 'type="capsule" fromto="-.022 0 .016 .022 0 .016" size=".016"',
    "egg": 'type="ellipsoid" size=".021 .021 .036" pos="0 0 .036"',
    "coaster": 'type="box" size=".03 .03 .006" pos="0 0 .006"',
}
_DISTRACTORS = {
    "can": '<geom type="cylinder" size=".024 .035" pos="0 0 .035" rgba=".55 .6 .65 1"/>',
    "sponge": '<geom type="box" size=".034 .022 .014" pos="0 0 .014" rgba=".35 .2 .1 1"/>',
    "ball": '<geom type="sphere" size=".026" pos="0 0 .026" rgba=".1 .8 .85 1" condim="6"/>',
}
_SIDES = 8
PAINTED = 1


def beads_of(cup: str) -> list[str]:
    return [f"{cup} bead {number}" for number in range(BEADS)]


def seat_of(place: Thing) -> tuple[float, float]:
    """How far from the middle of this place a thing may rest, and at what height."""
    dishes = {PLATE: (PLATE_RADIUS, PLATE_HEIGHT), BOWL: (BOWL_RADIUS, VESSEL_BASE)}
    return dishes.get(place, (BLOCK / 2, BLOCK))


def model_xml() -> str:
    """Each body's origin is the middle of its base, but for a fruit's and a bead's, which is its centre.

    What is in the group `PAINTED` takes its colour from the scene's look.
    """
    plate = f'<geom type="cylinder" size="{PLATE_RADIUS} {PLATE_HEIGHT}" group="{PAINTED}"/>'
    bowl = _vessel(BOWL_RADIUS, BOWL_HEIGHT)
    bead = f'<geom type="sphere" size="{BEAD_RADIUS}" condim="1" priority="2" mass="0.002" rgba=".5 .75 1 1"/>'
    place, up = (" ".join(map(str, each)) for each in (optics.POSITION, optics.UP))
    bodies = [
        f'<camera name="front" pos="{place}" xyaxes="1 0 0 {up}" fovy="{optics.FIELD_DEGREES}"/>',
        _fixed("plate", plate),
        _fixed("bowl", bowl),
        *(_fixed(name, f'<geom class="shell" group="{PAINTED}" {shape}/>') for name, shape in _CLUTTER.items()),
        *(_loose(thing.name, _shape(thing)) for thing in LOOSE),
        *(_loose(name, bead) for cup in CUPS for name in beads_of(cup.name)),
        *(_loose(name, shape) for name, shape in _DISTRACTORS.items()),
    ]
    return files(__package__).joinpath("scene.xml").read_text().replace("<!-- camera and things -->", "\n".join(bodies))


def _fixed(name: str, shape: str) -> str:
    return f'<body name="{name}" mocap="true">{shape}</body>'


def _loose(name: str, shape: str) -> str:
    return f'<body name="{name}" gravcomp="1"><freejoint name="{name}"/>{shape}</body>'


def _shape(thing: Thing) -> str:
    half = BLOCK / 2
    if thing.kind == "cup":
        return _vessel(CUP_RADIUS, CUP_HEIGHT)
    if thing.kind == "block":
        return f'<geom type="box" size="{half} {half} {half}" pos="0 0 {half}" mass="0.06" group="{PAINTED}"/>'
    top = FRUIT_RADIUS
    return (
        f'<geom type="sphere" size="{top}" condim="6" friction="1 0.01 0.003" mass="0.08" group="{PAINTED}"/>'
        f'<geom class="shell" type="capsule" fromto="0 0 {top} .008 0 {top + 0.006}" size=".003" mass="0" '
        'rgba=".2 .35 .1 1"/>'
    )


def _vessel(radius: float, height: float) -> str:
    """MuJoCo collides only convex shapes, so a hollow one is a base and a ring of walls."""
    wall, width = 0.003, radius * math.tan(math.pi / _SIDES)
    look = f'density="700" group="{PAINTED}"'
    base = f'<geom type="cylinder" size="{radius} {VESSEL_BASE / 2}" pos="0 0 {VESSEL_BASE / 2}" {look}/>'
    walls = (
        f'<geom type="box" size="{wall} {width} {height / 2 - 0.002}" euler="0 0 {angle}" {look} '
        f'pos="{(radius - wall) * math.cos(angle)} {(radius - wall) * math.sin(angle)} {height / 2 + 0.002}"/>'
        for angle in (2 * math.pi * side / _SIDES for side in range(_SIDES))
    )
    return base + "".join(walls)
