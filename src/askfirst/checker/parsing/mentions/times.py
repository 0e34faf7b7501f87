"""Times of day: 19:30, 7.30pm, half past seven in the evening, noon, 15 Uhr, 오후 3시."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from askfirst.checker.lang import ENGLISH, Language, parts_of
from askfirst.checker.lang.text import Span
from askfirst.checker.parsing.mentions.numerals import value_of

MINUTES_PER_DAY = 24 * 60

_HOUR = r"0*(?P<hour>2[0-4]|1\d|\d)"
_MERIDIEM = r"[ap]\.?m\b"
_DAY_PART = r"(?:morning|afternoon|evening|night|tonight)\b"
_NOT_A_TIME = r"(?![\d%]|[.,:/-]\d|\s?(?:st|nd|rd|th|k)\b)"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\w.:])(?P<part>half|quarter|0*[1-5]?\d)(?: minutes?)? "
        rf"(?:(?P<back>to|till|before)|past|after) {_HOUR}\b",
        rf"\b(?P<part>half) {_HOUR}\b",
        rf"(?<![\d:.+]){_HOUR}[:h](?P<minute>[0-5]\d)(?::\d\d)?(?!\d)",
        rf"(?<![\d:.]){_HOUR}(?:[. -](?:oh? )?0*(?P<minute>[0-5]\d))?(?= ?(?:{_MERIDIEM}|o.? ?clock|uhr|(?:in the|at"
        rf"|this) {_DAY_PART}|tonight))",
        rf"\b{_HOUR}(?P<minute>[0-5]\d)(?= ?(?:{_MERIDIEM}|hours|hrs))",
        r"(?:(?<=\buntil )|(?<=\bat ))(?P<hour>1[0-8]|2[1-3])(?P<minute>00|30)\b(?! ?[a-z]{2})",
        r"(?<=\bat )0(?P<hour>[1-9])(?P<minute>[0-5]\d)\b",
        rf"(?<![\d:.]){_HOUR} ?時(?!間) ?(?:(?P<minute>[0-5]?\d) ?分?|(?P<part>半))?",
        rf"\b{_DAY_PART},? (?:at |around )?{_HOUR}(?:[. ]0*(?P<minute>[0-5]\d))?{_NOT_A_TIME}",
    )
]
_BARE_HOUR = re.compile(
    r"(?:\b(?:at|by|around|until|till|from|to|between|and|before|after|las?|um|von|bis|ab|zwischen"
    r"|as|alle|time|for|it|that) |-|^)"
    rf"{_HOUR}(?:[. ](?:oh? )?0*(?P<minute>[0-5]\d)(?! ?(?:k?g|ml|mg)\b))?(?:{_NOT_A_TIME}|(?=-\d\d? ?{_MERIDIEM}))"
)
_NAMED = re.compile(
    r"\b(?:(?P<part>half|quarter|0+[12]?[05]|[1-5]?\d(?= (?!to)| minutes))"
    r"(?: minutes?)? (?:(?P<back>to|before)|past|after) )?"
    r"(?:(?P<noon>noon|midday|mediodia|mittag)|midnight|medianoche|mitternacht)\b"
)
_SUFFIX = re.compile(rf" ?(?:o.? ?clock ?|uhr)?({_MERIDIEM})?")
_PARTS_OF_AN_HOUR = {
    **dict.fromkeys(("half", "media", "halb", "반", "半"), 30),
    **dict.fromkeys(("quarter", "cuarto", "4th", "viertel", "一刻"), 15),
    "三刻": 45,
}
_DIGIT = re.compile(r"\d|[^\x00-\x7f]")


@dataclass(frozen=True, slots=True)
class TimeOfDay(Span):
    readings: tuple[int, ...]
    """Minutes after midnight; two where the half of the day is not said."""
    is_certain: bool = True
    """False for "at 7", which may not be a time at all."""


def read_times(digitized: str, language: Language) -> list[TimeOfDay]:
    times, taken = [], bytearray(len(digitized))
    for time in (*_named_times(digitized), *_clock_times(digitized, language)):
        if not any(taken[time.start : time.end]):
            taken[time.start : time.end] = b"\1" * (time.end - time.start)
            times.append(time)
    return sorted(times, key=lambda time: time.start)


def _named_times(text: str) -> Iterator[TimeOfDay]:
    for found in _NAMED.finditer(text):
        minutes = _minutes(found["part"] or "0") * (-1 if found["back"] else 1)
        yield TimeOfDay(*found.span(), (((720 if found["noon"] else 0) + minutes) % MINUTES_PER_DAY,))


def _minutes(part: str) -> int:
    return _PARTS_OF_AN_HOUR.get(part.lstrip("0")) or int(value_of(part[-3:]))


def _hour_start(found: re.Match[str]) -> int:
    """Where the hour begins, with the zeros that pad a number word."""
    return found.start() + len(found.string[found.start() : found.start("hour")].rstrip("0"))


@cache
def _patterns(language: Language) -> list[re.Pattern[str]]:
    own = language.data.get("times", {}).get("patterns", ())
    return [*(re.compile(pattern.replace("{hour}", _HOUR)) for pattern in own), *_PATTERNS, _BARE_HOUR]


def _clock_times(text: str, language: Language) -> Iterator[TimeOfDay]:
    for pattern in _patterns(language) if _DIGIT.search(text) else ():
        for found in pattern.finditer(text):
            parts = parts_of(found)
            suffix = _SUFFIX.match(text, found.end())
            meridiem = (suffix and suffix[1]) or ""
            part = parts.get("part") or parts.get("minute") or "0"
            if parts.get("back") in ("to", "till") and part.isdigit() and not _is_minutes_to(found, text):
                continue  # "9 to 5" is a range
            minutes = _minutes(part)
            hours = _hours(found, meridiem, language)
            readings = tuple(
                (hour * 60 + (-minutes if "back" in parts else minutes)) % MINUTES_PER_DAY for hour in hours
            )
            start = _hour_start(found) if pattern is _BARE_HOUR or re.match("s? |la", found[0]) else found.start()
            end = suffix.end() if suffix and suffix[0].strip() else found.end()
            is_placed = found[0].startswith("at ") and len(hours) == 1 and 0 < int(value_of(found["hour"])) < 12
            yield TimeOfDay(start, end, readings, is_certain=pattern is not _BARE_HOUR or is_placed)


def _is_minutes_to(found: re.Match[str], text: str) -> bool:
    """Only "ten to seven" in words, or with "minutes", and not after "from"."""
    is_spelled = found["part"].startswith("0") and int(found["part"]) % 5 == 0
    return (is_spelled or "minute" in found[0]) and not text.endswith("from ", 0, found.start())


def _hours(found: re.Match[str], meridiem: str, language: Language) -> tuple[int, ...]:
    hour = int(value_of(found["hour"]))
    if hour > 12 or hour == 0:
        return (hour,)
    morning, later = hour % 12, hour % 12 + 12
    if meridiem:
        return (morning,) if meridiem[0] == "a" else (later,)
    before, after = (14 if language is ENGLISH else 34, 26) if language.is_spaced else (4, 0)
    near = found.string[max(found.start() - before, 0) : found.end() + after]
    is_morning, is_later = (bool(language.cues[half].search(near)) for half in ("morning", "later"))
    if is_morning != is_later and hour != 12 and not (re.search("night|nacht|noche|밤|夜", near) and hour < 5):
        return (morning,) if is_morning else (later,)
    return (hour,) if re.match(r"0\d:", found[0]) else (morning, later)
