"""A scripted demonstrator. It reads the simulator and remembers nothing, so it recovers from any slip."""

import math

import numpy as np

from askfirst.robot.world import arm, shapes
from askfirst.robot.world.arm import Vector
from askfirst.robot.world.env import Tabletop

_CARRYING = 0.225
"""The wrist's height at which a held thing clears all the others."""
_GRASPING = {"fruit": 0.134, "cup": 0.146, "block": 0.134}
_LETTING_GO = {"fruit": 0.134 + shapes.PLATE_HEIGHT + 0.002, "block": 0.134 + shapes.BLOCK + 0.002}
_POURING = 2.0
_SPOUT = 0.055
"""How far to the side of the wrist the beads come down."""
_STRIDE, _CLIMB, _TWIST = 0.035, 0.025, 0.22
_NEAR = 0.008


def expert_action(world: Tabletop) -> Vector:
    pose, goal = arm.pose_of(world.joints), world.goal
    thing, destination = world.place_of(goal.thing)[:2], world.place_of(goal.destination)[:2]
    if world.fingers_on(goal.thing) < 2:
        is_there = goal.family != "cup" and math.dist(thing, destination) < 0.03
        return _towards(pose, pose[:2], _CARRYING) if is_there else _grasp(pose, thing, _GRASPING[goal.family])
    if goal.family == "cup":
        return _pour(pose, destination - (_SPOUT, 0))
    return _set_down(pose, destination + pose[:2] - thing, _LETTING_GO[goal.family])


def _grasp(pose: Vector, at: Vector, height: float) -> Vector:
    gap = math.dist(pose[:2], at)
    if gap < 1.5 * _NEAR and pose[2] < height + _NEAR and pose[4] < 0.6:
        return _towards(pose, at, height, grip=1)
    if pose[2] < _CARRYING - 0.025 and (gap > 2.5 * _NEAR or pose[4] > 0.6):
        return _towards(pose, pose[:2], _CARRYING)
    return _towards(pose, at, height if gap < _NEAR else _CARRYING if gap > 2.5 * _NEAR else min(pose[2], _CARRYING))


def _set_down(pose: Vector, at: Vector, height: float) -> Vector:
    gap = math.dist(pose[:2], at)
    if gap < _NEAR:
        return _towards(pose, at, height, grip=pose[2] > height + _NEAR / 2)
    return _carry(pose, at) if gap > 2.5 * _NEAR else _towards(pose, at, max(pose[2], height + _NEAR), grip=1)


def _pour(pose: Vector, at: Vector) -> Vector:
    """The wrist sinks as the cup swings up, so that the beads do not fall far."""
    if math.dist(pose[:2], at) > 2.5 * _NEAR and pose[3] < 0.3:
        return _carry(pose, at)
    height = _CARRYING - 0.11 * min(pose[3] / 1.5, 1) ** 2
    return _towards(pose, at, height, tilt=_POURING, grip=1)


def _carry(pose: Vector, to: Vector) -> Vector:
    return _towards(pose, to if pose[2] > _CARRYING - 0.025 else pose[:2], _CARRYING, grip=1)


def _towards(pose: Vector, at: Vector, height: float, tilt: float = 0, grip: float = 0) -> Vector:
    across = (at - pose[:2]) * min(1, _STRIDE / max(math.dist(pose[:2], at), 1e-9))
    up, twist = np.clip(height - pose[2], -_CLIMB, _CLIMB), np.clip(tilt - pose[3], -_TWIST, _TWIST)
    return np.array([*(pose[:2] + across), pose[2] + up, pose[3] + twist, grip])
