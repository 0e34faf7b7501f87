"""Dates, spelled or relative, kept as constraints: "the 23rd" fits many days, and "tomorrow" needs a clock.

dateparser lends the vocabulary of other languages. Its own search takes tens of milliseconds a sentence.
"""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache
from importlib import import_module

from askfirst.grounding.text import Span, fold

_LANGUAGES = ("es", "de", "fr", "pt", "it", "nl", "id", "ru", "ko", "zh", "ja")
_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_RELATIVE_DAYS = {
    **dict.fromkeys(("today", "tonight", "now", "this morning", "this afternoon", "this evening"), 0),
    "tomorrow": 1,
    "tmrw": 1,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "day before yesterday": -2,
}
_MORE_RELATIVE_DAYS = {"pasado manana": 2, "모레": 2, "그저께": -2}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DIRECTIONS = {"next": 1, "coming": 1, "following": 1, "last": -1, "previous": -1, "past": -1}
_DAY = r"0*(?P<day>3[01]|[12]\d|[1-9])(?:st|nd|rd|th|er|\.(?= ))?"
_YEAR = r"(?:,? (?:of |del? )?(?P<year>(?:19|20)\d\d)\b)?"


@dataclass(frozen=True, slots=True)
class Day(Span):
    """What the words fix about a date. Whatever they leave open is None."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    shift: int | None = None
    """Distance from today, in `unit`s."""
    unit: str = "day"
    is_period: bool = False
    """A whole week, month, quarter or year, any day of which fits."""
    edge: str | None = None

    @property
    def needs_clock(self) -> bool:
        return self.shift is not None and self.day is None

    def introduces(self, other: "Day", folded: str) -> bool:
        """Whether this is the weekday of "Friday the 3rd"."""
        is_next = 0 <= other.start - self.end < 8 and folded[self.end : other.start].strip(" ,(") in ("", "the", "den")
        return self.weekday is not None and other.day is not None and is_next

    def fits(self, value: date, today: date | None) -> bool:
        fixed = (
            (self.year, value.year),
            (self.month, value.month),
            (self.day, value.day),
            (self.weekday, value.weekday()),
        )
        if any(said not in (None, actual) for said, actual in fixed) or not self._is_at_edge(value):
            return False
        if today is None:
            return True
        if self.shift is not None:
            return self._is_shifted(value, today, self.shift)
        if self.weekday is not None:
            return -7 <= (value - today).days <= 7
        return self.year is not None or abs((value - today).days) <= (366 if self.month else 92)

    def _is_at_edge(self, value: date) -> bool:
        if self.edge is None or self.unit in _DAYS_IN:
            return True
        last = calendar.monthrange(value.year, value.month)[1]
        months = _MONTHS_IN[self.unit]
        if self.edge == "end":
            return value.month % months == 0 and (value.day == last or (value.weekday() == 4 and last - value.day < 3))
        return value.day == 1 and (value.month - 1) % months == 0

    def _is_shifted(self, value: date, today: date, shift: int) -> bool:
        days = (value - today).days
        if self.unit in _MONTHS_IN:
            size = _MONTHS_IN[self.unit]
            then, now = (day.year * 12 + day.month - 1 for day in (value, today))
            if self.is_period:
                return then // size - now // size == shift
            return (
                then - now == shift * size and value.day == min(today.day, _length(value))
            ) or days == shift * size * 30
        if self.unit == "weekday":
            return 0 < days * shift <= 7 or (_monday(value) - _monday(today)).days == 7 * shift
        if self.unit == "business day":
            between = (today + timedelta(n) for n in range(1, min(days, 400) + 1))
            return value.weekday() < 5 and sum(day.weekday() < 5 for day in between) == shift
        if self.is_period:
            return (_monday(value) - _monday(today)).days == 7 * shift
        return days == shift * _DAYS_IN[self.unit]


def _monday(day: date) -> date:
    return date.fromordinal(max(day.toordinal() - day.weekday(), 1))


def _length(month: date) -> int:
    return calendar.monthrange(month.year, month.month)[1]


def read_dates(digitized: str, foreign: bool) -> list[Day]:
    grammar, days = _grammar(foreign), []
    taken = bytearray(len(digitized))
    for pattern in grammar.patterns:
        for found in pattern.finditer(digitized):
            if not any(taken[found.start() : found.end()]) and (read := list(grammar.days(found))):
                taken[found.start() : found.end()] = b"\1" * len(found[0])
                days += read
    return sorted(days, key=lambda day: day.start)


class _Grammar:
    def __init__(self, months: dict[str, int], weekdays: dict[str, int], relative: dict[str, int]) -> None:
        self.months, self.weekdays, self.relative = months, weekdays, relative
        month, weekday = rf"(?P<month>{_any_of(months)})", rf"(?P<weekday>{_any_of(weekdays)})"
        direction = rf"(?P<direction>this|{'|'.join(_DIRECTIONS)})"
        edge = r"(?:(?P<edge>end|start|beginning|last day|0*1th day) of (?:the )?)?"
        until = r"(?: ?(?:-|to|and|through|until|or) ?(?:the )?0*(?P<until>3[01]|[12]\d|[1-9])(?:st|nd|rd|th)?)?"
        count = (
            r"(?P<count>\d{1,14}|an?|a couple of)[ -](?P<unit>business day|working day|day|week|fortnight|month|year)s?"
        )
        # Longest readings first: a later pattern may not reuse their characters.
        self.patterns = [
            re.compile(pattern)
            for pattern in (
                r"(?<!\d)(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
                r"(?:(?P<year>\d{4}) ?[年년] ?)?(?<!\d)(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일号]",
                r"(?<![\d.])(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)(?![\d]|\.\d)",
                rf"(?<![\w:]){_DAY}{until}[ -]?(?:day )?(?:of |de )?{month}(?! \d\d?(?:st|nd|rd|th)){_YEAR}",
                rf"{month}\.? ?(?:the )?{_DAY}{until}(?![\d:]| ?[ap]\.?m\b){_YEAR}",
                r"(?<![\d./])(?P<first>\d\d?)(?:/|\.(?=\d\d?\.))(?P<second>\d\d?)(?![\d/])",
                rf"\b{_DAY} (?:of )?(?:the )?{direction}? ?(?P<unit>month)",
                rf"\b{count} (?:from|after) (?P<base>today|now|tomorrow)|\b(?P<base2>today|tomorrow) week\b",
                rf"\b(?:(?P<way>in|within|next|last|past) (?:the )?)?{count}\b(?P<back> ago| back)?",
                rf"{weekday},? (?:of )?{direction} (?P<unit>week)",
                rf"\b{direction} (?P<unit>week),? (?:on )?{weekday}",
                rf"(?:\b{direction} )?{weekday}(?P<again> after next)?",
                rf"(?P<relative>{_any_of(relative)})",
                rf"\b{edge}(?:{direction} )?(?P<unit>weekend|week|month|quarter|year)\b(?P<again> after next)?",
                rf"\b{edge}{month}{_YEAR}",
                r"\b(?:q(?P<quarter>[1-4])(?: (?:of )?(?P<year>20\d\d))?|(?P<whole_year>(?:19|20)\d\d))\b",
                rf"\b(?=\d+(?:st|nd|rd|th)\b){_DAY}(?! (?:0*1\b|option|floor|street|avenue|ave\b|st\b|class|row))",
            )
        ]

    def days(self, found: re.Match[str]) -> Iterator[Day]:
        parts = {name: text for name, text in found.groupdict().items() if text}
        day = Day(*found.span())
        if "year" in parts:
            day = replace(day, year=_year(parts["year"]))
        if "edge" in parts:
            day = replace(day, edge="end" if parts["edge"] in ("end", "last day") else "start")
        if parts.keys() & {"first", "month", "day", "quarter", "whole_year"}:
            yield from self._calendar_days(day, parts)
        else:
            yield from self._relative_days(day, parts)

    def _calendar_days(self, day: Day, parts: dict[str, str]) -> Iterator[Day]:
        if "first" in parts:
            first, second = int(parts["first"]), int(parts["second"])
            # Dates written with dots put the day first.
            orders = (
                {(second, first)} if parts.get("mark") == "." and second <= 12 else {(first, second), (second, first)}
            )
            yield from (replace(day, month=m, day=d) for m, d in sorted(orders) if 0 < m <= 12 and 0 < d <= 31)
        elif "quarter" in parts:
            last = int(parts["quarter"]) * 3
            yield replace(day, month=last - 2, edge="start", unit="month", is_period=True)
            yield replace(day, month=last, edge="end", unit="month", is_period=True)
        elif "whole_year" in parts:
            year = replace(day, year=int(parts["whole_year"]), unit="year", is_period=True)
            yield from (replace(year, edge=edge) for edge in ("start", "end"))
        elif "day" in parts:
            if name := parts.get("month"):
                day = replace(day, month=self.months.get(name) or int(name))
            elif "unit" in parts:
                day = replace(day, shift=_DIRECTIONS.get(parts.get("direction", ""), 0), unit="month", is_period=True)
            yield from (replace(day, day=int(parts[key])) for key in ("day", "until") if key in parts)
        elif day.year or day.edge or (len(parts["month"]) > 3):
            month = replace(day, month=self.months[parts["month"]], unit="month", is_period=True)
            yield from (replace(month, edge=edge) for edge in ((day.edge,) if day.edge else ("start", "end")))

    def _relative_days(self, day: Day, parts: dict[str, str]) -> Iterator[Day]:
        shift = 2 if "again" in parts else _DIRECTIONS.get(parts.get("direction", ""), 0)
        unit = parts.get("unit", "").replace("working", "business")
        if "relative" in parts:
            yield replace(day, shift=self.relative[parts["relative"]])
        elif "base2" in parts:
            yield replace(day, shift=7 + _RELATIVE_DAYS[parts["base2"]])
        elif "count" in parts:
            count = int(parts["count"]) if parts["count"].isdigit() else 2 if "couple" in parts["count"] else 1
            if parts.get("base") == "tomorrow" and unit in _DAYS_IN:
                yield replace(day, shift=count * _DAYS_IN[unit] + 1)
            elif parts.keys() & {"way", "back", "base"}:
                is_past = "back" in parts or parts.get("way") in ("last", "past")
                yield replace(day, shift=-count if is_past else count, unit=unit)
                if parts.get("way") in _DIRECTIONS:
                    yield replace(day, shift=0)  # a range such as "the last 7 days" has today at one end
                    yield replace(day, shift=(1 - count if is_past else count - 1), unit=unit)
        elif "weekday" in parts:
            day = replace(day, weekday=self.weekdays[parts["weekday"]])
            if unit or "again" in parts:
                yield replace(day, shift=shift, unit="week", is_period=True)
            else:
                yield replace(day, shift=shift, unit="weekday") if shift else day
        elif unit == "weekend":
            weekend = replace(day, shift=shift, unit="weekday") if shift else day
            yield from (replace(weekend, weekday=weekday) for weekday in (4, 5, 6))
        elif parts.keys() & {"direction", "edge", "again"}:
            yield replace(day, shift=shift, unit=unit, is_period=True)
            if not day.edge:
                yield from (replace(day, shift=n, unit=unit) for n in (shift, 0))


def _year(digits: str) -> int | None:
    year = int(digits)
    if year < 100:
        return year + (2000 if year < 50 else 1900)
    return year - 543 if year > 2400 else year  # the Thai calendar


def _any_of(names: dict[str, int]) -> str:
    spelled = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return rf"(?<![a-z])(?:{spelled})(?![a-z])"


@cache
def _grammar(foreign: bool) -> _Grammar:
    months = {name[:size]: n for n, name in enumerate(_MONTHS, start=1) for size in (3, 9)} | {"sept": 9}
    weekdays = {name: n for n, name in enumerate(_WEEKDAYS)}
    weekdays |= {"mon": 0, "tue": 1, "tues": 1, "wed": 2, "thu": 3, "thurs": 3, "fri": 4, "sat": 5}
    relative = _RELATIVE_DAYS | _MORE_RELATIVE_DAYS
    for language in _LANGUAGES if foreign else ():
        info = import_module(f"dateparser.data.date_translation_data.{language}").info
        for table, names, first in ((months, _MONTHS, 1), (weekdays, _WEEKDAYS, 0)):
            for number, name in enumerate(names, start=first):
                for word in map(fold, info[name]):
                    if len(word) > (3 if word.isascii() else 1) and not word[0].isdigit():
                        table.setdefault(word, number)
        for meaning, spellings in info["relative-type"].items():
            if found := re.fullmatch(r"in (\d) day|(\d) day ago", meaning):
                relative |= dict.fromkeys(map(fold, spellings), int(found[1] or f"-{found[2]}"))
    return _Grammar(months, weekdays, relative)
