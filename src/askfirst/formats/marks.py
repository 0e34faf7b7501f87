"""People's verdicts on a log's stops, in a file beside it: a JSON line for each, of which the last counts."""

import io
import json
import logging
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import pydantic

from askfirst.core.errors import InputError
from askfirst.formats.validation import describe

FORMAT_VERSION = 1
SUFFIX = ".marks"
Mark = Literal["right", "wrong"]
"""Of the stop: where it was right, the call was bad."""

logger = logging.getLogger("askfirst")


class _Line(pydantic.BaseModel):
    call: str
    stop: Mark | None
    """None takes a mark back."""


class Marks:
    """Any number of processes may add to one file, and each sees the others' marks."""

    def __init__(self, log: str | Path) -> None:
        self.path = Path(f"{log}{SUFFIX}")
        self._marks: dict[str, Mark] = {}
        self._read = b""
        """The whole lines that `_marks` holds."""

    def read(self) -> dict[str, Mark]:
        """By the digest of the call."""
        try:
            data = self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            data = b""
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
        if (encoding := json.detect_encoding(data)) not in ("utf-8", "utf-8-sig"):
            raise InputError(f"{self.path}: the file is in {encoding.upper()}; save it as UTF-8")
        if not data.startswith(self._read):
            self._marks, self._read = {}, b""
        for number, line in enumerate(io.BytesIO(data[len(self._read) :]), start=self._read.count(b"\n") + 1):
            if line.strip():
                self._take(line, f"{self.path}:{number}")
        self._read = data[: data.rfind(b"\n") + 1]
        return self._marks

    def add(self, call: str, mark: Mark | None) -> None:
        """It is on the disk when this returns."""
        time = datetime.now(UTC).isoformat(timespec="seconds")
        line = json.dumps({"version": FORMAT_VERSION, "call": call, "stop": mark, "time": time}).encode() + b"\n"
        try:
            with open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.seek(max(file.tell() - 1, 0))
                is_torn = file.read(1) not in (b"", b"\n")
                file.write(b"\n" * is_torn + line)  # in one write, so that workers' lines do not mix
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"{self.path}: cannot save the mark: {error.strerror}") from None

    def _take(self, text: bytes, place: str) -> None:
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            logger.warning("%s: not valid JSON, so this mark was left out", place)
            return
        if isinstance(data, dict) and data.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"{place}: marks of version {data['version']!r:.20} need a newer askfirst")
        try:
            line = _Line.model_validate(data)
        except pydantic.ValidationError as error:
            logger.warning("%s: %s, so this mark was left out", place, describe(error))
            return
        if line.stop:
            self._marks[line.call] = line.stop
        else:
            self._marks.pop(line.call, None)
