"""Counts, amounts and measures, with their units, and what follows from them by arithmetic."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from askfirst.checker.kinds.base import Matcher, Signals
from askfirst.checker.kinds.identifier import is_expected, is_identifier
from askfirst.checker.kinds.number import implied, slips
from askfirst.checker.kinds.number.arithmetic import Operand, computed
from askfirst.checker.lang.text import Span, fold, has_readable_numbers, stems
from askfirst.checker.parsing.mentions.dictation import find_dictated
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.mentions.units import DIMENSION, convert, unit_in_name, units_named
from askfirst.checker.parsing.passage import Passage, read
from askfirst.checker.parsing.proper_names import proper_names
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf
from askfirst.core.lazy import cached_property

NUMBER = re.compile(r"[-+$€£]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?%?")
_CALENDAR_WORDS = r"years?|months?|days?|dates?|hours?|minutes?|times?|ano|season"
_MONEY_WORDS = r"amount|price|cost|fee|budget|total|salary|balance|payment|limit|deposit|tip"
_PEOPLE = stems("people person persons guest party passenger traveller traveler attendee diner participant head")
_COUNTED_BY_HEAD = _PEOPLE | stems("adult ticket seat size count quantity cover player rider pax visitor")
_PRONOUNS = ("one", "both", "once", "myself", "ambos", "ambas", "beide")
_FACTORS = ("twice", "double", "half", "doble", "mitad", "medio", "media", "halb", "halfte")
_ARTICLES = ("um", "uma", "une", "un", "una", "ein", "eine", "einen", "einem", "einer", "一")
_FIELD = re.compile(r"""\b([a-z_]{2,40})["']?[:=] ?(\d{1,12}(?:\.\d+)?)\b""")
_MEASURED = rf"{_MONEY_WORDS}|{_CALENDAR_WORDS}|count|quantity|qty|how many|number of"
_MAX_OPERANDS = 10
_FLOAT_DIGITS = 13
"""Longer numbers that differ may be equal as floats."""
_SHORT_RESULT = 2000


