"""What in the user's words tells the rows of a list apart."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from askfirst.checker.lang.text import FILLER, Span, has_east_asian
from askfirst.checker.model import Slot
from askfirst.checker.parsing.mentions.days import Day
from askfirst.checker.parsing.passage import Passage, read
from askfirst.checker.parsing.tables import Row, Rows
from askfirst.checker.parsing.transcript import Source

Clues = dict[Row, frozenset[str]]

_MAX_COMPARED = 20
_ISO_DAY = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?")
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)")
_NOON = 12 * 60
_PRICE = re.compile(r"price|cost|fare|fee|rent|total")


def clues(slot: Slot, rows: Rows, user: Source) -> Clues:
    """For each row, what the message has of it and not of all the rows."""
    found = {row: row.hits(user.passage) for row in rows}
    if len(rows) <= _MAX_COMPARED:
        retold = _as_retold(rows, user.prompt) if user.prompt else {}
        for row in rows:
            echoed = retold.get(row, frozenset()) & user.passage.stems
            found[row] = found[row].union(echoed, _by_calendar(slot, row, user), _by_ending(row, user.passage))
    common = frozenset.intersection(*found.values())
    return {row: own - common for row, own in found.items()}


def where_named(row: Row, rows: Rows, source: Source) -> list[Span]:
    """By its value, or by a field that no other row has."""
    texts = [text for text in (row.value, *row.fields) if _is_telling(text) and rows.is_unique(text)]
    return [span for text in texts for span in source.passage.find(text)[:1]]


def _is_telling(text: str) -> bool:
    return len(text) > 2 or has_east_asian(text) or re.fullmatch(r"\d[A-Z]|[A-Z]\d", text) is not None


def _as_retold(rows: Rows, listing: Source) -> Clues:
    """The assistant's own words for each row: those of the clauses that name it alone."""
    passage = listing.passage
    clauses = {row: {passage.clause(span) for span in where_named(row, rows, listing)} for row in rows}
    if sum(map(bool, clauses.values())) < 2:
        return {}
    alone = {
        row: own.difference(*(c for other, c in clauses.items() if other is not row)) for row, own in clauses.items()
    }
    return {row: frozenset().union(*map(passage.stems_in, own)) - FILLER for row, own in alone.items()}


def _by_calendar(slot: Slot, row: Row, user: Source) -> Iterator[str]:
    """The days and times that fit the row, of those that no value takes."""
    if not row.is_dated:
        return
    passage, used, text = user.passage, slot.batch.used(user), " ".join(row.fields)
    days, today = _days(text), slot.transcript.clock.today
    for said in passage.dates[:_MAX_COMPARED]:
        if not used.overlaps(said) and (today or not said.needs_clock) and _falls_on(said, days, today, text, passage):
            yield f"day at {said.start}"
    minutes = {int(hour) * 60 + int(minute) for hour, minute in _CLOCK.findall(text)[:1]}
    for time in passage.times[:_MAX_COMPARED]:
        if time.is_certain and not used.overlaps(time) and minutes.intersection(time.readings):
            yield f"time at {time.start}"
    if minutes and not passage.times and passage.has("morning") != passage.has("later"):
        yield from ["half of the day"] * (passage.has("morning") == (min(minutes) < _NOON))


def _days(text: str) -> list[date]:
    with suppress(ValueError):
        return [date(int(year), int(month), int(day or 1)) for year, month, day in _ISO_DAY.findall(text)[:2]]
    return []


def _falls_on(said: Day, days: list[date], today: date | None, text: str, passage: Passage) -> bool:
    if days:
        return any(said.fits(day, today if said.needs_clock else None) for day in days)
    weekdays = (day.weekday for day in read(text, passage.language).dates)
    return said.weekday is not None and said.weekday in weekdays


def _by_ending(row: Row, passage: Passage) -> list[str]:
    """ "The one ending 26", or "born in '58"."""
    endings = (found["digits"] for found in passage.cue("last_digits").finditer(passage.folded[:2000]))
    row_years = {text[2:4] for text in row.fields if _ISO_DAY.match(text)}
    years = sorted(row_years.intersection(passage.cue("short_year").findall(passage.folded[:2000])))
    return [*years, *(digits for digits in endings if any(text.endswith(digits) for text in (row.value, *row.fields)))]


def ranked_first(rows: Rows, user: Source) -> Row | None:
    """The row that "the cheapest" or "the newest" means, where just one field holds a price or a date."""
    wanted = [cue for cue in ("cheapest", "newest", "oldest") if user.passage.has(cue)]
    if len(wanted) != 1:
        return None
    if wanted == ["cheapest"]:
        ranks = [[amount for name, amount in row.amounts if _PRICE.search(name)] for row in rows]
    else:
        sign = -1 if wanted == ["newest"] else 1
        ranks = [[sign * day.toordinal() for day in _days(" ".join(row.fields))] for row in rows]
    if any(len(rank) != 1 for rank in ranks) or ranks.count(min(ranks)) > 1:
        return None
    return rows[ranks.index(min(ranks))]
