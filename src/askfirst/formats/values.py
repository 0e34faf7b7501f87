"""The JSON values in a file, with their lines, in flat memory.

JSON Lines is parsed a line at a time. A long array, or a value written over several lines, goes to a streaming parser.
"""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import ijson

from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING, MAX_RECORD_CHARACTERS, MAX_RECORD_ITEMS, count_items

UNREADABLE = (EOFError, OSError, UnicodeError, zlib.error)
"""What opening, unpacking or decoding a file may raise."""

_CHUNK = 1 << 18
_DEEPEST = 500
"""Python's own walks of the data overflow the stack not far past this."""
_UNDECODED = re.compile("[\udc80-\udcff]")
_BETWEEN = re.compile(r"[\s,\ufeff\x1a]*")
_OPENING = re.compile(r'\{|\[\s*(?:[\[\]{"]|\Z)')
"""A line of plain logging, such as `[INFO] started`, opens no array."""
_ENDLESS_NUMBER = re.compile(r"[\s:,\[-]\d{2000}|^\d{2000}")
"""ijson's C code crashes on an integer that Python refuses to convert."""
_NOT_A_NUMBER = re.compile(r"(?:NaN|-?Infinity)(?=,?\n)")
"""Python writes these, as for a data frame's empty cells. At the end of a line, they cannot be within a string."""
_DECODER = json.JSONDecoder()
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}

TOO_LONG = f"the record is over the limit of {MAX_RECORD_CHARACTERS:,} characters"
_TOO_MANY = f"the record is over the limit of {MAX_RECORD_ITEMS:,} JSON values"
_TOO_DEEP = f"the record nests deeper than {MAX_NESTING} levels"
_TOO_MANY_DIGITS = "a number has too many digits"
_NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"
_CUT_OFF = "not valid JSON: the record is cut off"


class Value(NamedTuple):
    line: int
    """0 for a fault of the file as a whole."""
    data: Any
    """Parsed JSON, or an `InputError` that gives the cause alone."""
    array: int | None = None
    """The line that opens the top-level array of which this is an item."""


