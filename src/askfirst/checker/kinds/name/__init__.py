"""Names of people, places and things."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process

from askfirst.checker.kinds.base import Matcher, Signals
from askfirst.checker.lang.lexicon import glossed_names, is_english
from askfirst.checker.lang.sounds import find_spoken
from askfirst.checker.lang.text import STOP_WORDS, Span, fold, has_east_asian, stem, stems, words
from askfirst.checker.parsing.mentions.codes import System, codes_of
from askfirst.checker.parsing.passage import Passage, read
from askfirst.checker.parsing.proper_names import cities, proper_names
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf
from askfirst.core.lazy import cached_property

_ABBREVIATION = re.compile(r"\b(?:[A-Z]\.?){2,5}(?![a-z\w])|\b(?:nyc|la|sf|dc)\b")
PLACE_WORDS = r"city|location|place|town|destination|origin|area|where|address|from|to"
_ROUTE_WORDS = r"from|to|origin|destination|address|pickup|dropoff"
_REGION = re.compile(r", [A-Z]{2}$")
_PLACES: tuple[System, ...] = ("country", "airport")
_SPELLING_SCORE = 80
_CATEGORIES = (
    r"types?|kind|categor(?:y|ies)|genres?|cuisine|style|class|mode|level|status|condition|operation|operator"
    r"|action|intent"
)


class NameMatcher(Matcher):
    kind = family = "name"
    is_name = is_paraphrased = True

    @cached_property
    def head(self) -> str:
        """ "Austin" of "Austin, TX": the rest is common knowledge, which the model may add."""
        head, _, rest = re.sub(r"(?<=[a-z]) (?=(?:[A-Z]\.){2}$)", ",", self.text).partition(",")
        return head if rest and self.leaf.mentions(PLACE_WORDS) and not re.search(r"\d", self.text) else self.text

    @cached_property
    def parts(self) -> frozenset[str]:
        """The words that the user must have said, leaving out those that the parameter supplies itself."""
        own = frozenset(map(stem, words(self.head))) if "_" in self.head else stems(self.head)
        if has_east_asian(self.head) and (terms := read(self.head, self.transcript.language).terms):
            is_translated = not self.transcript.has_other_script
            own = frozenset(stem(t.glosses[0].lower()) if is_translated and t.glosses else t.stem for t in terms)
        return own - self.leaf.topic - {"citi", "inc", "ltd"} or own

    def find(self, source: Source) -> list[Span]:
        passage = source.passage
        if found := passage.find_loosely(self.text) or passage.find_loosely(self.head):
            return found
        if (
            not passage.language.is_spaced
            and source.role != "tool"
            and (spoken := find_spoken(self.head, passage.folded))
        ):
            return spoken
        if source.role in ("tool", "system") or not 0 < len(self.parts) <= 12:
            return []
        spans = [near_word(part, passage) for part in self.parts]
        if all(spans) and not self._is_another_place(passage.quote(spans[0][-1])):
            lasts = [found[-1] for found in spans]
            return [Span(min(span.start for span in lasts), max(span.end for span in lasts))]
        return self._abbreviations(passage)

    def _is_another_place(self, said: str) -> bool:
        """Austria is no misspelling of Australia."""
        is_alike = len(self.parts) == 1 and said.istitle() and stem(fold(said)) not in self.parts and said.isascii()
        pairs = ((codes_of(said, system), codes_of(self.head, system)) for system in _PLACES if is_alike)
        return any(theirs and own and not theirs & own for theirs, own in pairs)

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
        """A city by its airport or a clipped name, or an airport by its city."""
        is_a_code = re.fullmatch("[A-Z]{2,5}", self.text) is not None
        may_be_a_place = is_a_code or self.leaf.mentions(PLACE_WORDS)
        airports = codes_of(self.head if is_a_code else self.head.title(), "airport") if may_be_a_place else frozenset()
        for user in reversed(self.transcript.users[-12:] if airports else ()):
            if same := _clipped(self.head, user.passage) or [
                city for city in cities(user.passage) if city.codes & airports
            ]:
                return [Citation(user, same[0])]
        return None

    def candidates(self, source: Source) -> Iterator[Span]:
        passage = source.passage
        names = (
            span for span in proper_names(passage) if not _REGION.match(passage.text, max(span.start - 2, 0), span.end)
        )
        return (span for span in names if not passage.date_cover.overlaps(span))

    def suits(self, candidate: Citation) -> bool:
        is_place = self.leaf.mentions(PLACE_WORDS) or bool(codes_of(self.head, "airport"))
        if not is_place or self.leaf.is_named(_ROUTE_WORDS):
            return False
        return candidate.follows("located_before") or any(
            map(candidate.span.overlaps, cities(candidate.source.passage))
        )

    def is_readable(self) -> bool:
        """A city may have been named as its own people spell it: "Köln" for Cologne."""
        if self.transcript.is_foreign and not self.transcript.is_unread and not has_east_asian(self.text):
            return self._is_readable_abroad()
        names = (c.text for user in self.transcript.request for c in self._located(user))
        accented = [name for name in names if not name.isascii()] if self.leaf.mentions(PLACE_WORDS) else []
        if self.is_name and accented and not self.transcript.is_foreign and codes_of(self.head, "airport"):
            return all(codes_of(name, "airport") for name in accented)
        return super().is_readable()

    def _is_readable_abroad(self) -> bool:
        """An English value may be a translation that the lexicon lacks. A name that it holds would be found."""
        language = self.transcript.language
        if self.parts & glossed_names(language) or any(map(str.isdigit, self.parts)):
            return True
        return language.is_spaced and not all(map(is_english, self.parts))

    def _located(self, user: Source) -> Iterator[Citation]:
        names = (Citation(user, span) for span in self.candidates(user))
        return (name for name in names if name.follows("located_before"))

    def resemblance(self) -> Signals:
        said = self.transcript.users[-12:]
        found = [part for part in list(self.parts)[:20] if any(near_word(part, user.passage) for user in said)]
        known = frozenset().union(*(s.passage.stems for s in (*self.transcript.results[-3:], *self.transcript.prompts)))
        return {
            "coverage": -len(found) / max(len(self.parts), 1),
            "all_words": -float(bool(self.parts) and self.parts <= known.union(found)),
            "unsaid_digits": float(any(part.isdigit() for part in self.parts.difference(found))),
            "proper": float(self.text[:1].isupper()),
            "foreign": -float(self.transcript.is_foreign),
        }


def _clipped(name: str, passage: Passage) -> list[Span]:
    """ "San Fran" or "Vegas": each word starts one of the name's last words, and together they name no other place."""
    parts, spans = words(name), proper_names(passage, anywhere=True)
    said = ((span, words(passage.quote(span))) for span in spans if span.end - span.start > 3)
    starts = (
        span for span, own in said if len(own) <= len(parts) and all(map(str.startswith, parts[-len(own) :], own))
    )
    return [span for span in starts if not codes_of(passage.quote(span), "airport") - codes_of(name, "airport")]


class CategoryMatcher(NameMatcher):
    """A sort of thing, where the schema lists no options: a genre, a cuisine."""

    kind = family = "category"
    is_name = False

    def candidates(self, source: Source) -> Iterator[Span]:
        return iter(())

    def is_readable(self) -> bool:
        """In another language, any word may stand for it."""
        return not self.transcript.is_foreign and super().is_readable()


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    return [(CategoryMatcher if leaf.text and leaf.is_named(_CATEGORIES) else NameMatcher)(leaf, transcript)]


def near_word(wanted: str, passage: Passage) -> list[Span]:
    """Where a stem stands, allowing for a slip of spelling in a longer word."""
    index = passage.spans_by_stem
    if wanted in index or len(wanted) < 5 or not wanted.isalpha():
        return index.get(wanted, [])
    alike = passage.stems_by_initial.get(wanted[0])
    best = alike and process.extractOne(wanted, alike, scorer=fuzz.ratio, score_cutoff=_SPELLING_SCORE)
    return index[best[0]] if best else []
