"""Streams conversations from logs of any form, in flat memory, going on past bad records."""

import io
import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_HELD_CHARACTERS
from askfirst.formats.forms.gather import gather
from askfirst.formats.forms.steps import Found
from askfirst.formats.messages import read_record
from askfirst.formats.values import UNREADABLE, pieces_of, values_in

_LINES_COUNTED = 4096
"""A call may be given some way after its line, and must not take the name of another from that line."""


@dataclass(frozen=True)
class Entry:
    line: int
    id: str | int | float
    """The record's own id or, failing that, `file:line`, with `#2` and so on for later records on that line."""
    conversation: Conversation
    place: str
    record: dict[str, Any]
    """As `{"messages", "tools"?, "system"?}`, whatever the form of the log."""


def read_log(path: str) -> Iterator[Entry | InputError]:
    """Each conversation in order, or in its place the reason why it could not be read. `-` is stdin."""
    return _entries(read_records(path), _name(path))


def read_bytes(body: bytes, name: str) -> Iterator[Entry | InputError]:
    """As `read_log`, for a log that is in memory."""
    return _entries(_records(pieces_of(io.BufferedReader(io.BytesIO(body))), name), name)


def read_records(path: str, own_keys: Iterable[str] = ()) -> Iterator[Found | InputError]:
    """For a caller that reads further forms, which it knows by `own_keys`."""
    return _records(_pieces(path), _name(path), own_keys)


def _records(pieces: Iterator[str], name: str, own_keys: Iterable[str] = ()) -> Iterator[Found | InputError]:
    # Every log passes here once, a parsed value at a time, before its form is told.
    values = values_in(pieces)
    for found in gather(values, own_keys):
        yield _placed(found.record, name, found.line) if isinstance(found.record, InputError) else found


def _entries(records: Iterator[Found | InputError], name: str) -> Iterator[Entry | InputError]:
    counts: LRUCache[int, int] = LRUCache(_LINES_COUNTED)
    for found in records:
        if isinstance(found, InputError):
            yield found
            continue
        nth = counts[found.line] = counts.get(found.line, 0) + 1
        yield _entry(found, f"{name}:{found.line}" + (f"#{nth}" if nth > 1 else ""))


def _entry(found: Found, place: str) -> Entry | InputError:
    try:
        conversation = found.conversation or read_record(found.record)
    except InputError as error:
        return InputError(f"{place}: {error}")
    given = found.record.get("id")
    is_usable = isinstance(given, str | int) or (isinstance(given, float) and math.isfinite(given))
    return Entry(found.line, given if is_usable else place, conversation, place, found.record)


def read_values(path: str) -> Iterator[tuple[int, Any] | InputError]:
    """Each top-level JSON value, or each item of a top-level array, with its line number."""
    for line, data, _ in values_in(_pieces(path)):
        yield _placed(data, _name(path), line) if isinstance(data, InputError) else (line, data)


def read_strictly(path: Path) -> Iterator[Any]:
    """For data sets, where a bad record is a reason to stop."""
    for item in read_values(str(path)):
        if isinstance(item, InputError):
            raise item
        yield item[1]


def require_holdable(path: Path) -> None:
    """For a file that is to be held whole: goes through it in flat memory first. A pipe can be read only once."""
    size, line = 0, 1
    with suppress(*UNREADABLE):  # the reading proper reports these
        for piece in _pieces(str(path)) if path.is_file() else ():
            if (size := size + len(piece)) > MAX_HELD_CHARACTERS:
                raise InputError(f"{path}:{line}: the file is over the limit of {MAX_HELD_CHARACTERS:,} characters")
            line += piece.endswith("\n")


def _name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def _placed(error: InputError, name: str, line: int) -> InputError:
    return InputError(f"{name}:{line}: {error}" if line else f"{name}: {error}")


def _pieces(path: str) -> Iterator[str]:
    if path != "-":
        with Path(path).open("rb") as file:
            yield from pieces_of(file)
    elif sys.stdin is None:
        raise OSError("it is closed")
    else:
        yield from pieces_of(sys.stdin.buffer)
