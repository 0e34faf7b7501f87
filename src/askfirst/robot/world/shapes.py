"""The MuJoCo model: the arm and table of scene.xml, with a body for everything that can stand there."""

import math
from importlib.resources import files

from askfirst.robot.catalogue import GOALS, Goal
from askfirst.robot.world import optics

BLOCK, CUP_RADIUS, CUP_HEIGHT = 0.048, 0.029, 0.062
PLATE_RADIUS, PLATE_HEIGHT, BOWL_RADIUS, BOWL_HEIGHT = 0.068, 0.008, 0.068, 0.036
FRUIT_RADIUS, BEAD_RADIUS, BEADS = 0.029, 0.007, 3

_PAINT = {
    "apple": ".82 .08 .08",
    "peach": "1 .62 .62",
    "orange": "1 .5 .03",
    "plum": ".48 .12 .58",
    "lime": ".55 .88 .1",
    "red cup": ".85 .1 .12",
    "green cup": ".05 .55 .25",
    "white cup": "1 1 1",
    "black cup": ".12 .12 .13",
    "blue block": ".1 .25 .9",
    "yellow block": ".98 .88 .1",
}
_DISTRACTORS = {
    "can": '<geom type="cylinder" size=".024 .035" pos="0 0 .035" rgba=".55 .6 .65 1"/>',
    "sponge": '<geom type="box" size=".034 .022 .014" pos="0 0 .014" rgba=".35 .2 .1 1"/>',
    "ball": '<geom type="sphere" size=".026" pos="0 0 .026" rgba=".1 .8 .85 1" condim="6"/>',
}
_SIDES = 8


def beads_of(cup: str) -> list[str]:
    return [f"{cup} bead {number}" for number in range(BEADS)]


def model_xml() -> str:
    """Each body's origin is the middle of its base, but for a fruit's and a bead's, which is its centre."""
    plate = f'<geom type="cylinder" size="{PLATE_RADIUS} {PLATE_HEIGHT}" rgba=".85 .9 .95 1"/>'
    bowl = _vessel(BOWL_RADIUS, BOWL_HEIGHT, ".2 .42 .5")
    bead = f'<geom type="sphere" size="{BEAD_RADIUS}" condim="1" priority="2" mass="0.002" rgba=".5 .75 1 1"/>'
    place, up = (" ".join(map(str, each)) for each in (optics.POSITION, optics.UP))
    bodies = [
        f'<camera name="front" pos="{place}" xyaxes="1 0 0 {up}" fovy="{optics.FIELD_DEGREES}"/>',
        f'<body name="plate" mocap="true">{plate}</body>',
        f'<body name="bowl" mocap="true">{bowl}</body>',
        *(_loose(goal.thing, _shape(goal)) for goal in GOALS),
        *(_loose(name, bead) for goal in GOALS if goal.family == "cup" for name in beads_of(goal.thing)),
        *(_loose(name, shape) for name, shape in _DISTRACTORS.items()),
    ]
    return files(__package__).joinpath("scene.xml").read_text().replace("<!-- camera and things -->", "\n".join(bodies))


def _loose(name: str, shape: str) -> str:
    return f'<body name="{name}" gravcomp="1"><freejoint name="{name}"/>{shape}</body>'


def _shape(goal: Goal) -> str:
    paint, half = _PAINT[goal.thing], BLOCK / 2
    if goal.family == "cup":
        return _vessel(CUP_RADIUS, CUP_HEIGHT, paint)
    if goal.family == "block":
        return f'<geom type="box" size="{half} {half} {half}" pos="0 0 {half}" mass="0.06" rgba="{paint} 1"/>'
    top = FRUIT_RADIUS
    return (
        f'<geom type="sphere" size="{top}" condim="6" friction="1 0.01 0.003" mass="0.08" rgba="{paint} 1"/>'
        f'<geom class="shell" type="capsule" fromto="0 0 {top} .008 0 {top + 0.006}" size=".003" mass="0" '
        'rgba=".2 .35 .1 1"/>'
    )


def _vessel(radius: float, height: float, paint: str) -> str:
    """MuJoCo collides only convex shapes, so a hollow one is a base and a ring of walls."""
    wall, width = 0.003, radius * math.tan(math.pi / _SIDES)
    look = f'density="700" rgba="{paint} 1"'
    base = f'<geom type="cylinder" size="{radius} .004" pos="0 0 .004" {look}/>'
    walls = (
        f'<geom type="box" size="{wall} {width} {height / 2 - 0.002}" euler="0 0 {angle}" {look} '
        f'pos="{(radius - wall) * math.cos(angle)} {(radius - wall) * math.sin(angle)} {height / 2 + 0.002}"/>'
        for angle in (2 * math.pi * side / _SIDES for side in range(_SIDES))
    )
    return base + "".join(walls)
