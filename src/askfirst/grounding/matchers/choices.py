"""One option among those that the schema lists, named outright or in other words."""

import re
from collections.abc import Iterator
from functools import cached_property

from askfirst.grounding.encoder import Encoder
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.base import Kind, Matcher, Signals
from askfirst.grounding.matchers.names import near_word
from askfirst.grounding.mentions.units import UNITS
from askfirst.grounding.passage import Passage
from askfirst.grounding.text import STOP_WORDS, Span, fold, stem, stems, words
from askfirst.grounding.transcript import Citation, Source, Transcript

_NUMBERED = re.compile(r"(?<![\w.-])['\"]?(\d{1,4})['\"]? ?(?:for|=|:|-|–|\(|means|is|represents|indicates) ?([^\W\d][^,;.)\d]{1,40})")
_NUMBERED_AFTER = re.compile(r"([^\W\d][^,;:.()\d]{1,30}?) ?(?:=|\(|:) ?(\d{1,4})\b")
_DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "fortnight": 14, "month": 30, "quarter": 90, "year": 360}
_PERIODS = {
    **{"hourly": 1 / 24, "daily": 1, "nightly": 1, "weekly": 7, "biweekly": 14, "fortnightly": 14, "monthly": 30},
    **{"bimonthly": 60, "quarterly": 90, "semiannual": 180, "semiannually": 180, "biannual": 180},
    **{"annual": 360, "annually": 360, "yearly": 360},
}
_PERIOD = re.compile(
    rf"\b(?:(?:every|each|per) (?:single )?(?P<count>other |\d{{1,14}} )?|(?P<times>once|twice|\d{{1,14}} times) (?:a|an|per) )"
    rf"(?P<unit>{'|'.join(_DAYS)}|morning|night|[a-z]+day)s?\b|\b(?P<word>{'|'.join(_PERIODS)})\b"
)
_MAX_EMBEDDED_OPTIONS = 24
_RELATED = 0.2


def legend(leaf: Leaf) -> dict[str, str]:
    """What numbered options mean, from a description such as "1 for pickup, 2 for delivery"."""
    meanings = dict(_NUMBERED.findall(leaf.description))
    reverse = {number: name for name, number in _NUMBERED_AFTER.findall(leaf.description)}
    best = max(meanings, reverse, key=len)
    return best if len(best) > 1 else {}


