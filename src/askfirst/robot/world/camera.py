"""Draws the table with no display."""

import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askfirst.core.errors import InputError

Image = NDArray[np.uint8]

_CANNOT_DRAW = (
    "MuJoCo cannot draw with MUJOCO_GL={}; install OSMesa (on Debian and Ubuntu: apt install libosmesa6), "
    "or set MUJOCO_GL=egl on a machine with a GPU"
)

# MuJoCo picks its way of drawing when it is first imported.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl" if os.path.exists("/dev/nvidiactl") else "osmesa")  # noqa: PTH110
try:
    import mujoco as mujoco
except (AttributeError, ImportError, OSError, RuntimeError):
    raise InputError(_CANNOT_DRAW.format(os.environ.get("MUJOCO_GL"))) from None


class Camera:
    def __init__(self, model: Any, size: int) -> None:
        try:
            self._renderer = mujoco.Renderer(model, size, size, max_geom=200)
        except Exception:  # each way of drawing fails with errors of its own
            raise InputError(_CANNOT_DRAW.format(os.environ.get("MUJOCO_GL"))) from None

    def picture(self, data: Any) -> Image:
        self._renderer.update_scene(data, "front")
        image: Image = self._renderer.render()
        return image

    def close(self) -> None:
        self._renderer.close()
