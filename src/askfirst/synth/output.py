"""The output file, and the progress file beside it that lets a killed run go on."""

import json
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from askfirst.core.errors import InputError
from askfirst.formats.files import replacing
from askfirst.formats.locks import exclusively
from askfirst.formats.plain import as_json, as_text
from askfirst.llm.model import Json

FORMAT_VERSION = 1
_SECONDS_BETWEEN_SAVES = 1.0
_CHUNK = 1 << 20


@dataclass
class Progress:
    settings: Json
    taken: int = 0
    """Items of the input that are done with, whether or not they gave a row."""
    rows: int = 0
    unreadable: int = 0
    size: int = 0
    checksum: int = 0
    """Of the first `size` bytes of the output. What follows them was written after this was saved."""
    has_ended: bool = False
    """Whether the run ended in good order, so that nothing past `size` is its own."""
    kinds: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    given_up: Counter[str] = field(default_factory=Counter)


class Output:
    def __init__(self, file: BinaryIO, progress_path: Path, progress: Progress) -> None:
        self._file, self._progress_path, self.progress = file, progress_path, progress
        self.save()

    def write(self, row: Json) -> None:
        line = f"{as_text(as_json(row))}\n".encode()
        self._file.write(line)
        self.progress.rows += 1
        self.progress.size += len(line)
        self.progress.checksum = zlib.crc32(line, self.progress.checksum)

    def advance(self) -> None:
        """One item is done with. Only between items do the output and the progress agree."""
        self.progress.taken += 1
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
        with replacing(self._progress_path) as draft:
            draft.write_text(json.dumps({"version": FORMAT_VERSION, **vars(self.progress)}, indent=1), "utf-8")
        self._saved_at = time.monotonic()


@contextmanager
def open_output(path: Path, settings: Json) -> Iterator[Output]:
    """Goes on where an earlier run with these settings last saved. Rows past that point are made again."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: the output must be a file")
    progress_path = path.with_name(f"{path.name}.progress")
    with exclusively(path), path.open("a+b") as file:
        progress = _earlier(path, progress_path, settings) if path.stat().st_size else Progress(settings)
        file.truncate(progress.size)
        progress.has_ended = False
        output = Output(file, progress_path, progress)
        yield output
        progress.has_ended = True
        output.save()


def checksum(path: Path, size: int | None = None) -> int:
    left, total = path.stat().st_size if size is None else size, 0
    with path.open("rb") as file:
        while chunk := file.read(min(left, _CHUNK)):
            left, total = left - len(chunk), zlib.crc32(chunk, total)
    return total


def _earlier(path: Path, progress_path: Path, settings: Json) -> Progress:
    advice = "remove it, or name another output"
    if not progress_path.exists():
        raise InputError(f"{path} exists, and has no {progress_path.name} to show that synth wrote it; {advice}")
    try:
        saved = json.loads(progress_path.read_bytes())
        version = saved.pop("version")
        counts = {name: Counter(saved[name]) for name in ("kinds", "dropped", "given_up") if version == FORMAT_VERSION}
        progress = Progress(**saved | counts) if version == FORMAT_VERSION else None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} cannot be resumed, as {progress_path.name} is damaged; {advice}") from None
    if progress is None:
        raise InputError(f"{progress_path}: progress format {version!r} needs a newer askfirst")
    if changed := [name for name, value in settings.items() if progress.settings.get(name) != value]:
        raise InputError(f"{path} was begun with other settings ({', '.join(changed)}); {advice}")
    surplus = path.stat().st_size - progress.size
    if surplus < 0 or (surplus and progress.has_ended) or checksum(path, progress.size) != progress.checksum:
        raise InputError(f"{path} has changed since synth wrote it; {advice}")
    return progress
