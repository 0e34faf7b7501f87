"""Names of people, places and things, and the standard codes that stand for some of them."""

import re
from collections.abc import Iterator
from functools import cached_property

from rapidfuzz import fuzz, process

from askfirst.grounding.encoder import Encoder
from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.base import Kind, Matcher, Signals
from askfirst.grounding.meaning import to_messages, to_words
from askfirst.grounding.mentions.codes import System, codes_of, read_places
from askfirst.grounding.passage import Passage
from askfirst.grounding.text import STOP_WORDS, WORD, Span, fold, stems, words
from askfirst.grounding.transcript import Citation, Source, Transcript, whole

_PROPER_NAME = re.compile(r"(?<![\w'’])[A-ZÀ-Þ][\w'’-]+(?: [A-ZÀ-Þ][\w'’-]+)*")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]\.?){2,5}(?![a-z\w])|\b(?:nyc|la|sf|dc)\b")
_PLACE_WORDS = r"city|location|place|town|destination|origin|area|where|address|from|to"
_ROUTE_WORDS = r"from|to|origin|destination|address|pickup|dropoff"
_LOCATIVE = re.compile(r"\b(?:in|at|near|around) $")
_INTERJECTIONS = stems("yes no ok")
_SPELLING_SCORE = 80
_NICKNAME_PREFIX = 4


class NameMatcher(Matcher):
    def __init__(self, leaf: Leaf, transcript: Transcript, kind: Kind = "name") -> None:
        super().__init__(leaf, transcript)
        self.kind = kind

    @cached_property
    def head(self) -> str:
        """ "Austin" of "Austin, TX": the rest is common knowledge, which the model may add."""
        head, _, rest = self.text.partition(",")
        return head if rest and self.leaf.mentions(_PLACE_WORDS) and not re.search(r"\d", self.text) else self.text

    @cached_property
    def parts(self) -> frozenset[str]:
        """The words that the user must have said, leaving out those that the parameter supplies itself."""
        own = stems(self.head)
        return own - self.leaf.topic - {"citi", "inc", "ltd"} or own

    def find(self, source: Source) -> list[Span]:
        passage = source.passage
        if found := passage.find_loosely(self.text) or passage.find_loosely(self.head):
            return found
        if source.role in ("tool", "system") or not 0 < len(self.parts) <= 12:
            return []
        spans = [near_word(part, passage) for part in self.parts]
        if all(spans):
            lasts = [found[-1] for found in spans]
            return [Span(min(span.start for span in lasts), max(span.end for span in lasts))]
        return self._abbreviations(passage)

    def _abbreviations(self, passage: Passage) -> list[Span]:
        name = words(self.head)
        initials = {"".join(word[0] for word in name if keep or word not in STOP_WORDS) for keep in (True, False)}
        spans = [
            Span(*found.span())
            for found in _ABBREVIATION.finditer(passage.text)
            if len(name) > 1 and {(short := fold(found[0]).replace(".", "")), short.removesuffix("c")} & initials
        ]
        if not spans and re.fullmatch("[a-z]{3,5}", short := fold(self.text)):
            spelled = r"\b" + r"\w+ (?:of |and )?".join(short) + r"\w+"
            return [Span(*found.span()) for found in re.finditer(spelled, passage.folded[:5000])]
        dotted = re.search(r"(?:[A-Z]\.){2,}", self.text)
        return spans or (passage.find(dotted[0].replace(".", "")) if dotted else [])

    def derive(self) -> list[Citation] | None:
        """A city by the code of its airport or by a clipped name, such as "Vegas" or "Philly"."""
        if re.fullmatch("[A-Z]{2,5}", self.text):
            return self._spelled_out()
        if not self.leaf.mentions(_PLACE_WORDS):
            return None
        city, airports = words(self.head), codes_of(self.head.title(), "airport")
        for user in reversed(self.transcript.users[-12:] if airports else ()):
            for span in proper_names(user.passage, anywhere=True):
                said = words(user.passage.quote(span))
                is_clipped = any(
                    word[:_NICKNAME_PREFIX] == city[-1][:_NICKNAME_PREFIX] for word in said if len(word) > 3
                )
                if (is_clipped and len(said) < len(city) + (len(city) == 1)) or _is_local_name(said, city):
                    return [Citation(user, span)]
            for code in user.passage.codes("airport"):
                if code.codes & airports and user.passage.text[code.start].isupper():
                    return [Citation(user, code)]
        return None

    def _spelled_out(self) -> list[Citation] | None:
        """A symbol made of the letters of a name that the user gave, as MSFT is of Microsoft."""
        letters = fold(self.text)
        names = (Citation(user, span) for user in self.transcript.users[-12:] for span in proper_names(user.passage))
        fitting = [name for name in names if fold(name.text)[0] == letters[0] and set(letters) <= set(fold(name.text))]
        return fitting[-1:] or None

    def candidates(self, source: Source) -> Iterator[Span]:
        passage = source.passage
        if self.kind == "category":
            return iter(())
        return (span for span in proper_names(passage) if not passage.date_cover.overlaps(span))

    def suits(self, candidate: Citation) -> bool:
        is_place = self.leaf.mentions(_PLACE_WORDS) or bool(codes_of(self.head, "airport"))
        return is_place and not self.leaf.is_named(_ROUTE_WORDS) and _LOCATIVE.search(candidate.before) is not None

    def is_readable(self) -> bool:
        """A city may have been named as its own people spell it: "Köln" for Cologne."""
        names = (c.text for user in self.transcript.request for c in self._located(user))
        accented = [name for name in names if not name.isascii()] if self.leaf.mentions(_PLACE_WORDS) else []
        if self.kind == "name" and accented and not self.transcript.is_foreign and codes_of(self.head, "airport"):
            return all(codes_of(name, "airport") for name in accented)
        return super().is_readable()

    def _located(self, user: Source) -> Iterator[Citation]:
        names = (Citation(user, span) for span in self.candidates(user))
        return (name for name in names if _LOCATIVE.search(name.before))

    def resemblance(self) -> Signals:
        said = self.transcript.users[-12:]
        found = [part for part in list(self.parts)[:20] if any(near_word(part, user.passage) for user in said)]
        known = frozenset().union(*(s.passage.stems for s in (*self.transcript.results[-3:], *self.transcript.prompts)))
        return {
            "coverage": len(found) / max(len(self.parts), 1),
            "all_words": float(bool(self.parts) and self.parts <= known.union(found)),
            "unsaid_digits": float(any(part.isdigit() for part in self.parts.difference(found))),
            "proper": float(self.text[:1].isupper()),
            "foreign": float(self.transcript.is_foreign),
        }

    def meaning(self, encoder: Encoder) -> Signals:
        if self.kind != "category" and (self.text[:1].isupper() or len(self.text) > 40):
            return {}  # that one name is like another is no support for it
        value = encoder.embed(" ".join(words(self.head)))
        return {
            "message_similarity": float(to_messages(encoder, self.transcript, value)[0]),
            "word_similarity": float(to_words(encoder, self.transcript, self.leaf, value)[0]),
        }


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
        return [code for code in passage.codes(self.system) if code.codes & self.codes]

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
        is_proper = self.system != "currency"
        for code in passage.codes(self.system):
            starts_sentence = passage.sentence(code).start == code.start and self.system == "airport"
            if not is_proper or (passage.text[code.start].isupper() and not starts_sentence):
                yield code

    def suits(self, candidate: Citation) -> bool:
        return True

    def derive(self) -> list[Citation] | None:
        """The country, state or zone of a city that was named, or the language in which the user writes."""
        users = self.transcript.users[-12:]
        if self.system == "language" and users and not any(any(self.candidates(user)) for user in users):
            return [whole(users[-1])] if ("en" in self.codes) != self.transcript.is_foreign else None
        if any(any(self.candidates(user)) for user in self.transcript.request) and self.system != "timezone":
            return None
        places = [
            Citation(u, c)
            for u in users
            for c in read_places(u.passage.text[:5000], self.system)
            if c.codes & self.codes
        ]
        return places[-1:] or None

    def meaning(self, encoder: Encoder) -> Signals:
        return {}