class NumberMatcher(Matcher):
    kind = family = "number"
    is_amount = is_figure = True
    called, asked_by = "amount number figure sum total", "asks_number"

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.number = _as_number(self.text)
        self.units = units_named(leaf.name_words, fold(leaf.description), transcript.language)
        self.is_share = leaf.mentions("rate|percent(?:age)?|fraction|probability")

    @property
    def is_opaque(self) -> bool:
        return self._near_key is not None

    def find(self, source: Source) -> list[Span]:
        found = self._by_value(source)
        if self.text.isdecimal() and len(self.text.strip("0")) > _FLOAT_DIGITS:
            written = ((span, re.sub(r"\D", "", source.passage.quote(span))) for span in found)
            return [span for span, digits in written if len(digits) <= _FLOAT_DIGITS or self.text in digits]
        return found

    def _by_value(self, source: Source) -> list[Span]:
        if source.role in ("user", "assistant"):
            stated = [q for q in self._quantities(source) if self._states(q) and not self._only_labels(q, source)]
            found: list[Span] = [*stated] or self._as_a_label(source.passage)
            return found or (self._in_data(source) if source.passage.middle else [])
        return self._in_data(source)

    def is_guess(self, mention: Citation) -> bool:
        """The 8 of "a table at 8" is likelier the hour."""
        return mention.follows("located_before")

    def _in_data(self, source: Source) -> list[Span]:
        """Results and prompts are full of small numbers: one counts only next to a fitting word, or under one."""
        passage, size = source.passage, abs(self.number)
        if not self._may_occur(source):
            return []
        sizes = (size, round(size / 100, 2)) if self.units == ["cent"] else (size,)
        spans = [span for each in sizes for span in passage.figures.get(each, ())[:50]]
        if not spans and len(passage.text) < _SHORT_RESULT:
            spans = [q for q in passage.quantities if not q.is_embedded and self._states(q)]
        heading = passage.text[:300].partition("\n")
        is_a_column = heading[1] and "," in heading[0] and self.leaf.topic & stems(heading[0])
        is_distinctive = size > 31 or size % 1 != 0 or is_a_column
        return [
            span for span in spans if is_distinctive or "." in passage.quote(span) or self._is_on_topic(source, span)
        ]

    def _as_a_label(self, passage: Passage) -> list[Span]:
        """The 2 of "court 2 tonight" is no time, and a long number may be spaced or read out digit by digit."""
        if not self.text.isdecimal() or not passage.quantities:
            return []
        if len(self.text) < slips.LONG_NUMBER:
            named = passage.find(f"{self.leaf.name_words[0]} {self.text}") if self.leaf.name_words else []
            return [q for q in passage.quantities if any(span.end == q.end for span in named)]
        return find_dictated(self.text, passage.dictation)

    def _only_labels(self, quantity: Quantity, source: Source) -> bool:
        """The 1 of "freezer F1" is no box, nor are the last digits of a card a price. The 2 of "P2" may be a rank."""
        if source.role == "user" and self.leaf.is_named(_MONEY_WORDS):
            if quantity.is_ordinal or Citation(source, quantity).follows("ending_before"):
                return True
        if not quantity.is_embedded or source.role != "user" or self.number > 9:
            return False
        letter = source.passage.folded[quantity.start - 1 : quantity.start]
        return letter.isalpha() and self.leaf.is_required and not any(w[0] == letter for w in self.leaf.name_words)

    def _may_occur(self, source: Source) -> bool:
        """A quick test that saves reading the numbers of most results."""
        whole = self.text if self.text.isdecimal() else f"{abs(self.number):f}".partition(".")[0]
        return bool(self.units) or whole[-3:].strip("0") in source.passage.folded

    def _is_on_topic(self, source: Source, span: Span) -> bool:
        return bool(self.leaf.topic & source.passage.stems_in(Span(max(span.start - 40, 0), span.end + 16)))

    def _quantities(self, source: Source) -> list[Quantity]:
        return source.passage.quantities if self._is_of_calendar else source.passage.counts

    @cached_property
    def _is_of_calendar(self) -> bool:
        return self.leaf.mentions(_CALENDAR_WORDS)

    def _states(self, quantity: Quantity) -> bool:
        is_equal = any(self._equals(*reading) for reading in self._readings(quantity))
        return is_equal and not self._measures_another_thing(quantity)

    def _measures_another_thing(self, quantity: Quantity) -> bool:
        """85 euros are not 85 litres, nor 100 days a budget. But "5m" is metres, minutes or months."""
        if not quantity.unit or quantity.unit == "meter" or self.leaf.mentions("per"):
            return False
        if unit_in_name(self.leaf.name_words):
            return not any(convert(1, quantity.unit, unit) for unit in self.units)
        return DIMENSION[quantity.unit] == "time" and not self.units and self.leaf.is_named("price|cost|fee|budget")

    def _readings(self, quantity: Quantity) -> Iterator[tuple[float, bool]]:
        """Each value that the words may stand for here, and whether rounding is to be expected."""
        unit = quantity.unit
        for reading in quantity.readings:
            converted = [value for target in self.units if unit for value in convert(reading, unit, target)]
            yield from ((value, value != reading and DIMENSION[unit or ""] != "money") for value in converted)
            if not converted or reading != quantity.readings[0]:
                yield reading, False
            if unit == "percent" or (unit is None and self.is_share):
                yield reading / 100, False
            elif unit is None and (self.units == ["cent"] or (self.units == ["percent"] and reading < 1)):
                yield reading * 100, False
            elif unit and not self.units and DIMENSION[unit] in ("time", "money"):
                usual = ("millisecond", "second", "minute", "hour", "day", "month") if DIMENSION[unit] == "time" else ()
                yield from ((value, False) for target in usual for value in convert(reading, unit, target))

    def _equals(self, value: float, is_rounded: bool) -> bool:
        if is_rounded:
            return abs(value - self.number) <= max(
                0.012 * abs(value), 0.5 if abs(value) > 5 and not self.number % 1 else 0.05
            )
        # A model may add a sign, as for a debit, but not drop one.
        return math.isclose(value, self.number if value < 0 else abs(self.number), rel_tol=1e-14)

    def candidates(self, source: Source) -> Iterator[Span]:
        for quantity in self._quantities(source):
            word = source.passage.folded[quantity.start : quantity.end]
            is_pronoun = word in _ARTICLES or (word in _PRONOUNS and not quantity.noun)
            is_a_factor = word in _FACTORS and not self._top()
            if not (quantity.is_embedded or quantity.is_ordinal or is_pronoun or is_a_factor):
                yield quantity

    def suits(self, candidate: Citation) -> bool:
        quantity = candidate.span
        if not isinstance(quantity, Quantity):
            return False
        if candidate.numbered and candidate.numbered.isdisjoint(self.leaf.topic):
            return counts(candidate, self.leaf)
        if quantity.unit and self.units:
            return any(convert(1, quantity.unit, target) for target in self.units)
        if quantity.unit == "money":
            return self.leaf.mentions(_MONEY_WORDS)
        if _stands_alone(quantity, candidate.source.passage):
            is_needed = self.is_amount and self.leaf.is_required and not self.leaf.is_absent
            return is_needed and abs(quantity.readings[0]) < 1000
        is_the_only_count = (
            not quantity.unit
            and len(candidate.source.passage.quantities) == 1
            and self.leaf.is_named("count|quantity|qty")
        )
        return (
            is_the_only_count
            or counts(candidate, self.leaf)
            or (quantity.unit == "percent" and self.leaf.mentions("percent(?:age)?|rate"))
        )

    def competes(self, own: Citation, rival: Citation) -> bool:
        mine, theirs = own.span, rival.span
        if not isinstance(mine, Quantity) or not isinstance(theirs, Quantity):
            return True
        if theirs.unit:
            return DIMENSION[theirs.unit] == DIMENSION.get(mine.unit or "") or self.suits(rival)
        return theirs.noun in ("", mine.noun, "instead", "actual", "not") or self.suits(rival)

    def misreading(self) -> Citation | None:
        for source in reversed(self.transcript.users if len(self.units) == 1 else ()):
            for quantity in source.passage.quantities:
                right = convert(quantity.readings[0], quantity.unit, self.units[0]) if quantity.unit else []
                if right and quantity.readings[0] == self.number and not self._states(quantity):
                    return Citation(source, quantity)
        return None

    def original(self) -> Citation | None:
        return slips.jumbled(self.number, self.transcript) or self._near_key

    @cached_property
    def _near_key(self) -> Citation | None:
        may_be_a_key = self.is_amount and not self.units and not self.leaf.mentions(_MEASURED)
        return slips.near_key(self.text, self.leaf, self.transcript) if may_be_a_key else None

    def derive(self) -> list[Citation] | None:
        said = self._operands(self.transcript.users[-6:])
        request = self.transcript.request
        worded = next((c for c in self._measures() if isinstance(c.span, Quantity) and self._states(c.span)), None)
        worded = worded or implied.on_scale(self.number, self._top(), request) or self._on_the_calendar()
        if worded := worded or self.party(self.number):
            return [worded]
        if self.number in (0, 1):
            return implied.none_or_one(self.number, self.leaf, request)
        context = [*self.transcript.prompts[-1:], *self.transcript.results[-3:]]
        step = implied.step(request)
        known = self._operands(context) if abs(self.number) > 12 or step else []
        if any(user.passage.has("relative") or user.passage.has("doubling") for user in request):
            known += self.standing()
        said += step
        known = known if said or not self._near_key else []  # some two numbers of a result add up to almost anything
        return computed(self.number, said) or (computed(self.number, [*known, *said[-4:]]) if known else None)

    def party(self, size: float) -> Citation | None:
        """The words by which the user and their company are so many, where the parameter counts people."""
        return implied.party(size, self.transcript.request) if self.leaf.topic & _COUNTED_BY_HEAD else None

    def standing(self) -> list[Operand]:
        """What the last results or the system prompt give for this very thing: the 5 of `"seats": 5`."""
        sources = (*self.transcript.prompts[-1:], *self.transcript.results[-3:])
        found = ((s, each) for s in sources for each in islice(_FIELD.finditer(s.passage.folded), 200))
        named = ((source, each) for source, each in found if stems(each[1]) & self.leaf.topic)
        return [(float(each[2]), Citation(source, Span(*each.span(2)))) for source, each in named][-3:]

    def _measures(self) -> Iterator[Citation]:
        """Those that no single number states."""
        request = self.transcript.request
        yield from implied.compounds(self.transcript.users[-6:])
        yield from implied.periods(request)
        yield from implied.one_and_a_half(request)
        yield from implied.in_shared_unit(request if self.units else [])
        if any(DIMENSION[unit] == "time" for unit in self.units) or self.leaf.is_named("duration|length"):
            yield from implied.lengths(request, self.transcript.clock.today)

    def _on_the_calendar(self) -> Citation | None:
        if not self.leaf.is_named("month|year"):
            return None
        return implied.of_the_calendar(self.number, self.leaf, self.transcript.request, self.transcript.clock.today)

    def miscount(self, unused: list[Citation]) -> list[Citation] | None:
        total = self._total(unused)
        return unused if total and 0.001 < abs(self.number / total - 1) < 0.15 else None

    def _total(self, parts: list[Citation]) -> float | None:
        """The sum of several amounts in one unit, where the user or the parameter asks for one."""
        amounts = [part.span for part in parts if isinstance(part.span, Quantity) and any(map(str.isdigit, part.text))]
        if not 1 < len(amounts) < 7 or len({amount.unit for amount in amounts} - {None}) > 1:
            return None
        said = parts[0].source.passage
        is_wanted = "total" in self.leaf.topic or said.has("total")
        return (
            sum(max(self._readings(a), key=lambda r: r[0] != 0)[0] for a in amounts)
            if is_wanted and not said.has("correction")
            else None
        )

    def _top(self) -> float:
        """The highest value that the parameter takes, or 0."""
        described = re.search(r"\b[01] ?(?:-|to|and) ?(\d{1,9})\b", self.leaf.description)
        top = self.leaf.schema.get("maximum", int(described[1]) if described else 100 * ("percent" in self.units))
        return top if isinstance(top, int | float) else 0

    def _operands(self, sources: list[Source]) -> list[Operand]:
        found = [Citation(source, span) for source in sources for span in self.candidates(source)]
        return [
            (max(self._readings(c.span), key=lambda reading: reading[0] != 0)[0], c)
            for c in found[-_MAX_OPERANDS:]
            if isinstance(c.span, Quantity)
        ]

    def is_readable(self) -> bool:
        request = [user.passage for user in self.transcript.request]
        return not any(
            p.language.is_unread and not p.quantities and not has_readable_numbers(p.folded) for p in request
        )

    def resemblance(self) -> Signals:
        return {"zero": -float(self.number == 0), "one": -float(self.number == 1)}


