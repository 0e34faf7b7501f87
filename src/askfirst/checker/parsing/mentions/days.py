"""A spoken date as a constraint: "the 23rd" fits many days, and "tomorrow" needs a clock."""

import calendar
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from askfirst.checker.lang.text import Span

DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_JOINTS = ("", "the", "den", "der", "dem", "dia")
_SEARCHED_DAYS = 1200
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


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
    nth: int | None = None
    """Which of the month's such weekdays it is; -1 for the last."""

    @property
    def needs_clock(self) -> bool:
        return self.shift is not None and self.day is None

    @property
    def is_vague(self) -> bool:
        return self.is_period and self.day is None and self.weekday is None and self.edge is None

    def confirms(self, other: "Day", folded: str) -> bool:
        """Whether this is the weekday of "Friday the 3rd", or of "3월 12일 (금요일)"."""
        if self.weekday is None or other.day is None:
            return False
        if other.start >= self.end:
            return other.start - self.end < 8 and folded[self.end : other.start].strip(" ,(") in _JOINTS
        return 0 <= self.start - other.end < 3 and not folded[other.end : self.start].strip(" (")

    def fits(self, value: date, today: date | None) -> bool:
        fixed = (
            (self.year, value.year),
            (self.month, value.month),
            (self.day, value.day),
            (self.weekday, value.weekday()),
        )
        if any(said not in (None, actual) for said, actual in fixed) or not self._is_at_edge(value):
            return False
        if self.nth is not None and not _is_nth(value, self.nth):
            return False
        if today is None:
            return True
        if self.shift is not None:
            return self._is_shifted(value, today, self.shift)
        if self.weekday is not None and self.nth is None:
            return -7 <= (value - today).days <= 7
        return self.year is not None or abs((value - today).days) <= (366 if self.month else 92)

    def soonest(self, since: date, today: date | None = None) -> date | None:
        """The first day that fits, within three years."""
        start = since.toordinal()
        days = map(date.fromordinal, range(start, min(start + _SEARCHED_DAYS, date.max.toordinal())))
        return next((day for day in days if self.fits(day, today or since)), None)

    def _is_at_edge(self, value: date) -> bool:
        if self.edge is None or self.unit not in _MONTHS_IN:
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
        if self.unit == "week after":
            return 7 * shift <= days <= 7 * shift + 7
        if self.unit == "business day":
            between = ((today.weekday() + n) % 7 for n in range(1, min(days, 400) + 1))
            return value.weekday() < 5 and sum(weekday < 5 for weekday in between) == shift
        if self.is_period:
            return (_monday(value) - _monday(today)).days == 7 * shift
        return days == shift * DAYS_IN[self.unit]


def whole_dates(mentions: Iterable[Day]) -> Iterator[date]:
    """Of the mentions, those that name one real day in full."""
    for mention in mentions:
        if mention.year and mention.month and mention.day:
            with suppress(ValueError):
                yield date(mention.year, mention.month, mention.day)


def _is_nth(day: date, nth: int) -> bool:
    return day.day + 7 > _length(day) if nth < 0 else (day.day + 6) // 7 == nth


def _monday(day: date) -> date:
    return date.fromordinal(max(day.toordinal() - day.weekday(), 1))


def _length(month: date) -> int:
    return calendar.monthrange(month.year, month.month)[1]
