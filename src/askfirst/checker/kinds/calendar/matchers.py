"""Dates and times of day."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import islice, pairwise

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.lang.text import Span, stem
from askfirst.checker.parsing.mentions.days import DAYS_IN, Day
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.mentions.times import MINUTES_PER_DAY, TimeOfDay
from askfirst.checker.parsing.passage import Passage
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf

_BIRTH = frozenset(("born", "birth", "birthday"))
_PARTS_OF_DAY = {"morning": (5, 12), "lunch": (11, 14), "afternoon": (12, 18), "evening": (17, 23), "tonight": (17, 24)}


class DateMatcher(Matcher):
    kind = family = "date"
    is_calendar = is_figure = True
    called, asked_by = "day date week", "asks_date"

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
        if _hangs_on_today(mention) and self.transcript.clock.today is None:
            return False
        today = None if mention.year else self.transcript.clock.today
        return any(mention.fits(day, today) for day in self.days)

    def _mentions(self, source: Source) -> list[Day]:
        """In "Friday 3 March" the weekday only confirms the date, and fits no other Friday."""
        dates = source.passage.dates
        folded = source.passage.folded
        return [
            day for n, day in enumerate(dates) if not any(day.confirms(o, folded) for o in dates[max(n - 1, 0) : n + 2])
        ]

    def candidates(self, source: Source) -> Iterator[Span]:
        passage = source.passage
        for day in self._mentions(source):
            is_one_day = not day.is_period or day.day or day.weekday is not None or (day.shift is not None and day.edge)
            is_now = passage.cue("now").fullmatch(passage.folded, day.start, day.end)
            if is_one_day and not is_now and not _is_an_adjective(day, passage):
                yield day

    def suits(self, candidate: Citation) -> bool:
        passage = candidate.source.passage
        is_a_birth = self.leaf.mentions("birth|dob|born")
        return not is_a_birth or bool(_BIRTH & passage.stems_in(passage.clause(candidate.span)))

    def derive(self) -> list[Citation] | None:
        """So many days from another date, or today where the user gave only a time."""
        today, users = self.transcript.clock.today, self.transcript.users[-8:]
        if stepped := self._weekday_beside_date(users):
            return stepped
        for gap, length in self._lengths(users):
            for source in reversed(self.transcript.sources[-30:]):
                for mention in source.passage.dates[-200:] if source.role != "system" else ():
                    is_anchor = not mention.is_vague and not (mention.needs_clock and today is None)
                    if is_anchor and not length.overlaps(Citation(source, mention)) and self._lies_from(mention, gap):
                        return [Citation(source, mention), length]
            if today and any(abs((day - today).days) == gap for day in self.days) and not self._has_dates():
                return [length]
        if self.has_time and not self._has_dates() and (today is None or 0 <= (self.days[0] - today).days <= 1):
            return [Citation(user, time) for user in users for time in user.passage.times][-1:] or self._offsets(users)
        return None

    def _weekday_beside_date(self, users: list[Source]) -> list[Citation] | None:
        """ "The Friday after 20 April"."""
        for user in reversed(users):
            for weekday, anchor in pairwise(user.passage.dates[-200:]):
                is_joined = user.passage.folded[weekday.end : anchor.start].split()[:1] in (["after"], ["before"])
                is_that_weekday = any(day.weekday() == weekday.weekday for day in self.days)
                if is_joined and is_that_weekday and any(self._lies_from(anchor, gap) for gap in range(1, 8)):
                    return [Citation(user, Span(weekday.start, anchor.end))]
        return None

    def unanchored(self) -> Citation | None:
        users = self.transcript.users[-8:] if self.transcript.clock.today is None else []
        relative = (Citation(user, day) for user in users for day in user.passage.dates if _hangs_on_today(day))
        return next(
            (c for c in relative if isinstance(c.span, Day) and any(c.span.fits(d, None) for d in self.days)), None
        )

    def conflict(self, mention: Citation) -> Citation | None:
        said, passage = mention.span, mention.source.passage
        if not isinstance(said, Day) or not said.day or said.year or not self.transcript.clock.today:
            return None
        weekdays = (each for each in passage.dates if each.confirms(said, passage.folded))
        return next(
            (Citation(mention.source, w) for w in weekdays if all(d.weekday() != w.weekday for d in self.days)), None
        )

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
        is_start = self.leaf.is_named("start|from|check ?in|pickup|begin")
        for user in reversed(users):
            for cue, days in (("day_step", 1), ("week_step", 7)):
                for found in islice(user.passage.cue(cue).finditer(user.passage.folded), 20):
                    span = Span(*found.span())
                    if not any(day.overlaps(span) and day.shift in (2, -2) for day in user.passage.dates):
                        yield days, Citation(user, span)
            for quantity in user.passage.quantities[:20]:
                days = _whole_days(quantity)
                is_offset = Citation(user, quantity).precedes("offset_after")
                if days and (is_offset or not is_start) and not user.passage.date_cover.overlaps(quantity):
                    # A stay of three days ends two days after it starts, or three.
                    gaps = (days,) if is_offset else (days, days - 1)
                    yield from ((gap, Citation(user, quantity)) for gap in gaps if gap)

    def is_readable(self) -> bool:
        """The day of a feast is not known here, and some languages are read only in part."""
        if any(user.passage.has("feast") for user in self.transcript.request):
            return self._has_dates() and not self.transcript.is_foreign
        mentions = [day for user in self.transcript.users[-8:] for day in user.passage.dates]
        return not self.transcript.is_unread or any(
            day.day or (day.unit == "day" and day.shift is not None) for day in mentions
        )


class TimeMatcher(Matcher):
    kind = family = "time"
    is_calendar = is_figure = True
    called, asked_by = "time hour slot", "asks_time"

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

    def is_guess(self, mention: Citation) -> bool:
        """The 6 of "a table for 6" is likelier the party."""
        return (
            isinstance(mention.span, TimeOfDay)
            and not mention.span.is_certain
            and not mention.follows("located_before")
        )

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
                if now in starts or (
                    now is None
                    and (
                        re.search(r"\b(?:in|last|past|en|dentro de) $", citation.before)
                        or (user.passage.is_foreign and citation.precedes("offset_after"))
                    )
                ):
                    return [citation]
            if (found := user.passage.cue("now").search(user.passage.folded)) and (
                now is None or any(0 <= m - now <= 15 for m in self.minutes)
            ):
                return [Citation(user, Span(*found.span()))]
        if not self.leaf.is_required or self.leaf.is_named("after|before|earliest|latest|from|until|min|max"):
            for word, (first, last) in _PARTS_OF_DAY.items():
                if any(first * 60 <= minute <= last * 60 for minute in self.minutes):
                    if found_part := [
                        Citation(u, span) for u in users for span in u.passage.spans_by_stem.get(stem(word), ())
                    ]:
                        return found_part[-1:]
        return None

    @staticmethod
    def _lengths(user: Source) -> Iterator[tuple[int, Citation]]:
        for quantity in user.passage.quantities[:20]:
            if quantity.unit in ("hour", "minute"):
                minutes = quantity.readings[0] * (60 if quantity.unit == "hour" else 1)
                yield round(minutes), Citation(user, quantity)

    def is_readable(self) -> bool:
        return not self.transcript.is_unread or any(any(self.candidates(user)) for user in self.transcript.request)


def _hangs_on_today(day: Day) -> bool:
    return day.needs_clock or (day.weekday is not None and day.day is None and day.month is None)


def _is_an_adjective(day: Day, passage: Passage) -> bool:
    """The "second" of "the second floor"."""
    ordinals = (q for q in passage.quantities[:40] if q.is_ordinal and q.noun and passage.quote(q).isalpha())
    return not day.month and any((q.start, q.end) == (day.start, day.end) for q in ordinals)


def _whole_days(length: Quantity) -> int:
    count = round(length.readings[0])
    return count // 24 if length.unit == "hour" else count * DAYS_IN.get(length.unit or "", 0)
