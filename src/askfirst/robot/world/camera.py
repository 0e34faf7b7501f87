"""Draws the table with no display."""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.util import find_library
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askfirst.core.errors import InputError

Image = NDArray[np.uint8]

_GREY = 140
"""The mean of a picture in the usual light."""
_CANNOT_DRAW = (
    "MuJoCo cannot draw with MUJOCO_GL={}; install OSMesa (on Debian and Ubuntu: apt install libosmesa6), "
    "and set MUJOCO_GL to osmesa, or to egl on a machine with a GPU"
)


def exposed(image: Image) -> Image:
    """As a camera sets its gain: a dark picture is brightened, and a bright one darkened."""
    return (image * np.float32(_GREY / max(image.mean(), 1))).round().clip(max=255).astype(np.uint8)


def load_mujoco() -> Any:
    """MuJoCo picks its way of drawing when it is first imported, and fails there if that is not installed."""
    if sys.platform == "linux":
        has_egl = Path("/dev/nvidiactl").exists() and find_library("EGL") and find_library("EGL_nvidia")
        os.environ.setdefault("MUJOCO_GL", "egl" if has_egl else "osmesa")
    with _drawing():
        return importlib.import_module("mujoco")


@contextmanager
def _drawing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each way of drawing fails with errors of its own
        raise InputError(_CANNOT_DRAW.format(os.environ.get("MUJOCO_GL"))) from error


class Camera:
    def __init__(self, model: Any, size: int) -> None:
        mujoco = load_mujoco()
        with _drawing():
            self._renderer = mujoco.Renderer(model, size, size, max_geom=200)

    def picture(self, data: Any) -> Image:
        self._renderer.update_scene(data, "front")
        image: Image = self._renderer.render()
        return image

    def close(self) -> None:
        self._renderer.close()
