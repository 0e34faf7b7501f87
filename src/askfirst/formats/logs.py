"""Streams conversations from JSON Lines and JSON files, in flat memory, going on past bad records."""

import codecs
import gzip
import io
import json
import math
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_HELD_CHARACTERS, MAX_NESTING, MAX_RECORD_CHARACTERS, MAX_RECORD_ITEMS, count_items
from askfirst.formats.messages import is_message, read_record

_CHUNK = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")
_GAP = re.compile(r"[\s,\ufeff\x1a]*")
_ARRAY_OPENING = re.compile(r'\[\s*(?:[\[\]{"]|\Z)')
_RECORD_CLOSING = re.compile(r"[\]} ]*\}")
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class Entry:
    line: int
    id: str | int | float
    """The record's own id or, failing that, `file:line`, with `#2` and so on for later records on that line."""
    conversation: Conversation
    place: str
    record: dict[str, Any]


def read_log(path: str) -> Iterator[Entry | InputError]:
    """Each conversation in order, or in its place the reason why it could not be read. `-` is stdin."""
    return _entries(read_values(path), _name(path))


def read_bytes(body: bytes, name: str) -> Iterator[Entry | InputError]:
    """As `read_log`, for a log that is in memory."""
    return _entries(_values(_decoded(io.BufferedReader(io.BytesIO(body))), name), name)


def _entries(values: Iterator[tuple[int, Any] | InputError], name: str) -> Iterator[Entry | InputError]:
    last_line, nth, was_message, is_empty = 0, 0, False, True
    for item in values:
        is_empty = False
        if isinstance(item, InputError):
            yield item
            continue
        line, record = item
        nth = nth + 1 if line == last_line else 1
        # A bare list of messages is one mistake, however many it holds.
        if not (nth > 1 and was_message and is_message(record)):
            yield _entry(record, line, f"{name}:{line}" + (f"#{nth}" if nth > 1 else ""))
        last_line, was_message = line, is_message(record)
    if is_empty:
        yield InputError(f"{name}: there are no conversations in it")


def read_values(path: str) -> Iterator[tuple[int, Any] | InputError]:
    """Each top-level JSON value, or each item of a top-level array, with its line number."""
    return _values(_pieces(path), _name(path))


def _values(pieces: Iterator[str], name: str) -> Iterator[tuple[int, Any] | InputError]:
    scanner = _Scanner(pieces)
    for line, value in scanner.values():
        yield InputError(f"{name}:{line}: {value}") if isinstance(value, InputError) else (line, value)
    if scanner.failure:
        has_read = scanner.line > 1 or scanner.column > 0
        yield InputError(f"{name}{f':{scanner.line}' if has_read else ''}: {scanner.failure}")


def read_strictly(path: Path) -> Iterator[Any]:
    """For data sets, where a bad record is a reason to stop."""
    for item in read_values(str(path)):
        if isinstance(item, InputError):
            raise item
        yield item[1]


def require_holdable(path: Path) -> None:
    """For a file that is to be held whole: goes through it in flat memory first. A pipe can be read only once."""
    size, line = 0, 1
    with suppress(EOFError, OSError, UnicodeError, zlib.error):  # the reading proper reports these
        for piece in _pieces(str(path)) if path.is_file() else ():
            line += piece.count("\n", 0, MAX_HELD_CHARACTERS - size)
            if (size := size + len(piece)) > MAX_HELD_CHARACTERS:
                raise InputError(f"{path}:{line}: the file is over the limit of {MAX_HELD_CHARACTERS:,} characters")


def _name(path: str) -> str:
    return "<stdin>" if path == "-" else path


def _entry(record: Any, line: int, place: str) -> Entry | InputError:
    try:
        conversation = read_record(record)
    except InputError as error:
        return InputError(f"{place}: {error}")
    given = record.get("id")
    is_usable = isinstance(given, str | int) or (isinstance(given, float) and math.isfinite(given))
    return Entry(line, given if is_usable else place, conversation, place, record)


def _pieces(path: str) -> Iterator[str]:
    if path != "-":
        with Path(path).open("rb") as file:
            yield from _decoded(file)
    elif sys.stdin is None:
        raise OSError("it is closed")
    else:
        yield from _decoded(sys.stdin.buffer)


def _decoded(stream: Any) -> Iterator[str]:
    """Text as it arrives, so that a live pipe is answered at once and a cut-off archive gives all it has."""
    if stream.peek(2)[:2] == b"\x1f\x8b":
        stream = gzip.GzipFile(fileobj=stream)
    encoding = json.detect_encoding(stream.peek(4)[:4])
    # Bytes that are not UTF-8 are kept as surrogates, so that they spoil only their own record.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    while raw := stream.read1(_CHUNK):
        yield decoder.decode(raw)
    yield decoder.decode(b"", final=True)


class _TooLargeError(InputError):
    pass


