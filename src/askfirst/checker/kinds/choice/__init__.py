"""One option among those that the schema lists, named outright or in other words."""

import re
from collections.abc import Iterator

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.name import near_word
from askfirst.checker.kinds.number import NUMBER
from askfirst.checker.lang.text import (
    STOP_WORDS,
    Span,
    fold,
    has_other_script,
    occurrences,
    squeeze,
    stem,
    stems,
)
from askfirst.checker.parsing.mentions.dates import WEEKDAYS
from askfirst.checker.parsing.mentions.units import SIZES, UNITS
from askfirst.checker.parsing.passage import Passage
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf
from askfirst.core.lazy import cached_property

_NUMBERED = re.compile(
    r"(?<![\w.-])['\"]?(\d{1,4})['\"]? ?(?:=|:|-|–|\(|(?:for|to|means|is|represents?|indicates?"
    r"|corresponds? to|stands for|denotes)\b) ?([^\W\d][^,;.)\d]{1,40})"
)
_DIGIT = re.compile(r"\d")
_MARKED_NUMBER = re.compile(r"[=(:] ?\d")
_NUMBERED_AFTER = re.compile(r"\b([^\W\d][^,;:.()\d]{1,30}?) ?(?:=|\(|:) ?(\d{1,4})\b")
_GLOSS = re.compile(r"['\"`]? ?(?:\(|for|=|:|means|-) ?([^,;.)]{1,80})")
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 90, "year": 360}
_PERIODS = {
    "hourly": 1 / 24,
    "daily": 1,
    "nightly": 1,
    "weekly": 7,
    "biweekly": 14,
    "fortnightly": 14,
    "monthly": 30,
    "bimonthly": 60,
    "quarterly": 90,
    "semiannual": 180,
    "semiannually": 180,
    "biannual": 180,
    "annual": 360,
    "annually": 360,
    "yearly": 360,
}
_PERIOD = re.compile(
    rf"\b(?:(?:every|each|per) (?:single )?(?P<count>other |\d{{1,14}} )?|(?P<times>once|twice"
    rf"|\d{{1,14}} times) (?:a|an|per) )"
    rf"(?P<unit>{'|'.join(_DAYS)}|morning|night|[a-z]+day)s?\b|\b(?P<word>{'|'.join(_PERIODS)})\b"
)
_THE_SPEAKER = ("user", "self", "me", "mine", "own")


def legend(leaf: Leaf) -> dict[str, str]:
    """What numbered options mean, from a description such as "1 for pickup, 2 for delivery"."""
    if not _DIGIT.search(leaf.description):
        return {}
    meanings = dict(_NUMBERED.findall(leaf.description))
    is_reversed = _MARKED_NUMBER.search(leaf.description)
    reverse = {number: name for name, number in _NUMBERED_AFTER.findall(leaf.description)} if is_reversed else {}
    best = max(meanings, reverse, key=len)
    return best if len(best) > 1 or (leaf.is_named("id|code|type") and " for " in leaf.description and meanings) else {}


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    is_an_option = leaf.text in legend(leaf) if NUMBER.fullmatch(leaf.text) else bool(leaf.options)
    return [ChoiceMatcher(leaf, transcript)] if is_an_option else []