class CoordinateMatcher(NumberMatcher):
    kind = family = "coordinate"
    is_amount = False

    def derive(self) -> list[Citation] | None:
        return None

    def is_readable(self) -> bool:
        """Where a place lies is common knowledge that is not checked, unless the user gave figures."""
        request = [user.passage for user in self.transcript.request]
        gave_figures = any(q.readings[0] % 1 for passage in request for q in passage.quantities)
        is_named = any(any(proper_names(passage)) for passage in request)
        return super().is_readable() and (gave_figures or not is_named or not self.number % 1)


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    if not leaf.text:
        is_numeric = not {"integer", "number"}.isdisjoint(leaf.schema.get("type", ()))
        return [NumberMatcher(leaf, transcript)] if is_numeric and not is_expected(leaf) else []
    if not NUMBER.fullmatch(leaf.text) or is_identifier(leaf):
        return []
    is_a_coordinate = leaf.mentions("lat|lon|lng|latitude|longitude|coordinates?")
    return [(CoordinateMatcher if is_a_coordinate else NumberMatcher)(leaf, transcript)]


def counts(number: Citation, leaf: Leaf) -> bool:
    """Whether the word after a number is what the parameter counts."""
    things = leaf.topic | _PEOPLE if leaf.topic & _PEOPLE else leaf.topic
    if things >= _PEOPLE and number.after.startswith(" of us"):
        return True
    return bool(number.sequel & things) or (isinstance(number.span, Quantity) and number.span.noun in things)


def _stands_alone(quantity: Quantity, passage: Passage) -> bool:
    """The only number in the message, with nothing to say what it counts."""
    is_bare = not quantity.unit and (not quantity.noun or passage.language.is_unread)
    return is_bare and len(passage.quantities) == 1 and not passage.times


def _as_number(text: str) -> float:
    try:
        return max(min(float(text), 1e300), -1e300)
    except ValueError:
        return next((quantity.readings[0] for quantity in read(text).quantities), math.nan)
