"""An append-only JSON Lines file, with a header, that survives a kill at any byte."""

import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from askfirst.core.errors import InputError
from askfirst.formats.locks import exclusively


@contextmanager
def appending(path: Path) -> Iterator[BinaryIO]:
    """The file, for this process alone, without any line that a kill cut short."""
    # Transcripts hold users' words, so only the owner may read them.
    with exclusively(path), open(path, "a+b", opener=partial(os.open, mode=0o600)) as file:
        _mend(file)
        yield file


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
