"""Lengths of time that are written as text: `PT45M`, `1h30m`, `45 minutes`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import isodate

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.number import implied
from askfirst.checker.lang.text import Span
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.mentions.units import DIMENSION, convert
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf

_COMPACT = re.compile(r"(?:(\d{1,6}) ?d(?:ays?)? ?)?((?:\d{1,6} ?[hms][a-z]* ?){0,3})")
_NAMES = "duration|interval|length|ttl|period|delay|window|for|retention"
_TOLERANCE = 0.02
"""A month has from 28 to 31 days."""


class DurationMatcher(Matcher):
    kind = family = "duration"
    is_figure, called = True, "length duration time"

    def __init__(self, leaf: Leaf, transcript: Transcript, seconds: float) -> None:
        super().__init__(leaf, transcript)
        self.seconds = seconds

    def find(self, source: Source) -> list[Span]:
        if source.role in ("tool", "system") and (literal := source.passage.find(self.text)):
            return literal
        return [length for length in self.candidates(source) if self._is(length)] or source.passage.find(self.text)

    def candidates(self, source: Source) -> Iterator[Quantity]:
        """ "1 hour 30" is one length, and not also an hour."""
        joined = [each.span for each in implied.compounds([source]) if isinstance(each.span, Quantity)]
        single = (each for each in source.passage.quantities if not any(map(each.overlaps, joined)))
        return (each for each in (*joined, *single) if DIMENSION.get(each.unit or "") == "time")

    def derive(self) -> list[Citation] | None:
        request = self.transcript.request
        spans = (*implied.lengths(request, self.transcript.clock.today), *implied.periods(request))
        return [each for each in spans if isinstance(each.span, Quantity) and self._is(each.span)][:1] or None

    def is_readable(self) -> bool:
        return not self.transcript.is_unread or any(any(self.candidates(user)) for user in self.transcript.request)

    def _is(self, length: Quantity) -> bool:
        allowed = _TOLERANCE * self.seconds if length.unit in ("month", "year") else 0.5
        seconds = (each for reading in length.readings for each in convert(reading, length.unit or "percent", "second"))
        return any(abs(each - self.seconds) <= allowed for each in seconds)


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    written = leaf.text
    if leaf.is_named(_NAMES) and not leaf.options and (compact := _COMPACT.fullmatch(written)) and written:
        clock = re.sub(r" ?([HMS])[A-Z]* ?", r"\1", compact[2].upper())
        written = f"P{compact[1] or 0}D{clock and 'T'}{clock}" if "mo" not in written and "ms" not in written else ""
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"PT?\d[\d.YMWDTHS]{1,30}(?<=[A-Z])", written):
            start = datetime(2001, 4, 1)
            return [
                DurationMatcher(leaf, transcript, (start + isodate.parse_duration(written) - start).total_seconds())
            ]
    return []
