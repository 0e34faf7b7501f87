"""Appends to a log that other processes append to as well, and that may be rotated or truncated at any time."""

import json
import os
import secrets
import stat
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.journal import FORMAT_VERSION
from askfirst.journal.masking import mask
from askfirst.journal.packing import Packer

SECTION_BYTES = 128 * 2**20
"""No line refers to anything before its own section of the file, which bounds a reader's memory."""
_OPENING_BYTES = 64
"""Enough of a line to hold its id."""


class Journal:
    """One instance can serve many threads."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._place = self.path.absolute()
        self._lock = threading.Lock()
        self._last: tuple[int, bytes] | None = None
        """Where this writer's last line starts, and with what."""
        try:
            with _appending(self._place):
                pass
        except OSError as error:
            raise InputError(f"{path}: cannot write the log: {error.strerror}") from None
        self._packer = Packer()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy in another process opens the log for itself."""
        return Journal, (self._place,)

    def write(self, record: Mapping[str, Any], decision: Decision, **context: Any) -> None:
        """`record` holds `messages`, and perhaps `tools` and `system`. `context` is logged as it is, unmasked.

        Blocks, and raises `OSError` where the line could not be written.
        """
        masked, verdict = mask(record, decision.to_dict())
        packed = self._packer.pack(masked)
        with self._lock, _appending(self._place) as file:
            size = file.seek(0, os.SEEK_END) if file.readable() else 0
            # A kill or a full disk may have left half a line, which must not spoil this one.
            mending = b"\n" if size and _read(file, size - 1, 1) != b"\n" else b""
            start = size + len(mending)
            if not self._continues(file, start):
                self._packer.forget()
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            head = {"version": FORMAT_VERSION, "id": secrets.token_hex(8), "time": time}
            body = {"decision": verdict, "section": start // SECTION_BYTES, **self._packer.fields(packed)}
            given = {name: value for name, value in context.items() if name not in (*head, *body, *masked)}
            line = json.dumps(head | given | body, default=str).encode() + b"\n"
            file.write(mending + line)
            file.flush()
            self._last = start, line[:_OPENING_BYTES]
            self._packer.note_written(packed)

    def _continues(self, file: BinaryIO, start: int) -> bool:
        """Whether whoever reads the next line will have read this writer's earlier ones."""
        if self._last is None or not file.readable():
            return False
        offset, opening = self._last
        return offset // SECTION_BYTES == start // SECTION_BYTES and _read(file, offset, len(opening)) == opening


@contextmanager
def _appending(path: Path) -> Iterator[BinaryIO]:
    """Opened anew for each line, so that rotation needs no signal. A pipe or a terminal is only written to."""
    is_a_file = path.is_file() or not path.exists()
    file: Any
    with open(path, "a+b" if is_a_file else "ab", opener=_privately) as file:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if is_a_file and (mode := stat.S_IMODE(os.fstat(file.fileno()).st_mode)) & 0o077:
                os.fchmod(file.fileno(), mode & 0o700)
        yield file


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)