def pieces_of(stream: Any) -> Iterator[str]:
    """Lines as they arrive, so that a live pipe is answered at once. A very long one comes in pieces."""
    if stream.peek(2)[:2] == b"\x1f\x8b":
        stream = gzip.GzipFile(fileobj=stream)
    encoding = json.detect_encoding(stream.peek(4)[:4])
    # Bytes that are not UTF-8 are kept as surrogates, so that they spoil only their own line.
    text = io.TextIOWrapper(stream, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    try:
        while piece := text.readline(_CHUNK):
            yield piece
    finally:
        with suppress(ValueError):
            text.detach()  # or it would close standard input


def values_in(pieces: Iterator[str]) -> Iterator[Value]:
    """Each top-level value, or each item of a top-level array."""
    lines, has_lines = _Lines(pieces), False
    try:
        while piece := lines.take():
            start = _skip(piece, 0)
            if piece.startswith("[", start) and not lines.has_ended:
                yield from _streamed(piece[start:], lines, spans_lines=not has_lines)
                continue
            try:
                text = _whole_line(piece, lines)
            except InputError as error:
                yield Value(lines.number, error)  # told first, since the line's end may be far off
                lines.skip_line()
                continue
            try:
                for value in _on_line(text, lines.number):
                    has_lines = True
                    yield value
            except _NotJsonError as error:
                rest = text[error.start :]
                spans_lines = error.is_cut_off and _goes_on_below(rest, lines, has_lines)
                if spans_lines or rest.startswith("["):
                    yield from _streamed(rest + "\n" * spans_lines, lines, spans_lines)
                else:
                    yield Value(lines.number, error)
            except InputError as error:
                yield Value(lines.number, error)
    except UNREADABLE as error:
        cause = "the gzip file is cut off" if isinstance(error, EOFError) else getattr(error, "strerror", None)
        yield Value(lines.number and lines.number + lines.has_ended, InputError(cause or str(error)))


class _Lines:
    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._ahead: str | None = None
        self.number, self.has_ended = 0, True
        """The line of the piece last taken, and whether that piece was its last."""

    def peek(self) -> str:
        if self._ahead is None:
            self._ahead = next(self._pieces, "")
        return self._ahead

    def take(self) -> str:
        piece, self._ahead = self.peek(), None
        self.number += bool(piece) and self.has_ended
        self.has_ended = len(piece) < _CHUNK or piece.endswith("\n")
        return piece

    def skip_line(self) -> None:
        while not self.has_ended:
            self.take()


class _NotJsonError(InputError):
    def __init__(self, text: str, start: int, error: json.JSONDecodeError) -> None:
        self.start, self.is_cut_off = start, error.pos >= len(text.rstrip())
        fault = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
        super().__init__(_CUT_OFF if self.is_cut_off or error.msg.startswith("Unterminated") else fault)


def _skip(text: str, at: int) -> int:
    return gap.end() if (gap := _BETWEEN.match(text, at)) else at


def _whole_line(piece: str, lines: _Lines) -> str:
    pieces, size, items = [piece], len(piece), 0
    while not lines.has_ended:
        items += count_items(piece)
        pieces.append(piece := lines.take())
        if (size := size + len(piece)) > MAX_RECORD_CHARACTERS or items > MAX_RECORD_ITEMS:
            raise InputError(_TOO_MANY if items > MAX_RECORD_ITEMS else TOO_LONG)
    return "".join(pieces).removesuffix("\n")


def _on_line(text: str, line: int) -> Iterator[Value]:
    if not text.isascii() and _UNDECODED.search(text):
        raise InputError(_NOT_UTF8)
    end = 0
    while (start := _skip(text, end)) < len(text):
        if not _OPENING.match(text, start):
            raise InputError("not a JSON object")
        try:
            data, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _NotJsonError(text, start, error) from None
        except RecursionError:
            raise InputError(_TOO_DEEP) from None
        except ValueError:
            raise InputError(_TOO_MANY_DIGITS) from None
        yield from (Value(line, item, line) for item in data) if isinstance(data, list) else [Value(line, data)]


def _goes_on_below(opening: str, lines: _Lines, has_lines: bool) -> bool:
    """Tells the start of a value that is written over several lines from a line of JSON Lines that was cut off."""
    if has_lines and len(opening.strip()) > 1:
        return False
    below = lines.peek()
    return bool(below) and (below[0] != opening[0] or below.rstrip().endswith(","))


def _streamed(piece: str, lines: _Lines, spans_lines: bool) -> Iterator[Value]:
    """Up to the first line's end at which nothing is open. JSON has no safe place to go on from after a fault."""
    document, first = _Document(), lines.number
    try:
        while piece:
            yield from document.feed(piece, lines.number)
            piece = lines.take() if not lines.has_ended or (spans_lines and document.depth) else ""
        if document.depth:
            raise InputError(_CUT_OFF + f"; it opens on line {document.start}" * (document.start < lines.number))
    except InputError as error:
        is_lost = lines.number > first and bool(lines.peek())
        ending = "; the rest of the file was not read" if is_lost else ""
        yield Value(lines.number, InputError(f"{error}{ending}"), document.array)
        lines.skip_line()
        while is_lost and lines.take():
            pass


class _Document:
    """Builds one record at a time from the parser's events."""

    def __init__(self) -> None:
        self._events = ijson.sendable_list()
        self._parser = ijson.basic_parse_coro(self._events, multiple_values=True)
        self._builder: Any = None
        """None while a refused record is passed over."""
        self._size = self._items = self._token_size = 0
        self.depth = self.start = 0
        self.array: int | None = None

    def feed(self, piece: str, line: int) -> Iterator[Value]:
        self._size += len(piece)
        fault = self._parse(piece)
        for event, value in self._events:
            if event == "start_array" and not self.depth:
                self.depth, self.array, self.start = 1, line, line
            elif event == "end_array" and self.depth == 1 and self.array:
                self.depth, self.array = 0, None
            elif found := self._build(event, value, line):
                yield found
        self._token_size = 0 if self._events else self._token_size + len(piece)
        self._events.clear()
        if fault or self._token_size > MAX_RECORD_CHARACTERS:
            raise InputError(fault or TOO_LONG)

    def _parse(self, piece: str) -> str | None:
        if len(piece) > 2000 and _ENDLESS_NUMBER.search(piece):
            return _TOO_MANY_DIGITS
        if "NaN" in piece or "Infinity" in piece:
            piece = _NOT_A_NUMBER.sub("null", piece)
        try:
            self._parser.send(piece.encode())
        except UnicodeEncodeError:
            return _NOT_UTF8
        except UnicodeDecodeError:
            return "a string holds half of a surrogate pair"
        except ArithmeticError:
            return _TOO_MANY_DIGITS
        except ijson.JSONError as error:
            said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            cause = said.splitlines()[0].rpartition("error: ")[2].rstrip(".")
            return f"not valid JSON: {cause}" + " (is a quote missing?)" * ("inside string" in cause)
        return None

    def _build(self, event: str, value: Any, line: int) -> Value | None:
        outside = 1 if self.array else 0
        if self.depth == outside:
            self._builder, self.start, self._size, self._items = ijson.ObjectBuilder(), line, 0, 0
        self.depth += _NESTING.get(event, 0)
        if not (builder := self._builder):
            return None
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        self._items += event not in ("map_key", "end_map", "end_array")
        if self._size > MAX_RECORD_CHARACTERS or self._items > MAX_RECORD_ITEMS or self.depth > _DEEPEST:
            self._builder = None
            cause = _TOO_DEEP if self.depth > _DEEPEST else _TOO_MANY if self._items > MAX_RECORD_ITEMS else TOO_LONG
            return Value(self.start, InputError(cause), self.array)
        if self.depth > outside:
            return None
        start, self.start = self.start, self.array or line
        return Value(start, builder.value, self.array)