def _is_local_name(said: list[str], city: list[str]) -> bool:
    """ "München" for Munich: it starts alike, and is not the name of another city."""
    return len(said) == len(city) == 1 and said[0][:3] == city[0][:3] and not codes_of(said[0].title(), "airport")


def near_word(wanted: str, passage: Passage) -> list[Span]:
    """Where a stem stands, allowing for a slip of spelling in a longer word."""
    index = passage.spans_by_stem
    if wanted in index or len(wanted) < 5 or not wanted.isalpha():
        return index.get(wanted, [])
    best = process.extractOne(wanted, index.keys(), scorer=fuzz.ratio, score_cutoff=_SPELLING_SCORE)
    return index[best[0]] if best and best[0][0] == wanted[0] and len(best[0]) > 4 else []


def proper_names(passage: Passage, anywhere: bool = False) -> Iterator[Span]:
    """Capitalised words. At the start of a sentence the capital says nothing, unless the name is all of it."""
    for found in _PROPER_NAME.finditer(passage.text[:20_000]):
        span = Span(*found.span())
        sentence = passage.sentence(span)
        is_alone = not WORD.search(passage.text, span.end, sentence.end)
        if span.start == sentence.start and not anywhere and not is_alone:
            span = Span(span.start + len(found[0].partition(" ")[0]) + 1, span.end)
        if span.start < span.end and stems(passage.quote(span)) - _INTERJECTIONS:
            yield span
