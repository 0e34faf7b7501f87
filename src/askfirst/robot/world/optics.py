"""The camera's calibration. A spot is a place in the picture, from -1 to 1 across and down."""

import math

import numpy as np

from askfirst.robot.world.arm import Vector

POSITION = (0.0, -0.62, 1.02)
UP = (0.0, 0.84, 0.543)
"""The picture's own; its right is the table's."""
FIELD_DEGREES = 35
MIDDLE = 0.026
"""The height of the middle of a thing that stands on the table, near enough."""

_UP = np.array(UP) / np.linalg.norm(UP)
_ZOOM = 1 / math.tan(math.radians(FIELD_DEGREES) / 2)
_TO_RAY = np.stack([[_ZOOM, 0, 0], -_ZOOM * _UP, np.cross(_UP, [1, 0, 0])])

TO_TABLE = np.linalg.inv(_TO_RAY @ np.column_stack([[1, 0, 0], [0, 1, 0], np.subtract((0, 0, MIDDLE), POSITION)]))
"""The homography from a spot to the x and y of a thing that stands there."""


def spots_of(points: Vector) -> Vector:
    rays = (points - POSITION) @ _TO_RAY.T
    spots: Vector = rays[:, :2] / rays[:, 2:]
    return spots
