"""The tabletop behind the Gymnasium interface."""

import math
from random import Random
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from askfirst.robot.catalogue import BOWL, CLUTTER, DISHES, DISTRACTORS, GOALS, LOOSE, Goal, Thing
from askfirst.robot.world import arm, shapes
from askfirst.robot.world.arm import Vector
from askfirst.robot.world.camera import Camera, Image, load_mujoco
from askfirst.robot.world.layout import Layout, arrange, random_things
from askfirst.robot.world.looks import Look

IMAGE_SIZE = 256
STEPS_A_SECOND = 10
MAX_STEPS = 150
_STILL = 0.03
"""Metres a second."""

Observation = dict[str, Any]


class Tabletop(gymnasium.Env[Observation, Vector]):
    """Observes the camera's `image` and the arm's `joints`. An action is the pose to reach in the next tenth of a
    second. The reward is 1, and the episode ends, once the goal is met.

    `reset` takes the options `goal` and `layout`, and draws those that are left out. With a layout alone there is no
    one goal: any task that the table allows will do.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": STEPS_A_SECOND}  # noqa: RUF012

    def __init__(self, render_mode: str | None = "rgb_array") -> None:
        self.render_mode = render_mode
        self.observation_space = Dict(
            image=Box(0, 255, (IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8),
            joints=Box(-2 * math.pi, 2 * math.pi, (len(arm.JOINTS),), np.float64),
        )
        self.action_space = Box(arm.LOWEST, arm.HIGHEST, dtype=np.float64)
        self._mujoco = load_mujoco()
        self.model = self._mujoco.MjModel.from_xml_string(shapes.model_xml())
        self.data = self._mujoco.MjData(self.model)
        self.goals: list[Goal] = []
        self.steps = 0
        self._camera = Camera(self.model, IMAGE_SIZE)
        self._lights = (self.model.vis.headlight.ambient, self.model.vis.headlight.diffuse, self.model.light_diffuse)
        self._full_light = [light.copy() for light in self._lights]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Any]:
        super().reset(seed=seed)
        draw, options = Random(int(self.np_random.integers(2**32))), options or {}
        goal, layout = options.get("goal"), options.get("layout")
        if layout is None:
            goal = goal or draw.choice(GOALS)
            layout = arrange(random_things(draw, goal.thing, goal.place), draw)
        self.goals, self.steps = [goal] if goal else [each for each in GOALS if layout.allows(each)], 0
        self._lay_out(layout)
        return self.observe(), {"instruction": goal.instruction} if goal else {}

    def step(self, action: Vector) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.move(action)
        is_met = self.achieved() is not None
        return self.observe(), float(is_met), is_met, self.steps >= MAX_STEPS, {"is_success": is_met}

    def move(self, pose: Vector) -> None:
        """`step` without the picture, which costs more than the physics."""
        ticks = round(1 / STEPS_A_SECOND / self.model.opt.timestep)
        target = arm.joints_for(np.clip(pose, arm.LOWEST, arm.HIGHEST))
        for controls in np.linspace(self.data.ctrl.copy(), target, ticks + 1)[1:]:
            self.data.ctrl[:] = controls
            self._mujoco.mj_step(self.model, self.data)
        self.steps += 1

    def observe(self) -> Observation:
        return {"image": self.render(), "joints": self.joints}

    def render(self) -> Image:
        return self._camera.picture(self.data)

    def close(self) -> None:
        self._camera.close()

    @property
    def joints(self) -> Vector:
        return np.array(self.data.qpos[: len(arm.JOINTS)])

    # The rest reads the simulator's state. It serves the expert and the scoring, never the robot.

    def place_of(self, name: str) -> Vector:
        return np.array(self.data.body(name).xpos)

    def fingers_on(self, name: str) -> int:
        bodies = self.model.geom_bodyid[self.data.contact.geom]
        touching = bodies[(bodies == self.model.body(name).id).any(axis=1)]
        return sum(self.model.body(finger).id in touching for finger in ("finger", "thumb"))

    def achieved(self) -> Goal | None:
        return next(filter(self.meets, self.goals), None)

    def meets(self, goal: Goal) -> bool:
        """A fruit or a block rests on its place, let go; or most of a held cup's beads lie in the bowl."""
        thing = goal.thing.name
        if goal.action == "pour":
            offsets = [self.place_of(bead) - self.place_of(BOWL.name) for bead in shapes.beads_of(thing)]
            inside = sum(math.hypot(x, y) < shapes.BOWL_RADIUS and z < shapes.BOWL_HEIGHT for x, y, z in offsets)
            is_lifted = self.place_of(thing)[2] > shapes.BOWL_HEIGHT
            return bool(inside > shapes.BEADS / 2 and is_lifted and self.fingers_on(thing) == 2)
        x, y, z = self.place_of(thing) - self.place_of(goal.place.name)
        radius, height = shapes.seat_of(goal.place)
        is_placed = math.hypot(x, y) < radius and abs(z - height - _origin_of(goal.thing)) < 0.004
        is_still = np.linalg.norm(self.data.joint(thing).qvel[:3]) < _STILL
        return bool(is_placed and is_still and not self.fingers_on(thing))

    def _lay_out(self, layout: Layout) -> None:
        self._mujoco.mj_resetData(self.model, self.data)
        self.data.ctrl[:] = joints = arm.joints_for(arm.HOME)
        self.data.qpos[: len(joints) + 1] = (*joints, arm.OPEN)
        self._take_on(layout.look)
        for name in (*(dish.name for dish in DISHES), *CLUTTER):
            x, y, _ = layout.places.get(name, (-3, 0, 0))
            self.data.mocap_pos[self.model.body(name).mocapid[0]] = (x, y, 0)
        for thing in LOOSE:
            self._set_down(thing, layout.places.get(thing.name))
        for name in DISTRACTORS:
            self._put(name, layout.places.get(name), 0)
        self._mujoco.mj_forward(self.model, self.data)

    def _take_on(self, look: Look) -> None:
        for light, full in zip(self._lights, self._full_light, strict=True):
            light[:] = full * look.light * np.array(look.tint)
        self.model.light_dir[0] = np.array([*look.lean, -1]) / math.hypot(*look.lean, 1)
        for name, colour in look.paint.items():
            is_part = (self.model.geom_bodyid == self.model.body(name).id) & (self.model.geom_group == shapes.PAINTED)
            self.model.geom_rgba[is_part] = (*colour, 1)

    def _set_down(self, thing: Thing, place: tuple[float, float, float] | None) -> None:
        self._put(thing.name, place, _origin_of(thing))
        for number, bead in enumerate(shapes.beads_of(thing.name) if thing.kind == "cup" else ()):
            angle = 2 * math.pi * number / shapes.BEADS
            self._put(
                bead, place and (place[0] + 0.011 * math.cos(angle), place[1] + 0.011 * math.sin(angle), 0), 0.015
            )

    def _put(self, name: str, place: tuple[float, float, float] | None, height: float) -> None:
        """What is absent floats out of sight, weightless, so that one model serves every layout."""
        body = self.model.body(name)
        self.model.body_gravcomp[body.id] = place is None
        x, y, turn = place or (3 + body.id, 0, 0)
        self.data.joint(name).qpos[:] = (x, y, height if place else 0.2, math.cos(turn / 2), 0, 0, math.sin(turn / 2))


def _origin_of(thing: Thing) -> float:
    """Its height above the thing's base."""
    return shapes.FRUIT_RADIUS if thing.kind == "fruit" else 0
