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
from askfirst.core.limits import MAX_RECORD_CHARACTERS, MAX_RECORD_ITEMS, count_items
from askfirst.formats.locks import exclusively

# Room for the largest conversation that can be read, with each character escaped, and for what was made of it.
MAX_LINE_BYTES, MAX_LINE_ITEMS = 8 * MAX_RECORD_CHARACTERS, 4 * MAX_RECORD_ITEMS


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
        for number, line in enumerate(iter(partial(_line, file), b""), start=1):
            if len(line) > MAX_LINE_BYTES or count_items(line) > MAX_LINE_ITEMS:
                limits = f"{MAX_LINE_BYTES:,} bytes or {MAX_LINE_ITEMS:,} JSON values"
                raise InputError(f"{path}:{number}: the record is over the limit of {limits}")
            try:
                if line.strip():
                    yield number, json.loads(line)
            except (ValueError, RecursionError):
                if line.endswith(b"\n"):
                    raise InputError(f"{path}:{number}: not valid JSON") from None


def _line(file: BinaryIO) -> bytearray:
    """Up to just past the limit, in pieces, since `readline` holds a long line twice."""
    line = bytearray()
    while len(line) <= MAX_LINE_BYTES and not line.endswith(b"\n") and (piece := file.readline(1 << 20)):
        line += piece
    return line


def _mend(file: BinaryIO) -> None:
    file.seek(0)
    last = b"".join(deque(file, maxlen=1))
    if last and not last.endswith(b"\n"):
        try:
            json.loads(last)
        except (ValueError, RecursionError):
            file.truncate(file.tell() - len(last))
        else:
            file.write(b"\n")
            file.flush()