class _Scanner:
    """Holds about one record of text at a time. JSON Lines is just the case of one value to a line."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self.pieces = pieces
        self.buffer, self.at = "", 0
        self.line, self.column = 1, 0
        self.indent = 0
        """The column at which this line's text starts."""
        self.array_line: int | None = None
        """Where the top-level array opened, while inside one."""
        self.failure: str | None = None
        """Why the input ended early."""

    def values(self) -> Iterator[tuple[int, Any]]:
        while first := self._skip_gap():
            line = self.line
            if self._opens_array() or (first == "]" and self.array_line):
                self.array_line = line if first == "[" else None
                self._advance(self.at + 1)
                continue
            try:
                yield line, self._decode()
            except _TooLargeError as error:  # told first, since its end may be far off
                yield line, error
                if cost := self._skip_record():
                    yield line, InputError(cost.removeprefix("; "))
            except InputError as error:
                yield line, InputError(f"{error}{self._skip_record()}")
        if self.array_line and not self.failure:
            yield self.line, InputError(f"the array that opens on line {self.array_line} is cut off")

    def _opens_array(self) -> bool:
        """Not so for a line of plain logging, such as `[INFO] started`."""
        if self.array_line or self.buffer[self.at] != "[":
            return False
        if self.at + 1 == len(self.buffer):
            self._read()
        return _ARRAY_OPENING.match(self.buffer, self.at) is not None

    def _decode(self) -> Any:
        if not self.array_line and self.buffer[self.at] != "{":
            raise InputError("not a JSON object")
        while True:
            try:
                value, end = _DECODER.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                if self._may_be_unfinished(error):
                    self._require_within_limits()
                    if self._read():
                        continue
                raise InputError(f"not valid JSON: {self._explain(error)}") from None
            except RecursionError:
                raise InputError(f"the record nests deeper than {MAX_NESTING} levels") from None
            except ValueError:
                raise InputError("a number has too many digits") from None
            if _UNDECODED.search(self.buffer, self.at, end):
                value = InputError("not UTF-8 text; save the file as UTF-8")
            self._advance(end)
            return value

    def _may_be_unfinished(self, error: json.JSONDecodeError) -> bool:
        is_at_end = len(self.buffer) - error.pos <= _LONGEST_TOKEN and "\n" not in self.buffer[error.pos :]
        return is_at_end or error.msg.startswith("Unterminated string")

    def _require_within_limits(self) -> None:
        if len(self.buffer) - self.at > MAX_RECORD_CHARACTERS:
            raise _TooLargeError(f"the record is over the limit of {MAX_RECORD_CHARACTERS:,} characters")
        if count_items(self.buffer, self.at) > MAX_RECORD_ITEMS:
            raise _TooLargeError(f"the record is over the limit of {MAX_RECORD_ITEMS:,} JSON values")

    def _explain(self, error: json.JSONDecodeError) -> str:
        newlines = self.buffer.count("\n", self.at, error.pos)
        is_at_end = self.buffer[error.pos : error.pos + 1] in ("", "\n") or error.msg.startswith("Unterminated")
        if is_at_end or (newlines and error.colno == 1 and self.buffer[error.pos] not in "]}"):
            return "the record is cut off"
        column = error.colno if newlines else self.column + error.pos - self.at + 1
        return f"{error.msg.removesuffix(' at')} at line {self.line + newlines}, column {column}"

    def _read(self) -> bool:
        """Doubles what is held, to keep parsing linear, but stops where a line may have completed the record."""
        held = self.buffer[self.at :]
        wanted, is_one_line = min(len(held), MAX_RECORD_CHARACTERS - len(held)), "\n" not in held
        pieces, size = [held], 0
        try:
            for piece in self.pieces:
                pieces.append(piece)
                size += len(piece)
                if size > wanted or piece.endswith("\n") or (is_one_line and "\n" in piece):
                    break
        except EOFError:
            self.failure = "the gzip file is cut off"
        except (OSError, ValueError, zlib.error) as error:
            self.failure = getattr(error, "strerror", None) or str(error)
        if size:
            self.buffer, self.at = "".join(pieces), 0
        return size > 0

    def _advance(self, end: int) -> None:
        if newlines := self.buffer.count("\n", self.at, end):
            self.line += newlines
            self.column, self.indent = end - self.buffer.rfind("\n", self.at, end) - 1, 0
        else:
            self.column += end - self.at
        self.at = end

    def _skip_gap(self) -> str:
        """Moves to the next character that matters and returns it, or nothing at the end."""
        line, is_line_start = self.line, self.column == 0
        while self.at < len(self.buffer) or self._read():
            if gap := _GAP.match(self.buffer, self.at):
                self._advance(gap.end())
            if self.at < len(self.buffer):
                if is_line_start or self.line > line:
                    self.indent = self.column
                return self.buffer[self.at]
        return ""

    def _skip_record(self) -> str:
        """Moves past a bad record, and says what that cost beyond the record's first line."""
        first_line, indent, is_object = self.line, self.indent, self.buffer[self.at] == "{"
        last_line, ending = first_line, self._skip_line()
        # Only a line that ends where a pretty-printer breaks lines can have more of its record below it.
        while is_object and ending in tuple("{[,:") and (first := self._skip_gap()):
            if self.column < indent or (self.column == indent and first not in ']}"'):
                break
            if self.column == indent and (closing := _RECORD_CLOSING.match(self.buffer, self.at)):
                last_line = self.line
                self._advance(closing.end())
                break
            last_line = self.line
            self._skip_line()
        if last_line > first_line:
            return f"; lines {first_line} to {last_line} were skipped"
        if self.array_line and (ending == "]" or (self.array_line == first_line and ending != ",")):
            self.array_line = None
            return "; the rest of this line was skipped"
        return ""

    def _skip_line(self) -> str:
        """Returns the line's last visible character."""
        ending = ""
        while True:
            newline = self.buffer.find("\n", self.at)
            end = len(self.buffer) if newline < 0 else newline + 1
            ending = self.buffer[self.at : end].rstrip()[-1:] or ending
            self._advance(end)
            if newline >= 0 or not self._read():
                return ending
