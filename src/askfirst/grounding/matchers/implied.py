"""Numbers that the user's words imply and do not state."""

import math
import re
from collections.abc import Iterator

from askfirst.grounding.languages import parts_of
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.arithmetic import Operand
from askfirst.grounding.mentions.numbers import Quantity
from askfirst.grounding.passage import read
from askfirst.grounding.text import Span
from askfirst.grounding.transcript import Citation, Source

_TIMES_A_YEAR = {"daily": 365, "monthly": 12, "quarterly": 4, "annually": 1, "yearly": 1}
_YEARS = {"decade": 10, "century": 100}
_PERIOD = re.compile(
    r"\b(?:(?:next|past|last|(?:up)?coming|every) (?P<unit>hour|day|week|month|year|decade|century)"
    rf"|{'|'.join(_TIMES_A_YEAR)})\b"
)
_PREFIXES = {"p": 1e-12, "n": 1e-9, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
_PREFIX = re.compile(rf" ?([{''.join(_PREFIXES)}])[A-ZΩ][a-z]?\b")


def periods(request: list[Source]) -> Iterator[Citation]:
    """ "The next week" is one week, and "quarterly" 4 times a year."""
    for user in request:
        for found in _PERIOD.finditer(user.passage.folded[:2000]):
            unit = found["unit"]
            count = _YEARS.get(unit, 1) if unit else _TIMES_A_YEAR[found[0]]
            yield Citation(user, Quantity(*found.span(), (count,), "year" if unit in _YEARS else unit))


def prefixed(number: float, said: list[Operand]) -> Citation | None:
    """A metric prefix on a unit that is not read, as in 50 mH."""
    for value, citation in said:
        prefix = _PREFIX.match(citation.source.passage.text, citation.span.end)
        if prefix and math.isclose(value * _PREFIXES[prefix[1]], number):
            return citation
    return None


def on_scale(number: float, top: float, request: list[Source]) -> Citation | None:
    """ "Full" or "half", where the parameter has a top."""
    for user in request if top and top in (number, 2 * number) else ():
        if found := user.passage.cue("full" if number == top else "half").search(user.passage.folded):
            return Citation(user, Span(*found.span()))
    return None


def none_or_one(number: float, leaf: Leaf, request: list[Source]) -> list[Citation] | None:
    """ "A room" is one room, and "no children" or "from rest" is zero."""
    is_quantity = leaf.is_named("quantit(?:y|ies)|qty")
    for user in request:
        passage = user.passage
        for found in passage.cue("one" if number else "zero").finditer(passage.folded[:2000]):
            thing = read(parts_of(found).get("thing", ""), passage.language)
            if not thing.text or thing.stems & leaf.name_stems or (is_quantity and number):
                return [Citation(user, Span(*found.span()))]
    return None


def party(number: float, said: list[Operand], request: list[Source]) -> Citation | None:
    """ "Me and three friends" are four, and "my sister and I" two."""
    for user in request if number in range(1, 10) else ():
        passage = user.passage
        if found := passage.cue("with_speaker").search(passage.folded):
            sentence = passage.sentence(Span(*found.span()))
            counts = [n for n, cited in said if cited.source is user and sentence.contains(cited.span)]
            others = len(passage.cue("companion").findall(passage.folded[sentence.start : sentence.end]))
            if number - 1 in {1, others, *(n + extra for n in counts for extra in range(others + 1))}:
                return Citation(user, Span(*found.span()))
    return None
