"""A GIF of the table, with the dialogue under it."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image as Pictures
from PIL import ImageDraw, ImageFont

from askfirst.llm.model import Json
from askfirst.robot.world.camera import Image
from askfirst.robot.world.env import STEPS_A_SECOND

_SIDE, _LINE, _LINES, _COLUMNS, _MARGIN = 400, 20, 6, 50, 10
_SPEAKERS = {"user": ("You", "#ffffff"), "assistant": ("Robot", "#8fd3ff")}
_READING_MILLISECONDS = 1600


class Film:
    def __init__(self) -> None:
        self._frames: list[Pictures.Image] = []
        self._durations: list[int] = []
        self._font = ImageFont.load_default(15)

    def add(self, messages: Sequence[Json], before: Image, motion: Iterable[Image]) -> None:
        """One request: its dialogue a line at a time, then what the arm did."""
        for count in range(1, len(messages) + 1):
            self._add_frame(before, messages[:count], _READING_MILLISECONDS)
        for image in motion:
            self._add_frame(image, messages, 1000 // STEPS_A_SECOND)
        self._durations[-1] = _READING_MILLISECONDS

    def save(self, path: Path) -> None:
        first, *rest = self._frames
        first.save(path, "GIF", save_all=True, append_images=rest, duration=self._durations, loop=0)

    def _add_frame(self, image: Image, messages: Sequence[Json], milliseconds: int) -> None:
        frame = Pictures.new("RGB", (_SIDE, _SIDE + _LINES * _LINE + 2 * _MARGIN), "#1b1e24")
        frame.paste(Pictures.fromarray(image).resize((_SIDE, _SIDE), Pictures.Resampling.BICUBIC))
        lines = [
            (line, colour)
            for message in messages
            for speaker, colour in [_SPEAKERS[message["role"]]]
            for line in textwrap.wrap(f"{speaker}: {message['content']}", _COLUMNS, subsequent_indent="    ")
        ]
        for row, (line, colour) in enumerate(lines[-_LINES:]):
            ImageDraw.Draw(frame).text((_MARGIN, _SIDE + _MARGIN + row * _LINE), line, colour, self._font)
        self._frames.append(frame.quantize(method=Pictures.Quantize.FASTOCTREE, dither=Pictures.Dither.NONE))
        self._durations.append(milliseconds)
