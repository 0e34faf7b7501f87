"""Keeps two runs from writing to one output."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from askfirst.core.errors import InputError


@contextmanager
def exclusively(output: Path) -> Iterator[None]:
    """The lock is the system's, so a killed run leaves nothing that blocks the next."""
    place = output.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(place.with_name(f".{place.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{output}: another run is writing to it") from None
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows, releasing removes it
            Path(lock.lock_file).unlink()
        lock.release()
