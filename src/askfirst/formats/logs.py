"""Streams conversations from JSON Lines and JSON files, in flat memory, going on past bad records."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING, MAX_RECORD_CHARACTERS
from askfirst.formats.messages import read_record

_CHUNK = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")
_GAP = re.compile(r"[\s,\ufeff\x1a]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Entry:
    line: int
    id: str | int | float
    """The record's own id or, failing that, `file:line`."""
    conversation: Conversation


def read_log(path: str) -> Iterator[Entry | InputError]:
    """Each conversation in order, or in its place the reason why it could not be read. `-` is stdin."""
    name = "<stdin>" if path == "-" else path
    for item in read_values(path):
        if isinstance(item, InputError):
            yield item
            continue
        line, record = item
        try:
            conversation = read_record(record)
        except InputError as error:
            yield InputError(f"{name}:{line}: {error}")
            continue
        given = record.get("id")
        yield Entry(line, given if isinstance(given, str | int) else f"{name}:{line}", conversation)


def read_values(path: str) -> Iterator[tuple[int, Any] | InputError]:
    """Each top-level JSON value, or each item of a top-level array, with its line number."""
    name = "<stdin>" if path == "-" else path
    scanner = None
    try:
        with ExitStack() as stack:
            scanner = _Scanner(_open(path, stack))
            for line, value in scanner.values():
                yield InputError(f"{name}:{line}: {value}") if isinstance(value, InputError) else (line, value)
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        place = f"{name}:{scanner.line}" if scanner else name
        yield InputError(f"{place}: {getattr(error, 'strerror', None) or error}")


def read_strictly(path: Path) -> Iterator[Any]:
    """For data sets, where a bad record is a reason to stop."""
    for item in read_values(str(path)):
        if isinstance(item, InputError):
            raise item
        yield item[1]


def _open(path: str, stack: ExitStack) -> TextIO:
    stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    if stream.peek(2)[:2] == b"\x1f\x8b":
        stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
    # Bytes that do not decode are kept as surrogates, so that they spoil only their own record.
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="surrogateescape")
    stack.callback(text.detach)
    return text


class _Scanner:
    """Holds about one record of text at a time. JSON Lines is just the case of one value to a line."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.buffer = ""
        self.line = 1
        self.column = 0
        self.in_array = False

    def values(self) -> Iterator[tuple[int, Any]]:
        while self._skip_gap():
            if self.buffer[0] == ("]" if self.in_array else "["):
                self.in_array = not self.in_array
                self._advance(1)
                continue
            line = self.line
            try:
                yield line, self._decode()
            except InputError as error:
                one_line_array = self.in_array and "\n" not in self.buffer.rstrip() and line == 1
                yield line, InputError(f"{error}; the rest of this array is lost") if one_line_array else error
                self._skip_record()
        if self.in_array:
            yield self.line, InputError("the file ends inside an array: it may be cut off")

    def _decode(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.buffer)
            except json.JSONDecodeError as error:
                may_be_unfinished = self.buffer.find("\n", error.pos) < 0
                if may_be_unfinished and len(self.buffer) > MAX_RECORD_CHARACTERS:
                    raise InputError(f"the record is over the limit of {MAX_RECORD_CHARACTERS:,} characters") from None
                if may_be_unfinished and self._read(at_least=len(self.buffer)):
                    continue
                raise InputError(self._explain(error)) from None
            except RecursionError:
                raise InputError(f"the record nests deeper than {MAX_NESTING} levels") from None
            except ValueError as error:
                raise InputError(f"not valid JSON: {error}") from None
            if _UNDECODED.search(self.buffer, 0, end):
                raise InputError("not UTF-8 text; save the file as UTF-8")
            self._advance(end)
            return value

    def _explain(self, error: json.JSONDecodeError) -> str:
        if self.buffer[error.pos : error.pos + 1] in ("", "\n") or (error.lineno > 1 and error.colno == 1):
            return "not valid JSON: the record is cut off"
        column = error.colno + (self.column if error.lineno == 1 else 0)
        return (
            f"not valid JSON: {error.msg.removesuffix(' at')} at line {self.line + error.lineno - 1}, column {column}"
        )

    def _read(self, at_least: int = 1) -> bool:
        """Reads by lines, so that a live pipe is answered as soon as a record is whole."""
        wanted = min(at_least, MAX_RECORD_CHARACTERS + 1 - len(self.buffer))
        pieces, size = [], 0
        while size < max(wanted, 1) and (piece := self.stream.readline(_CHUNK)):
            pieces.append(piece)
            size += len(piece)
            if piece.endswith("\n") and size == len(piece) and "\n" not in self.buffer:
                break
        self.buffer += "".join(pieces)
        return bool(pieces)

    def _advance(self, end: int) -> None:
        newlines = self.buffer.count("\n", 0, end)
        self.line += newlines
        self.column = end - self.buffer.rfind("\n", 0, end) - 1 if newlines else self.column + end
        self.buffer = self.buffer[end:]

    def _skip_gap(self) -> bool:
        while self.buffer or self._read():
            if gap := _GAP.match(self.buffer):
                self._advance(gap.end())
            if self.buffer:
                return True
        return False

    def _skip_record(self) -> None:
        """Moves to the next line that is indented no further than the bad record and is not its closing."""
        indent = self.column
        while self._skip_line() and self._skip_gap():
            closers = "}" if self.in_array and self.column < indent else "}]"
            if self.column <= indent and self.buffer[0] not in closers + '"':
                return
        self.in_array = False

    def _skip_line(self) -> bool:
        while (newline := self.buffer.find("\n")) < 0:
            self._advance(len(self.buffer))
            if not self._read():
                return False
        self._advance(newline + 1)
        return True
