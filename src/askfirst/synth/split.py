"""Keeps a fifth of all tools for testing. A tool's side depends on its name alone, so every file and seed agrees."""

import zlib
from typing import Literal

from askfirst.checker.lang.text import stem, words

Side = Literal["train", "test"]


def side_of(tool: str) -> Side:
    """`area.calculate` and `calculate_area`, or `Hotels_1_Book` and `Hotels_2_Book`, count as one tool."""
    name = " ".join(sorted({stem(word) for word in words(tool) if not word.isdigit()}))
    return "test" if zlib.crc32(name.encode()) % 5 == 0 else "train"
