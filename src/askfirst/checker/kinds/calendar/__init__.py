"""Dates and times. An argument is read as a date, a time or both, in the zone in which the user spoke."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.calendar.matchers import DateMatcher, TimeMatcher
from askfirst.checker.kinds.identifier import is_expected
from askfirst.checker.parsing.clock import zone_in
from askfirst.checker.parsing.mentions.days import whole_dates
from askfirst.checker.parsing.mentions.times import MINUTES_PER_DAY
from askfirst.checker.parsing.passage import read
from askfirst.checker.parsing.transcript import Transcript
from askfirst.checker.schema.leaves import Leaf

_MAY_BE_SPELLED = re.compile(r"(?i)\d\D+\d|\d ?(?:[ap]\.?m|o.?clock|uhr|hours|hrs|in the|[시点時])|(?:past|to|half) \d")
_DAY_BOUNDS = (0, MINUTES_PER_DAY - 1)


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    """Matchers for a value that is wholly a date, a time or both; otherwise none."""
    if not (text := leaf.text):
        return [] if is_expected(leaf) else _left_out(leaf, transcript)
    if moment := _as_moment(leaf, text):
        return _for_moment(moment, len(text) > len("YYYY-MM-DD"), leaf, transcript)
    is_plain_number = re.fullmatch(r"[\d.]+", text) and not leaf.mentions("dates?")
    if len(text) > 40 or not _MAY_BE_SPELLED.search(text) or is_plain_number:
        return []
    return _for_spelled(text, leaf, transcript)


def _left_out(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    if not {"integer", "number"}.isdisjoint(leaf.schema.get("type", ())):
        return []
    if leaf.mentions("dates?|yyyy"):
        return [DateMatcher(leaf, transcript, [])]
    return [TimeMatcher(leaf, transcript, ())] if leaf.mentions("time|hh") else []


def _for_moment(moment: datetime, has_time: bool, leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    local = _as_spoken(moment, leaf, transcript)
    gave_time = any(time.is_certain for user in transcript.request for time in user.passage.times)
    # The start or the end of a day stands for the date alone.
    is_whole_day = _minute_of(moment) in _DAY_BOUNDS or (_minute_of(local[0]) in _DAY_BOUNDS and not gave_time)
    if not has_time or is_whole_day:
        return [DateMatcher(leaf, transcript, [each.date() for each in (moment, *local)], has_time)]
    return [
        DateMatcher(leaf, transcript, [each.date() for each in local], has_time),
        TimeMatcher(leaf, transcript, tuple(map(_minute_of, local))),
    ]


def _minute_of(moment: datetime) -> int:
    return moment.hour * 60 + moment.minute


def _for_spelled(text: str, leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    passage = read(text)
    days = list(whole_dates(passage.dates))
    times = [time for time in passage.times if time.is_certain]
    unread = len(text) - sum(span.end - span.start for span in (*passage.dates[: bool(days)], *times[:1]))
    if unread > (12 if days else 0) or (not days and leaf.mentions("duration|ratio|score")):
        return []
    matchers: list[Matcher] = [DateMatcher(leaf, transcript, days, bool(times))] if days else []
    if times and not (days and times[0].readings[0] in _DAY_BOUNDS):
        # With no am or pm, an argument is on the 24-hour clock.
        minutes = times[0].readings
        matchers.append(TimeMatcher(leaf, transcript, minutes[-1:] if text.startswith("12") else minutes[:1]))
    return matchers


def _as_moment(leaf: Leaf, text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"1\d{9}(?:\d{3})?", text) and leaf.mentions("unix|epoch|timestamp"):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        if re.match(r"[12]\d{3}-\d\d(?:-\d\d|$)", text) or (re.fullmatch(r"[12]\d{7}", text) and leaf.mentions("date")):
            return datetime.fromisoformat(f"{text}-01" if len(text) == 7 else text)
    return None


def _as_spoken(moment: datetime, leaf: Leaf, transcript: Transcript) -> list[datetime]:
    """The moment on each clock by which the user may have meant it."""
    if moment.tzinfo is None and not leaf.mentions("utc"):
        return [moment]
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    named, is_explicit = _zones_named(transcript)
    home = transcript.clock.zone
    converted = [aware.astimezone(zone) for zone in (*named, *([home] if home and not is_explicit else []))]
    return converted if is_explicit or (home and not aware.utcoffset()) else [moment, *converted]


def _zones_named(transcript: Transcript) -> tuple[list[tzinfo], bool]:
    """The zones in the user's words, and whether the words say that a time is in one of them."""
    zones: list[tzinfo] = []
    is_explicit = False
    for user in transcript.users[-6:]:
        passage = user.passage
        if zone := zone_in(passage):
            return [zone], True
        time_ends = {time.end + gap for time in passage.times for gap in range(3)}
        for code in passage.codes("timezone")[:20] if passage.times else ():
            zones += map(ZoneInfo, sorted(code.codes))
            is_after_a_time = code.start in time_ends and passage.text[code.start].isupper()
            is_explicit |= is_after_a_time or passage.has("zone_meant")
    return zones, is_explicit
