"""The standard codes that stand for countries, states, currencies, languages, airports and time zones."""

import re
from collections.abc import Iterator
from itertools import islice

from askfirst.checker.kinds.base import Matcher, Signals
from askfirst.checker.kinds.name import NameMatcher
from askfirst.checker.lang.sounds import find_spoken
from askfirst.checker.lang.text import STOP_WORDS, Span, fold
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.reading.mentions.codes import System, airport_names, codes_of, places_of
from askfirst.checker.reading.passage import Passage
from askfirst.checker.reading.proper_names import cities
from askfirst.checker.reading.transcript import Citation, Source, Transcript, whole
from askfirst.checker.schema.leaves import Leaf

_PEOPLE = re.compile(r"\b(?P<root>[A-Z][a-z]{2,}?)(?:i?an|ese|ish|i)\b")


class CodeMatcher(NameMatcher):
    def __init__(self, leaf: Leaf, transcript: Transcript, system: System) -> None:
        super().__init__(leaf, transcript, "code")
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

    def meaning(self, spare: Words, tool: frozenset[str]) -> Signals:
        return {}
