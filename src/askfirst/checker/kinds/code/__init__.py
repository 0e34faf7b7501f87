"""The standard codes that stand for countries, states, currencies, languages, airports and time zones."""

import re
from collections.abc import Iterator
from itertools import islice

from askfirst.checker.kinds.base import Matcher
from askfirst.checker.kinds.name import PLACE_WORDS, NameMatcher
from askfirst.checker.lang.sounds import find_spoken
from askfirst.checker.lang.text import STOP_WORDS, Span, fold
from askfirst.checker.parsing.mentions.codes import System, airport_names, codes_of, places_of
from askfirst.checker.parsing.passage import Passage
from askfirst.checker.parsing.proper_names import cities
from askfirst.checker.parsing.transcript import Citation, Source, Transcript, whole
from askfirst.checker.schema.leaves import Leaf

_PEOPLE = re.compile(r"\b(?P<root>[A-Z][a-z]{2,}?)(?:i?an|ese|ish|i)\b")
_SYSTEMS: dict[System, str] = {
    "airport": r"iata|airports?",
    "currency": r"currenc(?:y|ies)|4217",
    "timezone": r"time ?zones?|tz|iana",
    "language": r"languages?|lang|locale|639(?:-1)?",
    "country": r"country|countries|nationality|3166(?:-1)?",
    "state": r"states?|province",
}
_ANY_SYSTEM = "|".join(_SYSTEMS.values())
_BARE_CODES: tuple[System, ...] = ("currency", "airport")


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    system = _system(leaf, leaf.text) if 0 < len(leaf.text) < 60 and leaf.text not in ("on", "off") else None
    return [CodeMatcher(leaf, transcript, system)] if system else []


def _system(leaf: Leaf, text: str) -> System | None:
    is_short = len(text) < 6
    if not (text.isupper() or leaf.is_named(_ANY_SYSTEM) or ((is_short or "/" in text) and leaf.mentions(_ANY_SYSTEM))):
        return None
    hinted = [
        system
        for system, pattern in _SYSTEMS.items()
        if leaf.is_named(pattern) or (leaf.mentions(pattern) and (is_short or system == "timezone"))
    ]
    # Two capitals are a country code even where no country has them.
    if leaf.is_named(_SYSTEMS["country"]) and re.fullmatch("[A-Z]{2}", text):
        return "country"
    is_bare = re.fullmatch("[A-Z]{3}", text) and (not leaf.description or leaf.mentions(PLACE_WORDS))
    bare = _BARE_CODES if is_bare and not leaf.options and not leaf.is_named("symbol|ticker") else ()
    return next((system for system in (*hinted, *bare) if codes_of(text, system)), None)


class CodeMatcher(NameMatcher):
    kind, is_name, is_paraphrased = "code", False, False
    may_be_a_unit = True

    def __init__(self, leaf: Leaf, transcript: Transcript, system: System) -> None:
        super().__init__(leaf, transcript)
        self.system = system
        self.codes = codes_of(self.text, system)

    def find(self, source: Source) -> list[Span]:
        passage = source.passage
        is_short = len(self.text) <= 3 and self.text.isalpha()
        literal = [s for s in passage.find(self.text) if not is_short or self._is_meant(passage, s)]
        if literal or (source.role == "tool" and len(passage.text) > 2000):
            return literal
        named: list[Span] = [code for code in passage.codes(self.system) if code.codes & self.codes]
        if named or self.system != "airport" or passage.language.is_spaced:
            return named
        return [span for name in sorted(airport_names(self.codes)) for span in find_spoken(name, passage.folded)]

    def is_converted(self, mention: Citation) -> bool:
        return mention.source.passage.language.is_spaced

    def _is_meant(self, passage: Passage, span: Span) -> bool:
        """Tells the codes "IT" and "no" from the everyday words."""
        said = passage.quote(span)
        return (
            said.isupper()
            or (fold(said) not in STOP_WORDS and said != "no")
            or passage.text.endswith(('"', "'"), 0, span.start)
        )

    def candidates(self, source: Source) -> Iterator[Span]:
        passage = source.passage
        is_proper = self.system != "currency" and not (self.system == "language" and passage.is_foreign)
        for code in passage.codes(self.system):
            first = passage.text[code.start]
            starts_sentence = (
                first.isupper() and passage.sentence(code).start == code.start and self.system == "airport"
            )
            if not is_proper or (not first.islower() and not starts_sentence):
                yield code

    def suits(self, candidate: Citation) -> bool:
        return True

    def is_readable(self) -> bool:
        is_named = any(any(self.candidates(user)) for user in self.transcript.request)
        return (is_named and not self.transcript.is_unread and self.system != "airport") or Matcher.is_readable(self)

    def derive(self) -> list[Citation] | None:
        """The country, state or zone of a city that was named, or the language in which the user writes."""
        users = self.transcript.users[-12:]
        if self.system == "language" and users and not any(any(self.candidates(user)) for user in users):
            return [whole(users[-1])] if ("en" in self.codes) != self.transcript.is_foreign else None
        if any(any(self.candidates(user)) for user in self.transcript.request) and self.system != "timezone":
            return None
        places = [
            Citation(u, c)
            for u in (users if self.system in ("country", "state", "timezone") else ())
            for c in places_of(cities(u.passage), self.system)
            if c.codes & self.codes
        ]
        return places[-1:] or [said for said, codes in self._peoples(users) if codes & self.codes][-1:] or None

    def original(self) -> Citation | None:
        """The one people that the user named, where the code is of another country."""
        named = list(self._peoples(self.transcript.request))
        return named[0][0] if len(named) == 1 and self.leaf.is_required else None

    def _peoples(self, users: list[Source]) -> Iterator[tuple[Citation, frozenset[str]]]:
        """ "Canadian" or "Japanese", with the codes of the country."""
        for user in users if self.system == "country" else ():
            for found in islice(_PEOPLE.finditer(user.passage.text), 20):
                countries = (codes_of(found["root"] + end, "country") for end in ("", "a", "ia", "o", "y", "e"))
                if codes := frozenset().union(*countries):
                    yield Citation(user, Span(*found.span())), codes