class ChoiceMatcher(Matcher):
    kind = family = "choice"
    is_option = is_paraphrased = True

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.names = {str(option): str(option) for option in leaf.options[:500]} | legend(leaf)
        if {"S", "M", "L"} <= self.names.keys():
            self.names |= {size: name for size, name in SIZES.items() if size in self.names}
        self.names.setdefault(self.text, self.text)
        self.names.pop("", None)
        self._mentions: dict[float, list[tuple[Span, str]]] = {}

    @cached_property
    def _distinctive(self) -> dict[str, frozenset[str]]:
        """The words of each option that set it apart."""
        parts = {option: stems(name) for option, name in self.names.items()}
        every = [part for own in parts.values() for part in own]
        shared = {part for part in every if every.count(part) > 1} if len(every) < 300 else set()
        return {option: own - shared - self.leaf.name_stems or own for option, own in parts.items()}

    @cached_property
    def _lengths(self) -> dict[str, float]:
        return {option: days for option in self.names if (days := _PERIODS.get(squeeze(option)))}

    @cached_property
    def _weekdays(self) -> dict[str, int]:
        days = {o: n for o in self.names for n, day in enumerate(WEEKDAYS) if o.lower() in (day, day[:3])}
        return days if len(days) > 1 else {}

    def _named(self, source: Source) -> list[tuple[Span, str]]:
        if source.turn not in self._mentions:
            found = self._periods(source.passage) or [
                (span, option) for option in self.names for span in self._spans(option, source.passage)
            ]
            # "Premium economy" does not also name "economy".
            self._mentions[source.turn] = [
                (span, option)
                for span, option in found[-200:]
                if not any(
                    other.contains(span) and other.end - other.start > span.end - span.start
                    for other, _ in found[-200:]
                )
            ]
        return self._mentions[source.turn]

    def _spans(self, option: str, passage: Passage) -> list[Span]:
        name = self.names[option]
        if option in self._weekdays:
            named: list[Span] = [day for day in passage.dates if day.weekday == self._weekdays[option]]
            part_of_week = "weekday" if self._weekdays[option] < WEEKDAYS.index("saturday") else "weekend"
            is_listed = isinstance(self.leaf.path[-1], int)
            return named or passage.find(name) or (passage.spans_by_stem.get(part_of_week, []) if is_listed else [])
        if fold(name) in _THE_SPEAKER and (pronoun := passage.cue("oneself").search(passage.folded)):
            return passage.find(name) or [Span(*pronoun.span())]
        if fold(name) in STOP_WORDS or len(name) == 1:
            return [
                span for span in passage.find(name) if passage.quote(span) == name and name not in "aI"
            ] or self._by_unit(name, passage)
        if exact := passage.find_loosely(name) or (self._as_written(option, passage) if name != option else []):
            return exact
        parts = self._distinctive[option]
        found = {part: spans[-1] for part in sorted(parts) if (spans := self._forms(part, name, passage))}
        # Half of the telling words will do, if the longest is among them.
        if found and len(found) * 2 >= len(parts) and max(map(len, found)) == max(map(len, parts)):
            return [found[max(found, key=len)]]
        return self._by_unit(name, passage) or self._by_unit(self._gloss(option), passage)

    @staticmethod
    def _as_written(option: str, passage: Passage) -> list[Span]:
        """Not the "m" of "I'm"."""
        return [span for span in passage.find(option) if not passage.folded.endswith("'", 0, span.start)]

    def _forms(self, part: str, name: str, passage: Passage) -> list[Span]:
        """Leaves out the parameter's own name, and the verb "check" for the option "checking"."""
        spans = near_word(part, passage) or _clipped(part, passage)
        said = ((span, passage.folded[span.start : span.end]) for span in spans)
        return [
            s
            for s, word in said
            if (stem(word) == part or stem(word) not in self.leaf.name_stems) and fold(name) != f"{word}ing"
        ]

    @staticmethod
    def _by_unit(name: str, passage: Passage) -> list[Span]:
        unit = UNITS.get(fold(name)) or UNITS.get(f"°{fold(name)}")
        if unit in (None, "money"):
            return []
        spelled = [
            span
            for word, spans in passage.spans_by_stem.items()
            if len(word) > 1 and UNITS.get(word) == unit
            for span in spans
        ]
        return [*spelled, *(quantity for quantity in passage.quantities if quantity.unit == unit)]

    def _periods(self, passage: Passage) -> list[tuple[Span, str]]:
        """Frequencies match by length: "every three months" is quarterly, and not monthly."""
        lengths = self._lengths
        if not lengths:
            return []
        said = [(found, _length(found)) for found in _PERIOD.finditer(passage.digitized)]
        for period, pattern in passage.language.data.get("periods", {}).items():
            said += [(found, _PERIODS[period]) for found in re.finditer(pattern, passage.digitized)]
        return [
            (Span(*found.span()), option)
            for found, length in said
            for option, days in lengths.items()
            if abs(length / days - 1) < 0.1
        ]

    def find(self, source: Source) -> list[Span]:
        if source.role in ("tool", "system"):
            return source.passage.find(self.names[self.text]) if len(self.names[self.text]) > 2 else []
        return [span for span, option in self._named(source) if option == self.text]

    def candidates(self, source: Source) -> Iterator[Span]:
        return (span for span, _ in self._named(source))

    def misreading(self) -> Citation | None:
        for user in reversed(self.transcript.request):
            for span, _ in self._periods(user.passage):
                return Citation(user, span)
        return None

    def is_readable(self) -> bool:
        is_lost = self.transcript.is_unread or (self.transcript.is_foreign and not self.leaf.options)
        is_in_their_script = self.transcript.has_other_script and self.leaf.options
        is_read = not is_lost and bool(is_in_their_script or not has_other_script(fold(self.text)))
        return is_read or any(self._named(user) for user in self.transcript.request)

    def _gloss(self, option: str) -> str:
        """What the description says just after the option, as in "'p1' (an outage)"."""
        spans = occurrences(option, self.leaf.description) if self.names.get(option) == option else ()
        return next((found[1] for span in spans if (found := _GLOSS.match(self.leaf.description, span.end))), "")


def _clipped(part: str, passage: Passage) -> list[Span]:
    """The option shortens the user's word, as "asc" does, or the user shortens the option, as "prod" does."""
    if len(part) < 3 or not part.isalpha() or passage.is_foreign or part[:3] not in passage.folded:
        return []
    return [
        span
        for word, spans in passage.spans_by_stem.items()
        for span in spans
        if (word.startswith(part) and len(word) > len(part) + 2)
        or (len(word) > 3 and part.startswith(word) and len(part) > len(word) + 2)
        if word not in STOP_WORDS
    ]


def _length(found: re.Match[str]) -> float:
    if found["word"]:
        return _PERIODS[found["word"]]
    days = _DAYS.get(found["unit"], 7 if found["unit"].endswith("day") else 1)
    count, times = (found["count"] or "1").strip(), (found["times"] or "once").split()[0]
    return days * (2 if count == "other" else int(count)) / ({"once": 1, "twice": 2}.get(times) or int(times) or 1)