class ChoiceMatcher(Matcher):
    def __init__(self, leaf: Leaf, transcript: Transcript, kind: Kind = "choice") -> None:
        super().__init__(leaf, transcript)
        self.kind = kind
        self.names = {str(option): str(option) for option in leaf.options[:500]} | legend(leaf)
        self.names.setdefault(self.text, self.text)
        self.names.pop("", None)
        self._mentions: dict[int, list[tuple[Span, str]]] = {}

    @cached_property
    def _distinctive(self) -> dict[str, frozenset[str]]:
        """The words of each option that set it apart."""
        parts = {option: stems(name) for option, name in self.names.items()}
        every = [part for own in parts.values() for part in own]
        shared = {part for part in every if every.count(part) > 1} if len(every) < 300 else set()
        return {option: own - shared - self.leaf.name_stems or own for option, own in parts.items()}

    def _named(self, source: Source) -> list[tuple[Span, str]]:
        if source.turn not in self._mentions:
            found = self._periods(source.passage) or [
                (span, option) for option in self.names for span in self._spans(option, source.passage)
            ]
            # "Premium economy" does not also name "economy".
            self._mentions[source.turn] = [
                (span, option)
                for span, option in found[-200:]
                if not any(other.contains(span) and other.end - other.start > span.end - span.start for other, _ in found[-200:])
            ]
        return self._mentions[source.turn]

    def _spans(self, option: str, passage: Passage) -> list[Span]:
        name = self.names[option]
        if fold(name) in STOP_WORDS or len(name) == 1:
            return [span for span in passage.find(name) if passage.quote(span) == name and name not in "aI"] or self._by_unit(name, passage)
        if exact := passage.find_loosely(name) or (passage.find(option) if name != option else []):
            return exact
        parts = self._distinctive[option]
        found = [spans[-1] for part in parts if (spans := near_word(part, passage) or _by_prefix(part, passage))]
        if found and len(found) * 2 >= len(parts) and (len(found) == len(parts) or parts != stems(name) or len(found) > 1):
            return [max(found, key=lambda span: span.end - span.start)]
        return self._by_unit(name, passage)

    @staticmethod
    def _by_unit(name: str, passage: Passage) -> list[Span]:
        unit = UNITS.get(fold(name)) or UNITS.get(f"°{fold(name)}")
        if unit in (None, "money"):
            return []
        spelled = [span for word, spans in passage.spans_by_stem.items() if len(word) > 1 and UNITS.get(word) == unit for span in spans]
        return [*spelled, *(quantity for quantity in passage.quantities if quantity.unit == unit)]

    def _periods(self, passage: Passage) -> list[tuple[Span, str]]:
        """Frequencies match by length: "every three months" is quarterly, and not monthly."""
        lengths = {option: _PERIODS.get("".join(words(option))) for option in self.names}
        if not any(lengths.values()):
            return []
        return [
            (Span(*found.span()), option)
            for found in _PERIOD.finditer(passage.digitized)
            for option, days in lengths.items()
            if days and abs(_length(found) / days - 1) < 0.1
        ]

    def find(self, source: Source) -> list[Span]:
        if source.role in ("tool", "system"):
            return source.passage.find(self.names[self.text]) if len(self.names[self.text]) > 2 else []
        return [span for span, option in self._named(source) if option == self.text]

    def candidates(self, source: Source) -> Iterator[Span]:
        return (span for span, _ in self._named(source))

    def misreading(self) -> tuple[Citation, str] | None:
        for user in reversed(self.transcript.request):
            for span, option in self._periods(user.passage):
                return Citation(user, span), f"that is {option}"
        return None

    def is_readable(self) -> bool:
        return not self.transcript.is_foreign or any(self._named(user) for user in self.transcript.request)

    def resemblance(self) -> Signals:
        said = frozenset().union(*(user.passage.stems for user in self.transcript.users[-12:]))
        own = stems(f"{self.names.get(self.text, '')} {self._gloss(self.text)}")
        return {"coverage": len(own & said) / max(len(own), 1)}

    def _gloss(self, option: str) -> str:
        """What the description says just after the option, as in "'p1' (an outage)"."""
        found = re.search(rf"\b{re.escape(option)}['\"`]? ?(?:\(|for|=|:|means|-) ?([^,;.)]{{1,80}})", self.leaf.description)
        return found[1] if found and self.names.get(option) == option else ""

    def meaning(self, encoder: Encoder) -> Signals:
        others = [option for option in self.names if option != self.text][:_MAX_EMBEDDED_OPTIONS]
        texts = {o: " ".join(words(f"{self.names[o]} {self._gloss(o)}")) for o in sorted([self.text, *others])}
        options = encoder.embed(*texts.values())
        scores = max(
            (dict(zip(texts, options @ encoder.embed(user.message.text)[0], strict=True)) for user in self.transcript.request[-3:]),
            key=lambda by_option: max(by_option.values()),
        )
        own, best_other = float(scores[self.text]), float(max((scores[option] for option in others), default=0))
        runner_up = float(sorted(scores.values())[-2]) if others else 0.0
        preference = best_other - runner_up if best_other > max(own, _RELATED) else 0.0
        return {"similarity": own, "margin": own - best_other, "preference": preference}


def _by_prefix(part: str, passage: Passage) -> list[Span]:
    """ "asc" for "ascending", "veg" for "vegetarian"."""
    if len(part) < 3 or not part.isalpha():
        return []
    longer = (word for word in passage.spans_by_stem if word.startswith(part) and (len(part) > 3 or len(word) > 5))
    return [span for word in longer if word not in STOP_WORDS and stem(word) == word for span in passage.spans_by_stem[word]]


def _length(found: re.Match[str]) -> float:
    if found["word"]:
        return _PERIODS[found["word"]]
    days = _DAYS.get(found["unit"], 7 if found["unit"].endswith("day") else 1)
    count, times = (found["count"] or "1").strip(), (found["times"] or "once").split()[0]
    return days * (2 if count == "other" else int(count)) / ({"once": 1, "twice": 2}.get(times) or int(times) or 1)
