"""Reads dates, spelled or relative.

dateparser lends the vocabulary of other languages. Its own search takes tens of milliseconds a sentence.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from askfirst.checker.lang import ENGLISH, GLOSSED, LANGUAGES, Language, any_of, by_spelling, parts_of
from askfirst.checker.lang.text import fold
from askfirst.checker.parsing.mentions.days import DAYS_IN, Day
from askfirst.checker.parsing.mentions.numerals import value_of
from askfirst.core import caches

_LANGUAGES = ("es", "de", "fr", "pt", "it", "nl", "id", "ru", "ja")
"""Those whose month and day names are tried where the language is not known."""
_MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_RELATIVE_DAYS = {
    **dict.fromkeys(("today", "tonight", "now", "this morning", "this afternoon", "this evening"), 0),
    "tomorrow": 1,
    "tmrw": 1,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "day before yesterday": -2,
}
_HOLIDAYS = {
    "new year's day": (1, 1),
    "valentine's day": (2, 14),
    "halloween": (10, 31),
    "christmas eve": (12, 24),
    "christmas day": (12, 25),
    "boxing day": (12, 26),
    "new year's eve": (12, 31),
}
_DIRECTIONS = {"next": 1, "coming": 1, "following": 1, "last": -1, "previous": -1, "past": -1, "after_next": 2}
_DAY = r"0*(?P<day>3[01]|[12]\d|[1-9])(?:st|nd|rd|th|er|\.(?= ))?"
_YEAR = r"(?:,? (?:of |del? )?(?P<year>(?:19|20)\d\d)\b)?"


_IN_FIGURES = (
    r"(?<!\d)(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
    r"(?<![\d.])(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)(?![\d]|\.\d)",
)
_UNTIL = r"(?: ?(?:-|to|and|through|until|or) ?(?:the )?0*(?P<until>3[01]|[12]\d|[1-9])(?:st|nd|rd|th)?)?"
_WITH_A_MONTH = (
    r"(?<![\w:]){day}" + _UNTIL + r"[ -]?(?:day )?(?:of |de )?{month}(?! \d\d?(?:st|nd|rd|th)){year}",
    r"{month}\.? ?(?:the )?{day}" + _UNTIL + r"(?![\d:]| ?[ap]\.?m\b){year}",
    r"(?<![\d./])(?P<first>\d\d?)/(?P<second>\d\d?)(?![\d/])",
)
_ABROAD = (
    r"(?:(?P<year>\d{4}) ?年 ?)?(?<!\d)(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]",
    r"(?<![\d./])(?P<first>\d\d?)(?P<mark>\.)(?P<second>\d\d?)\.(?!\d)",
)
_COUNT = r"(?P<count>\d{1,14}|an?|a couple of)[ -](?P<unit>business day|working day|day|week|fortnight|month|year)s?"
_EDGE = r"(?:(?P<edge>end|start|beginning|last day|0*1th day) of (?:the )?)?"
# Longest readings first: a later pattern may not reuse their characters.
_ENGLISH = (
    r"\b(?:0*(?P<nth>[1-5])(?:st|nd|rd|th)|(?P<final>last|final)) {weekday} (?:of|in) (?:the )?"
    r"(?:{month}{year}|(?:{direction} )?month)",
    rf"(?<![a-z])(?P<holiday>{any_of(_HOLIDAYS)})(?![a-z]){{year}}",
    *_WITH_A_MONTH,
    r"\b(?=\d+(?:st|nd|rd|th| of)){day} (?:of )?(?:the )?{direction}? ?(?P<unit>month)",
    r"\b(?P<week_after>a week (?:on|from)) {weekday}",
    r"{weekday} (?P<week_after>week)\b",
    rf"\b{_COUNT} (?:from|after) (?P<base>today|now|tomorrow)|\b(?P<anchor>today|tomorrow) week\b",
    rf"\b(?:(?P<way>in|within|next|last|past) (?:the )?)?{_COUNT}\b(?P<back> ago| back)?",
    r"{weekday},? (?:of )?{direction} (?P<unit>week)",
    r"\b{direction} (?P<unit>week),? (?:on )?{weekday}",
    r"(?:\b{direction} )?{weekday}(?P<again> after next)?",
    "{relative}",
    rf"\b{_EDGE}(?:{{direction}} (?:calendar |full )?)?(?P<unit>weekend|week|month|quarter|year)\b"
    r"(?P<again> after next)?",
    rf"\b{_EDGE}{{month}}{{year}}",
    r"\b(?:q(?P<quarter>[1-4])(?: (?:of )?(?P<year>20\d\d))?|(?P<whole_year>(?:19|20)\d\d))\b",
    r"\b(?=\d+(?:st|nd|rd|th)\b){day}\b(?!-hand| (?:0*1\b|hand\b|option|floor|street|avenue|ave\b|st\b|class|row))",
)
_LAST_RESORTS = ("{weekday}", "{relative}", "{month}{year}", r"(?<!\d)(?P<whole_year>(?:19|20)\d\d)(?!\d)")
_PLACEHOLDER = re.compile(r"\{([a-z]+)\}")


def read_dates(digitized: str, language: Language) -> list[Day]:
    grammar, days = _grammar(language), []
    taken = bytearray(len(digitized))
    for pattern in grammar.patterns_for(digitized):
        for found in pattern.finditer(digitized):
            is_free = not any(taken[found.start() : found.end()])
            if is_free and ((read := list(grammar.days(found))) or found.lastgroup == "skip"):
                taken[found.start() : found.end()] = b"\1" * len(found[0])
                days += read
    return sorted(days, key=lambda day: day.start)


class _Grammar:
    """Patterns whose named groups are put into English, so that all languages share what follows."""

    def __init__(self, language: Language) -> None:
        own = language.data.get("dates", {})
        self.is_day_first: bool | None = own.get("day_first")
        self.months, self.weekdays, self.relative = _names(language)
        self.english = {part: by_spelling(own.get(part, {})) for part in ("direction", "unit", "edge", "count")}
        self.english["way"] = self.english["direction"]
        vocabulary = {"month": self.months, "weekday": self.weekdays, "relative": self.relative}
        pieces = {
            "day": own.get("day", _DAY),
            "year": _YEAR,
            "months": any_of(self.months),
            "count": rf"(?P<count>\d{{1,14}}|{any_of(self.english['count'])})",
            **{part: rf"(?P<{part}>{any_of(self.english[part])})" for part in ("unit", "edge")},
            "direction": rf"(?P<direction>{any_of(self.english['direction'] or ('this', *_DIRECTIONS))})",
            **{part: rf"(?<![a-z])(?P<{part}>{any_of(names)})(?![a-z])" for part, names in vocabulary.items()},
        }
        templates = (
            (*_IN_FIGURES, *own["patterns"], *_WITH_A_MONTH, *_ABROAD, *_LAST_RESORTS)
            if own
            else (*_IN_FIGURES, *(() if language is ENGLISH else _ABROAD), *_ENGLISH)
        )
        self.patterns = [
            (
                {part for part in ("month", "weekday") if f"{{{part}}}" in template.replace("(?:{month}", "")},
                re.compile(_PLACEHOLDER.sub(lambda found: pieces[found[1]], template)),
            )
            for template in templates
        ]
        self.openings = {part: {name[:3] for name in vocabulary[part]} for part in ("month", "weekday")}

    def patterns_for(self, text: str) -> Iterator[re.Pattern[str]]:
        """Leaves out those that need a month or a weekday where the text has none, since each is slow."""
        absent = {part for part, openings in self.openings.items() if not any(map(text.__contains__, openings))}
        return (pattern for needs, pattern in self.patterns if absent.isdisjoint(needs))

    def _in_english(self, found: re.Match[str]) -> dict[str, str]:
        parts = {name: self.english.get(name, {}).get(text, text) for name, text in parts_of(found).items()}
        for name in parts.keys() & {"day", "until", "count", "month"}:
            if not parts[name].isascii() and parts[name] not in self.months:
                parts[name] = f"{value_of(self.english['count'].get(parts[name], parts[name])):.0f}"
        if parts.get("unit") == "":
            parts["unit"] = "week" if "weekday" in parts else "day"
        if parts.get("direction") == "after_next" and "weekday" in parts:
            parts["again"] = ""
        return parts

    def days(self, found: re.Match[str]) -> Iterator[Day]:
        parts = self._in_english(found)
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
            is_day_first = self.is_day_first if self.is_day_first is not None else parts.get("mark") == "." or None
            usual = (second, first) if is_day_first else (first, second)
            orders = {usual} if is_day_first is not None and usual[0] <= 12 else {(first, second), (second, first)}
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
        elif day.year or day.edge or len(name := parts["month"]) > 3 or name.isdigit() or name == "mai":
            month = replace(
                day, month=self.months.get(parts["month"]) or int(parts["month"]), unit="month", is_period=True
            )
            yield from (replace(month, edge=edge) for edge in ((day.edge,) if day.edge else ("start", "end")))

    def _relative_days(self, day: Day, parts: dict[str, str]) -> Iterator[Day]:
        shift = 2 if "again" in parts else _DIRECTIONS.get(parts.get("direction", ""), 0)
        unit = parts.get("unit", "").replace("working", "business")
        if "relative" in parts:
            yield replace(day, shift=self.relative[parts["relative"]])
        elif "anchor" in parts:
            yield replace(day, shift=7 + _RELATIVE_DAYS[parts["anchor"]])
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


@caches.table(LANGUAGES)
def _grammar(language: Language) -> _Grammar:
    return _Grammar(language)


def _names(language: Language) -> tuple[dict[str, int], dict[str, int], dict[str, int]]:
    """Of months, of weekdays, and of days near today."""
    months = {name: n for n, name in enumerate(_MONTHS, start=1)}
    weekdays, relative = {name: n for n, name in enumerate(WEEKDAYS)}, dict(_RELATIVE_DAYS)
    if language not in GLOSSED:
        months |= {name[:3]: n for name, n in months.items()} | {"sept": 9}
        weekdays |= {"mon": 0, "tue": 1, "tues": 1, "wed": 2, "thu": 3, "thurs": 3, "fri": 4, "sat": 5}
    for code in () if language is ENGLISH else (language.code,) if language in GLOSSED else _LANGUAGES:
        info = import_module(f"dateparser.data.date_translation_data.{code}").info
        for table, names, first in ((months, _MONTHS, 1), (weekdays, WEEKDAYS, 0)):
            for number, name in enumerate(names, start=first):
                for word in map(fold, info[name]):
                    if (len(word) > (3 if word.isascii() else 1) or word == "mai") and not word[0].isdigit():
                        table.setdefault(word, number)
        for meaning, spellings in info["relative-type"].items():
            if found := re.fullmatch(r"in (\d) day|(\d) day ago", meaning):
                relative |= dict.fromkeys(map(fold, spellings), int(found[1] or f"-{found[2]}"))
    for table, part in ((weekdays, "weekday"), (relative, "relative")):
        own = by_spelling(language.data.get("dates", {}).get(part, {}))
        table |= {word: int(number) for word, number in own.items()}
    return months, weekdays, relative
