"""Reads dates, spelled or relative.

dateparser lends the vocabulary of other languages. Its own search takes tens of milliseconds a sentence.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module

from askfirst.grounding.mentions.days import DAYS_IN, Day
from askfirst.grounding.text import fold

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
_HOLIDAYS = {
    "new year's day": (1, 1),
    "valentine's day": (2, 14),
    "halloween": (10, 31),
    "christmas eve": (12, 24),
    "christmas day": (12, 25),
    "boxing day": (12, 26),
    "new year's eve": (12, 31),
}
_DIRECTIONS = {"next": 1, "coming": 1, "following": 1, "last": -1, "previous": -1, "past": -1}
_DAY = r"0*(?P<day>3[01]|[12]\d|[1-9])(?:st|nd|rd|th|er|\.(?= ))?"
_YEAR = r"(?:,? (?:of |del? )?(?P<year>(?:19|20)\d\d)\b)?"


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
                rf"\b(?:0*(?P<nth>[1-5])(?:st|nd|rd|th)|(?P<final>last|final)) {weekday} (?:of|in) (?:the )?"
                rf"(?:{month}{_YEAR}|(?:{direction} )?month)",
                rf"(?P<holiday>{_any_of(_HOLIDAYS)}){_YEAR}",
                rf"(?<![\w:]){_DAY}{until}[ -]?(?:day )?(?:of |de )?{month}(?! \d\d?(?:st|nd|rd|th)){_YEAR}",
                rf"{month}\.? ?(?:the )?{_DAY}{until}(?![\d:]| ?[ap]\.?m\b){_YEAR}",
                r"(?<![\d./])(?P<first>\d\d?)(?:/|\.(?=\d\d?\.))(?P<second>\d\d?)(?![\d/])",
                rf"\b{_DAY} (?:of )?(?:the )?{direction}? ?(?P<unit>month)",
                rf"\b(?P<week_after>a week (?:on|from)) {weekday}",
                rf"{weekday} (?P<week_after>week)\b",
                rf"\b{count} (?:from|after) (?P<base>today|now|tomorrow)|\b(?P<base2>today|tomorrow) week\b",
                rf"\b(?:(?P<way>in|within|next|last|past) (?:the )?)?{count}\b(?P<back> ago| back)?",
                rf"{weekday},? (?:of )?{direction} (?P<unit>week)",
                rf"\b{direction} (?P<unit>week),? (?:on )?{weekday}",
                rf"(?:\b{direction} )?{weekday}(?P<again> after next)?",
                rf"(?P<relative>{_any_of(relative)})",
                rf"\b{edge}(?:{direction} )?(?P<unit>weekend|week|month|quarter|year)\b(?P<again> after next)?",
                rf"\b{edge}{month}{_YEAR}",
                r"\b(?:q(?P<quarter>[1-4])(?: (?:of )?(?P<year>20\d\d))?|(?P<whole_year>(?:19|20)\d\d))\b",
                rf"\b(?=\d+(?:st|nd|rd|th)\b){_DAY}\b(?! (?:0*1\b|option|floor|street|avenue|ave\b|st\b|class|row))",
            )
        ]

    def days(self, found: re.Match[str]) -> Iterator[Day]:
        parts = {name: text for name, text in found.groupdict().items() if text}
        day = Day(*found.span())
        if "year" in parts:
            day = replace(day, year=_year(parts["year"]))
        if "edge" in parts:
            day = replace(day, edge="end" if parts["edge"] in ("end", "last day") else "start")
        if "holiday" in parts:
            month, number = _HOLIDAYS[parts["holiday"]]
            yield replace(day, month=month, day=number)
        elif parts.keys() & {"nth", "final"}:
            yield self._nth_weekday(day, parts)
        elif parts.keys() & {"first", "month", "day", "quarter", "whole_year"}:
            yield from self._calendar_days(day, parts)
        else:
            yield from self._relative_days(day, parts)

    def _nth_weekday(self, day: Day, parts: dict[str, str]) -> Day:
        day = replace(day, weekday=self.weekdays[parts["weekday"]], nth=int(parts.get("nth", -1)))
        if "month" in parts:
            return replace(day, month=self.months[parts["month"]])
        shift = _DIRECTIONS.get(parts["direction"], 0) if "direction" in parts else None
        return replace(day, shift=shift, unit="month", is_period=True)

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
            if parts.get("base") == "tomorrow" and unit in DAYS_IN:
                yield replace(day, shift=count * DAYS_IN[unit] + 1)
            elif parts.keys() & {"way", "back", "base"}:
                is_past = "back" in parts or parts.get("way") in ("last", "past")
                yield replace(day, shift=-count if is_past else count, unit=unit)
                if parts.get("way") in _DIRECTIONS:
                    yield replace(day, shift=0)  # a range such as "the last 7 days" has today at one end
                    yield replace(day, shift=(1 - count if is_past else count - 1), unit=unit)
        elif "weekday" in parts:
            day = replace(day, weekday=self.weekdays[parts["weekday"]])
            if "week_after" in parts:
                yield replace(day, shift=1, unit="week after")
            elif unit or "again" in parts:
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


def _any_of(names: Iterable[str]) -> str:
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
