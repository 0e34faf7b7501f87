"""The arm's kinematics: two links that swing level, a lift, and a wrist that turns and tilts."""

import math

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

JOINTS = ("shoulder", "elbow", "lift", "turn", "tilt", "finger")
BASE_Y, LINK = 0.36, 0.35
OPEN = 0.046
"""How far each finger travels."""
_REACH = 0.108
"""From the wrist to the middle of a held thing."""

# A pose is the wrist's x, y and z in metres, its tilt in radians, and the grip from 0 (open) to 1 (closed).
LOWEST = np.array([-0.36, -0.24, 0.08, 0.0, 0.0])
HIGHEST = np.array([0.36, 0.25, 0.30, 2.3, 1.0])
HOME = np.array([0.0, 0.22, 0.28, 0.0, 0.0])


def joints_for(pose: Vector) -> Vector:
    """The wrist turns against the links, so that the fingers always close along the table's depth."""
    x, y, z, tilt, grip = pose
    bend = math.acos(min(math.hypot(x, BASE_Y - y) / (2 * LINK), 1.0))
    shoulder, elbow = math.atan2(x, BASE_Y - y) + bend, -2 * bend
    return np.array([shoulder, elbow, z, -shoulder - elbow, tilt, OPEN * (1 - grip)])


def pose_of(joints: Vector) -> Vector:
    shoulder, elbow, z, _, tilt, finger = joints
    x = LINK * (math.sin(shoulder) + math.sin(shoulder + elbow))
    y = BASE_Y - LINK * (math.cos(shoulder) + math.cos(shoulder + elbow))
    return np.array([x, y, z, tilt, 1 - finger / OPEN])


def between_fingers(poses: Vector) -> Vector:
    x, y, z, tilt, _ = poses.T
    return np.column_stack([x + _REACH * np.sin(tilt), y, z - _REACH * np.cos(tilt)])
