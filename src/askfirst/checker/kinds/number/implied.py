"""Numbers that the user's words imply and do not state."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise

from askfirst.checker.kinds.number.arithmetic import Operand
from askfirst.checker.lang import parts_of
from askfirst.checker.lang.text import Span
from askfirst.checker.parsing.mentions.days import Day
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.mentions.times import MINUTES_PER_DAY
from askfirst.checker.parsing.mentions.units import convert, unit_at
from askfirst.checker.parsing.passage import read
from askfirst.checker.parsing.transcript import Citation, Source
from askfirst.checker.schema.leaves import Leaf

_TIMES_A_YEAR = {"daily": 365, "monthly": 12, "quarterly": 4, "annually": 1, "yearly": 1}
_YEARS = {"decade": 10, "century": 100}
_PERIOD = re.compile(
    r"\b(?:(?:next|past|last|(?:up)?coming|every) (?P<unit>hour|day|week|month|year|decade|century)"
    rf"|{'|'.join(_TIMES_A_YEAR)})\b"
)
_NEIGHBOURING = 16
_SUBUNITS = {"hour": "minute", "minute": "second", "stone": "pound", "foot": "inch"}


def periods(request: list[Source]) -> Iterator[Citation]:
    """ "The next week" is one week, and "quarterly" 4 times a year."""
    for user in request:
        for found in _PERIOD.finditer(user.passage.folded[:2000]):
            unit = found["unit"]
            count = _YEARS.get(unit, 1) if unit else _TIMES_A_YEAR[found[0]]
            yield Citation(user, Quantity(*found.span(), (count,), "year" if unit in _YEARS else unit))


def compounds(users: list[Source]) -> Iterator[Citation]:
    """One measure in two numbers: "11 stone 4", "1h30", "forty dollars fifty", 九米八, "one in five"."""
    for user in reversed(users):
        passage = user.passage
        for first, second in pairwise(passage.quantities[:100]):
            whole, part, span = first.readings[0], second.readings[0], (first.start, second.end)
            if joint := passage.cue("then_the_rest").fullmatch(passage.folded, first.end, second.start):
                unit = first.unit or second.unit
                rests = _decimals(part) if joint["point"] or not first.unit else _rests(first.unit, second)
                if first.unit or joint[0].strip(" ,") or passage.quote(first).isalpha():
                    yield Citation(user, Quantity(*span, tuple(whole + rest for rest in rests), unit))
            elif 0 < whole < part and passage.cue("out_of").fullmatch(passage.folded, first.end, second.start):
                yield Citation(user, Quantity(*span, (100 * whole / part,), "percent"))


def one_and_a_half(request: list[Source]) -> Iterator[Citation]:
    """Of a unit with no number before it: "terabyte and a half"."""
    for user in request:
        passage = user.passage
        for half in passage.cue("and_a_half").finditer(passage.folded[:2000]) if passage.language.is_spaced else ():
            start = passage.folded.rfind(" ", 0, half.start()) + 1
            if unit := unit_at(passage.folded, start, passage.language)[0]:
                yield Citation(user, Quantity(start, half.end(), (1.5,), unit))


def step(request: list[Source]) -> list[Operand]:
    """The 2 of "twice as much" or "halve it", or the 1 of "the next one"."""
    for user in request[-1:]:
        for cue, number in (("doubling", 2), ("following", 1)):
            if found := user.passage.cue(cue).search(user.passage.folded):
                return [(number, Citation(user, Span(*found.span())))]
    return []


def _rests(unit: str, rest: Quantity) -> list[float]:
    """What the second number adds, in the unit of the first."""
    part, subunit = rest.readings[0], rest.unit or _SUBUNITS.get(unit)
    return convert(part, subunit, unit) if subunit and (rest.unit or part >= 1) else _decimals(part)


def _decimals(part: float) -> list[float]:
    return [part] if part < 1 else [part / 10, part / 100] if part < 10 else [part / 10 ** len(f"{part:.0f}")]


def in_shared_unit(request: list[Source]) -> Iterator[Citation]:
    """A bare number in the unit of its neighbour: "10 inches wide and 15 high", "4 by 6 feet"."""
    for user in request:
        for pair in pairwise(user.passage.quantities[:100]):
            units = [quantity.unit for quantity in pair if quantity.unit]
            if len(units) == 1 and pair[1].start - pair[0].end < _NEIGHBOURING:
                yield from (Citation(user, replace(bare, unit=units[0])) for bare in pair if not bare.unit)


def lengths(request: list[Source], today: date | None) -> Iterator[Citation]:
    """The time from one hour or day to the next that is named. Days may count both ends."""
    for user in request:
        for start, end in pairwise(user.passage.times[:20]):
            minutes = {(late - early) % MINUTES_PER_DAY for early in start.readings for late in end.readings}
            yield Citation(user, Quantity(start.start, end.end, tuple(sorted(minutes)), "minute"))
        for first, last in pairwise(user.passage.dates[:20]):
            if days := _days_between(first, last, today):
                yield Citation(user, Quantity(first.start, last.end, (days, days + 1), "day"))


def _days_between(first: Day, last: Day, today: date | None) -> int:
    if first.weekday is not None and last.weekday is not None:
        return (last.weekday - first.weekday) % 7
    start = first.soonest(today or date(first.year or 2001, 1, 1))
    end = start and last.soonest(today if today and last.needs_clock else start)
    return max((end - start).days, 0) if start and end else 0


def of_the_calendar(number: float, leaf: Leaf, request: list[Source], today: date | None) -> Citation | None:
    """A month or a year as a number, from "last month" or "in November"."""
    part = "".join(leaf.name_words[-1:])
    for user in request if part in ("month", "year") else ():
        for mention in user.passage.dates[:20]:
            day = mention.soonest(today.replace(year=today.year - 2, day=1), today) if today else None
            if getattr(day if mention.needs_clock else mention, part, None) == number:
                return Citation(user, mention)
    return None


def on_scale(number: float, top: float, request: list[Source]) -> Citation | None:
    """ "Full" or "half", where the parameter has a top."""
    for user in request if top and top in (number, 2 * number) else ():
        if found := user.passage.cue("full" if number == top else "half").search(user.passage.folded):
            return Citation(user, Span(*found.span()))
    return None


def none_or_one(number: float, leaf: Leaf, request: list[Source]) -> list[Citation] | None:
    """ "A room" is one room, and "no children" is zero."""
    is_quantity = leaf.is_named("quantit(?:y|ies)|qty|count")
    for user in request:
        passage = user.passage
        for found in passage.cue("one" if number else "zero").finditer(passage.folded[:2000]):
            thing = read(parts_of(found).get("thing", ""), passage.language)
            if not thing.text or thing.stems & leaf.name_stems or (is_quantity and number):
                return [Citation(user, Span(*found.span()))]
    return None


def party(number: float, request: list[Source]) -> Citation | None:
    """ "Me and three friends" are four, and "my sister and I" two."""
    for user in request if number in range(2, 20) else ():
        passage = user.passage
        if found := passage.cue("with_speaker").search(passage.folded):
            sentence = passage.sentence(Span(*found.span()))
            figures = (q for q in passage.counts if sentence.contains(q) and not q.overlaps(Span(*found.span())))
            counted = [q.readings[0] for q in figures if q.noun and not q.unit]
            named = len(passage.cue("companion").findall(passage.folded[sentence.start : sentence.end]))
            others = {count + extra for count in counted for extra in range(named + 1)} or {max(named, 1)}
            if number - 1 in others:
                return Citation(user, Span(*found.span()))
    return None
