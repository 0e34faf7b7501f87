"""Dates and times. A timestamp is judged as both, in the zone in which the user spoke."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from itertools import zip_longest
from zoneinfo import ZoneInfo

from askfirst.grounding.clock import zone_in
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.base import Matcher
from askfirst.grounding.mentions.dates import Day
from askfirst.grounding.mentions.times import MINUTES_PER_DAY
from askfirst.grounding.passage import read
from askfirst.grounding.text import Span
from askfirst.grounding.transcript import Citation, Source, Transcript

_STEPS = re.compile(
    r"\b(?:(day|night|week) (?:after|before|later|earlier)|(?:next|following|previous|same) (day|morning|night))\b"
)
_DAY_BOUNDS = (0, MINUTES_PER_DAY - 1)
_NOW = re.compile(r"\b(?:now|asap|immediately|right away|as soon as)\b")
_PARTS_OF_DAY = {"morning": (5, 12), "lunch": (11, 14), "afternoon": (12, 18), "evening": (17, 23), "tonight": (17, 24)}


class DateMatcher(Matcher):
    kind = "date"

    def __init__(self, leaf: Leaf, transcript: Transcript, days: list[date], has_time: bool = False) -> None:
        super().__init__(leaf, transcript)
        self.days, self.has_time = days, has_time

    def find(self, source: Source) -> list[Span]:
        if source.role != "user" and (literal := source.passage.find(self.text)):
            return literal
        if source.role in ("tool", "system"):
            has_year = any(str(day.year) in source.passage.text for day in self.days)
            return (
                [d for d in source.passage.dates if d.day and d.month and self._fits(d)]
                if has_year and self._is_evidence(source)
                else []
            )
        return [day for day in self._mentions(source) if self._fits(day)]

    def _is_evidence(self, source: Source) -> bool:
        return source.role == "tool" or self.transcript.clock.today not in self.days

    def _fits(self, mention: Day) -> bool:
        if mention.needs_clock and self.transcript.clock.today is None:
            return False
        today = None if mention.year else self.transcript.clock.today
        return any(mention.fits(day, today) for day in self.days)

    def _mentions(self, source: Source) -> list[Day]:
        """In "Friday 3 March" the weekday only confirms the date, and fits no other Friday."""
        dates = source.passage.dates
        return [
            day
            for day, after in zip_longest(dates, dates[1:])
            if not (after and day.introduces(after, source.passage.folded))
        ]

    def candidates(self, source: Source) -> Iterator[Span]:
        for day in self._mentions(source):
            is_one_day = not day.is_period or day.day or day.weekday is not None or (day.shift is not None and day.edge)
            if is_one_day and not _NOW.fullmatch(source.passage.folded, day.start, day.end):
                yield day

    def suits(self, candidate: Citation) -> bool:
        return not self.leaf.mentions("birth|dob|born") or "born" in candidate.before or "birth" in candidate.before

    def derive(self) -> list[Citation] | None:
        """So many days from another date, or today where the user gave only a time."""
        today, users = self.transcript.clock.today, self.transcript.users[-8:]
        for gap, length in self._lengths(users):
            for source in reversed(self.transcript.sources[-30:]):
                for mention in source.passage.dates if source.role != "system" else ():
                    is_anchor = not mention.is_period and not (mention.needs_clock and today is None)
                    if is_anchor and not length.overlaps(Citation(source, mention)) and self._lies_from(mention, gap):
                        return [Citation(source, mention), length]
            if today and any(abs((day - today).days) == gap for day in self.days) and not self._has_dates():
                return [length]
        if self.has_time and not self._has_dates() and (today is None or 0 <= (self.days[0] - today).days <= 1):
            return [Citation(user, time) for user in users for time in user.passage.times][-1:] or self._offsets(users)
        return None

    def _has_dates(self) -> bool:
        return any(any(self.candidates(user)) for user in self.transcript.request)

    def _offsets(self, users: list[Source]) -> list[Citation] | None:
        return [Citation(u, q) for u in users for q in u.passage.quantities if q.unit in ("hour", "minute")][
            -1:
        ] or None

    def _lies_from(self, anchor: Day, gap: int) -> bool:
        ordinals = (day.toordinal() + step for day in self.days for step in (-gap, gap))
        return any(anchor.fits(date.fromordinal(n), self.transcript.clock.today) for n in ordinals if 0 < n < 3_000_000)

    def _lengths(self, users: list[Source]) -> Iterator[tuple[int, Citation]]:
        is_start = self.leaf.is_named("start|from|check ?in|pickup|departure|begin")
        for user in reversed(users):
            free = [Span(*found.span()) for found in _STEPS.finditer(user.passage.folded)]
            for span in free:
                if not any(day.overlaps(span) and day.shift in (2, -2) for day in user.passage.dates):
                    yield (7 if "week" in user.passage.quote(span) else 1), Citation(user, span)
            for quantity in user.passage.quantities[:20]:
                days = {"day": 1, "week": 7, "fortnight": 14}.get(quantity.unit or "", 0) * round(quantity.readings[0])
                is_offset = re.match(r" (?:before|after|later|earlier|prior|ahead)", user.passage.after(quantity))
                if days and (is_offset or not is_start) and not any(map(quantity.overlaps, user.passage.dates)):
                    # A stay of three days ends two days after it starts, or three.
                    yield from ((gap, Citation(user, quantity)) for gap in (days, days - 1) if gap)

    def is_readable(self) -> bool:
        """A relative date cannot be checked without a clock, nor a date in a language that is read only in part."""
        mentions = [day for user in self.transcript.users[-8:] for day in user.passage.dates]
        if self.transcript.clock.today is None and any(
            m.needs_clock and m.fits(d, None) for m in mentions for d in self.days
        ):
            return False
        return not self.transcript.is_foreign or any(
            day.day or (day.unit == "day" and day.shift is not None) for day in mentions
        )


class TimeMatcher(Matcher):
    kind = "time"

    def __init__(self, leaf: Leaf, transcript: Transcript, minutes: tuple[int, ...]) -> None:
        super().__init__(leaf, transcript)
        self.minutes = frozenset(minutes)

    def find(self, source: Source) -> list[Span]:
        if source.role != "user" and (literal := source.passage.find(self.text)):
            return literal
        is_spoken = source.role in ("user", "assistant")
        if not is_spoken and not any(f":{m % 60:02}" in source.passage.text or m % 60 == 0 for m in self.minutes):
            return []
        return [
            t for t in source.passage.times if self.minutes.intersection(t.readings) and (is_spoken or t.is_certain)
        ]

    def candidates(self, source: Source) -> Iterator[Span]:
        return (time for time in source.passage.times if time.is_certain)

    def derive(self) -> list[Citation] | None:
        """So long after another time or after now, or an hour within a part of the day where a range is asked for."""
        now, users = self.transcript.clock.minutes, self.transcript.users[-8:]
        anchors = [
            (m, Citation(s, t)) for s in self.transcript.sources[-8:] for t in s.passage.times[:20] for m in t.readings
        ]
        for user in reversed(users):
            for length, citation in self._lengths(user):
                starts = {(minute + step) % MINUTES_PER_DAY for minute in self.minutes for step in (-length, length)}
                if anchor := next((cited for minute, cited in anchors if minute in starts), None):
                    return [anchor, citation]
                if now in starts or (now is None and re.search(r"\b(?:in|last|past) $", citation.before)):
                    return [citation]
            if (found := _NOW.search(user.passage.folded)) and (
                now is None or any(0 <= m - now <= 15 for m in self.minutes)
            ):
                return [Citation(user, Span(*found.span()))]
        if not self.leaf.is_required or self.leaf.is_named("after|before|earliest|latest|from|until|min|max"):
            for word, (first, last) in _PARTS_OF_DAY.items():
                if any(first * 60 <= minute <= last * 60 for minute in self.minutes):
                    if found_part := [Citation(u, span) for u in users for span in u.passage.find(word)]:
                        return found_part[-1:]
        return None

    @staticmethod
    def _lengths(user: Source) -> Iterator[tuple[int, Citation]]:
        for quantity in user.passage.quantities[:20]:
            if quantity.unit in ("hour", "minute"):
                minutes = quantity.readings[0] * (60 if quantity.unit == "hour" else 1)
                yield round(minutes), Citation(user, quantity)

    def is_readable(self) -> bool:
        return not self.transcript.is_foreign or any(any(self.candidates(user)) for user in self.transcript.request)


def calendar_matchers(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    """Matchers for a value that is wholly a date, a time or both; otherwise none."""
    text = str(leaf.value).strip()
    if moment := _as_moment(leaf, text):
        local = _as_spoken(moment, leaf, transcript)
        has_time = len(text) > 10 and all(m.hour * 60 + m.minute not in _DAY_BOUNDS for m in (moment, local[0]))
        dated = DateMatcher(
            leaf, transcript, [m.date() for m in (local if has_time else (moment, *local))], len(text) > 10
        )
        return (
            [dated, TimeMatcher(leaf, transcript, tuple(m.hour * 60 + m.minute for m in local))]
            if has_time
            else [dated]
        )
    if (
        len(text) > 40
        or not re.search(r"\d", text)
        or ((text.isdigit() or re.fullmatch(r"[\d.]+", text)) and not leaf.mentions("dates?"))
    ):
        return []
    passage, days = read(text), []
    for mention in passage.dates:
        if mention.year and mention.month and mention.day:
            with suppress(ValueError):
                days.append(date(mention.year, mention.month, mention.day))
    times = [time for time in passage.times if time.is_certain]
    rest = len(text) - sum(span.end - span.start for span in (*passage.dates[: bool(days)], *times[:1]))
    if rest > (12 if days else 0) or (not days and leaf.mentions("duration|ratio|score")):
        return []
    matchers: list[Matcher] = [DateMatcher(leaf, transcript, days, bool(times))] if days else []
    if times and not (days and times[0].readings[0] in _DAY_BOUNDS):
        minutes = times[0].readings
        matchers.append(
            TimeMatcher(
                leaf, transcript, minutes[:1] if len(minutes) > 1 and not text.startswith("12") else minutes[-1:]
            )
        )
    return matchers


def _as_moment(leaf: Leaf, text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"1\d{9}(?:\d{3})?", text) and leaf.mentions("unix|epoch|timestamp"):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        if re.match(r"[12]\d{3}-\d\d(?:-\d\d|$)", text) or (re.fullmatch(r"\d{8}", text) and leaf.mentions("date")):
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
    is_in_utc = not aware.utcoffset()
    return converted if is_in_utc and (is_explicit or home) else [moment, *converted]


def _zones_named(transcript: Transcript) -> tuple[list[tzinfo], bool]:
    """The zones in the user's words, and whether one of them comes right after a time."""
    zones: list[tzinfo] = []
    is_explicit = False
    for user in transcript.users[-6:]:
        passage = user.passage
        if zone := zone_in(passage):
            return [zone], True
        for code in passage.codes("timezone") if passage.times else ():
            zones += map(ZoneInfo, sorted(code.codes))
            follows_time = any(0 <= code.start - time.end <= 2 for time in passage.times)
            is_explicit |= follows_time and passage.text[code.start].isupper()
    return zones, is_explicit
