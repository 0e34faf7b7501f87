"""A scripted demonstrator. It reads the simulator and remembers nothing, so it recovers from any slip."""

import math

import numpy as np

from askfirst.robot.catalogue import Goal
from askfirst.robot.world import arm, shapes
from askfirst.robot.world.arm import Vector
from askfirst.robot.world.env import Tabletop

_CARRYING = 0.225
"""The wrist's height at which a held thing clears all the others."""
_GRASPING = {"put": 0.134, "pour": 0.146}
_POURING = 2.0
_SPOUT = 0.055
"""How far to the side of the wrist the beads come down."""
_STRIDE, _CLIMB, _TWIST = 0.035, 0.025, 0.22
_NEAR = 0.008


def expert_action(world: Tabletop, goal: Goal) -> Vector:
    pose, grasping = arm.pose_of(world.joints), _GRASPING[goal.action]
    thing, place = world.place_of(goal.thing.name)[:2], world.place_of(goal.place.name)[:2]
    if world.fingers_on(goal.thing.name) < 2:
        is_there = goal.action == "put" and math.dist(thing, place) < 0.03
        return _towards(pose, pose[:2], _CARRYING) if is_there else _grasp(pose, thing, grasping)
    if goal.action == "pour":
        return _pour(pose, place - (_SPOUT, 0))
    return _set_down(pose, place + pose[:2] - thing, grasping + shapes.seat_of(goal.place)[1] + 0.002)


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
