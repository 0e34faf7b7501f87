"""Times of day: 19:30, 7.30pm, half past seven in the evening, noon, 15 Uhr, 오후 3시."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from askfirst.grounding.text import Span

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
        r"(?<=\bat )0(?P<hour>[1-9])(?P<minute>[0-5]\d)\b",
        rf"(?<![\d:.]){_HOUR} ?[시点時](?!간) ?(?:(?P<minute>[0-5]?\d) ?[분分]?|(?P<part>[반半]))?",
        rf"\b{_DAY_PART},? (?:at |around )?{_HOUR}(?:[. ]0*(?P<minute>[0-5]\d))?{_NOT_A_TIME}",
    )
]
_BARE_HOUR = re.compile(
    rf"(?:\b(?:at|by|around|until|till|from|to|between|and|before|after|las?|um|as|alle|time|for|it|that) |-|^)"
    rf"{_HOUR}(?:[. ](?:oh? )?0*(?P<minute>[0-5]\d))?(?:{_NOT_A_TIME}|(?=-\d\d? ?{_MERIDIEM}))"
)
_NAMED = re.compile(
    r"\b(?:(?P<part>half|quarter|0+[12]?[05]|[1-5]?\d(?= (?!to)| minutes))"
    r"(?: minutes?)? (?:(?P<back>to|before)|past|after) )?"
    r"(?:(?P<noon>noon|midday|mediodia|mittag)|midnight|medianoche|mitternacht)\b"
)
_SUFFIX = re.compile(rf" ?(?:o.? ?clock ?|uhr)?({_MERIDIEM})?")
_MORNING = re.compile(r"morning|breakfast|morgens|de la manana|du matin|오전|아침|上午|早上|午前")
_LATER = re.compile(r"afternoon|evening|night|dinner|abend|nachmittag|tarde|noche|soir|오후|저녁|下午|晚上|午後")


@dataclass(frozen=True, slots=True)
class TimeOfDay(Span):
    readings: tuple[int, ...]
    """Minutes after midnight; two where the half of the day is not said."""
    is_certain: bool = True
    """False for "at 7", which may not be a time at all."""


def read_times(digitized: str) -> list[TimeOfDay]:
    times, taken = [], bytearray(len(digitized))
    for time in (*_named_times(digitized), *_clock_times(digitized)):
        if not any(taken[time.start : time.end]):
            taken[time.start : time.end] = b"\1" * (time.end - time.start)
            times.append(time)
    return sorted(times, key=lambda time: time.start)


def _named_times(text: str) -> Iterator[TimeOfDay]:
    for found in _NAMED.finditer(text):
        minutes = _minutes(found["part"] or "0") * (-1 if found["back"] else 1)
        yield TimeOfDay(*found.span(), (((720 if found["noon"] else 0) + minutes) % MINUTES_PER_DAY,))


def _minutes(part: str) -> int:
    return int(part[-2:]) if part.isdigit() else 15 if part == "quarter" else 30


def _hour_start(found: re.Match[str]) -> int:
    """Where the hour begins, with the zeros that pad a number word."""
    return found.start() + len(found.string[found.start() : found.start("hour")].rstrip("0"))


def _clock_times(text: str) -> Iterator[TimeOfDay]:
    for pattern in (*_PATTERNS, _BARE_HOUR):
        for found in pattern.finditer(text):
            parts = found.groupdict()
            suffix = _SUFFIX.match(text, found.end())
            meridiem = (suffix and suffix[1]) or ""
            part = parts.get("part") or parts.get("minute") or "0"
            if parts.get("back") == "to" and part.isdigit() and not _is_minutes_to(found, text):
                continue  # "9 to 5" is a range
            minutes = _minutes(part)
            hours = _hours(found, meridiem, text)
            readings = tuple(
                (hour * 60 + (-minutes if parts.get("back") else minutes)) % MINUTES_PER_DAY for hour in hours
            )
            start = _hour_start(found) if pattern is _BARE_HOUR else found.start()
            end = suffix.end() if suffix and suffix[0].strip() else found.end()
            yield TimeOfDay(start, end, readings, is_certain=pattern is not _BARE_HOUR)


def _is_minutes_to(found: re.Match[str], text: str) -> bool:
    """Only "ten to seven" in words, or with "minutes", and not after "from"."""
    is_spelled = found["part"].startswith("0") and int(found["part"]) % 5 == 0
    return (is_spelled or "minute" in found[0]) and not text.endswith("from ", 0, found.start())


def _hours(found: re.Match[str], meridiem: str, text: str) -> tuple[int, ...]:
    hour = int(found["hour"])
    if hour > 12 or hour == 0:
        return (hour,)
    morning, later = hour % 12, hour % 12 + 12
    if meridiem:
        return (morning,) if meridiem[0] == "a" else (later,)
    near = text[max(found.start() - 14, 0) : found.end() + 26]
    is_morning, is_later = bool(_MORNING.search(near)), bool(_LATER.search(near))
    if is_morning != is_later and hour != 12 and not ("night" in near and hour < 5):
        return (morning,) if is_morning else (later,)
    return (hour,) if re.match(r"0\d:", found[0]) else (morning, later)
