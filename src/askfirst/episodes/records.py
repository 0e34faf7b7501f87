"""An append-only JSON Lines file, with a header, that survives a kill at any byte."""

import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from askfirst.core.errors import InputError


@contextmanager
def appending(path: Path) -> Iterator[BinaryIO]:
    """The file, for this process alone, without any line that a kill cut short."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{path}: another run is writing to it") from None
    try:
        # Transcripts hold users' words, so only the owner may read them.
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            _mend(file)
            yield file
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def append(file: BinaryIO, record: Any) -> None:
    file.write(json.dumps(record).encode() + b"\n")
    file.flush()


def read_records(path: Path) -> Iterator[tuple[int, Any]]:
    """Each record with its line. A last line that is cut short is one that was never finished."""
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                if line.strip():
                    yield number, json.loads(line)
            except (ValueError, RecursionError):
                if line.endswith(b"\n"):
                    raise InputError(f"{path}:{number}: not valid JSON") from None


def _mend(file: BinaryIO) -> None:
    file.seek(0)
    last = b"".join(deque(file, maxlen=1))
    if last and not last.endswith(b"\n"):
        try:
            json.loads(last)
        except ValueError:
            file.truncate(file.tell() - len(last))
        else:
            file.write(b"\n")
            file.flush()
