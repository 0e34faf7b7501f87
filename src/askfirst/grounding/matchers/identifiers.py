"""Ids, keys, email addresses, phone numbers, URLs and paths: values that must be copied exactly."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from rapidfuzz.distance import OSA

from askfirst.grounding.leaves import Leaf
from askfirst.grounding.matchers.base import Matcher, Signals
from askfirst.grounding.passage import Passage
from askfirst.grounding.text import WORD, Span, fold, squeeze, stems, words
from askfirst.grounding.transcript import Citation, Source, Transcript

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+", re.ASCII)
PHONE = re.compile(r"(?<![\w.-])\+?\(?\d(?:[ ().-]{0,2}\d){6,16}(?!\w)", re.ASCII)
_TOKEN = re.compile(r"[a-z0-9]+(?:[-_.:/][a-z0-9]+)*")
_SPOKEN_MARKS = {"@": " at ", ".": " dot ", "-": " dash ", "_": " underscore "}
_LINK = re.compile(r"(?:[a-z][a-z0-9+]*://)?(?:www\.)?(?P<host>[^/?#]*)(?P<rest>.*)", re.DOTALL)
_SEARCHED_RESULTS = 8
_SEARCHED_WORDS = 300


def _shape(text: str) -> str:
    return (
        re.sub(r"[^\W_]+", "x", text)
        + ("0" if re.search(r"\d", text) else "")
        + ("a" if re.search("[a-z]", text) else "")
    )


class IdentifierMatcher(Matcher):
    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.kind = "identifier"
        self.folded = fold(self.text)
        self.is_email = "@" in self.text or (not self.text and leaf.mentions("e ?-?mail"))
        self.is_phone = leaf.mentions(r"(?:tele)?phone|mobile|cell|e\.?164|sms|whatsapp") or self.text.startswith("+")

    def find(self, source: Source) -> list[Span]:
        passage = source.passage
        if found := passage.find_loosely(self.text):
            return found
        if self.is_email:
            return passage.find_loosely(re.sub(r"[@._-]", lambda mark: _SPOKEN_MARKS[mark[0]], self.text))
        if self.is_phone:
            return [span for span in self.candidates(source) if self._is_same_phone(passage.quote(span))]
        if self.text.isdigit() and len(self.text) < 16 and source.role == "user":
            whole = [q for q in passage.quantities if int(self.text) in q.readings and not q.is_ordinal]
            return [*whole] or self._dictated(passage)
        return []

    def _dictated(self, passage: Passage) -> list[Span]:
        """Digit by digit, as in speech: "seven four zero, nine nine two"."""
        numbers = passage.quantities[:100]
        for first in range(len(numbers)):
            digits = ""
            for number in numbers[first:]:
                digits += f"{number.readings[0]:.0f}"
                if not self.text.startswith(digits):
                    break
                if digits == self.text and number.end - numbers[first].start < 9 * len(digits):
                    return [Span(numbers[first].start, number.end)]
        return []

    def _is_same_phone(self, said: str) -> bool:
        """National and international forms differ by a trunk zero and a country code."""
        shorter, longer = sorted((re.sub(r"\(0\)|\D", "", text).lstrip("0") for text in (said, self.text)), key=len)
        return len(shorter) >= 7 and longer.endswith(shorter) and len(longer) - len(shorter) <= 3

    def candidates(self, source: Source) -> Iterator[Span]:
        pattern = EMAIL if self.is_email else PHONE if self.is_phone else _TOKEN
        for found in pattern.finditer(source.passage.folded):
            is_code = len(found[0]) > 2 and re.search(
                r"[./]" if self.kind == "address" else r"\d|[a-z][-_][a-z]", found[0]
            )
            if pattern is not _TOKEN or is_code:
                yield Span(*found.span())

    def suits(self, candidate: Citation) -> bool:
        said = fold(candidate.text)
        if self.is_email or self.is_phone:
            return True
        return (
            _shape(said) == _shape(self.folded)
            and said[:2] == self.folded[:2]
            and abs(len(said) - len(self.folded)) < 2
        )

    def competes(self, own: Citation, rival: Citation) -> bool:
        return self.is_email or self.is_phone or _shape(fold(rival.text)) == _shape(fold(own.text))

    def derive(self) -> list[Citation] | None:
        """A prefix that the description prescribes, before a number that the user gave."""
        parts = re.fullmatch(r"([a-z]{1,8})[-_#]?0*(\d{2,})", self.folded)
        if parts and parts[1] in words(self.leaf.description) + self.leaf.name_words:
            return [Citation(s, span) for s in self.transcript.users for span in s.passage.find(parts[2])][-1:] or None
        return None

    def original(self) -> Citation | None:
        letters = squeeze(self.text).encode("ascii", "ignore").decode()
        if not 4 <= len(letters) <= 100:
            return None
        allowed = len(letters) // 5 if self.kind == "address" else 1 if len(letters) < 10 else 2
        for source in reversed((*self.transcript.results[-_SEARCHED_RESULTS:], *self.transcript.users)):
            for span in chain(self.candidates(source), self._spaced_codes(source)):
                said = squeeze(source.passage.quote(span))
                pair = (said[-9:], letters[-9:]) if self.is_phone else (said, letters)
                if 0 < OSA.distance(*pair, score_cutoff=allowed) <= allowed:
                    return Citation(source, span)
        return None

    def _spaced_codes(self, source: Source) -> Iterator[Span]:
        """Runs of as many words as the value has parts: a plate or an IBAN is written with spaces."""
        size = len(WORD.findall(self.text))
        if source.role != "user" or size < 2 or self.kind == "address":
            return
        tokens = list(islice(WORD.finditer(source.passage.folded), _SEARCHED_WORDS))
        for first, last in zip(tokens, tokens[size - 1 :], strict=False):
            if re.search(r"\d", source.passage.folded[first.start() : last.end()]):
                yield Span(first.start(), last.end())

    def is_readable(self) -> bool:
        return not self.text.isalpha() or super().is_readable()

    def resemblance(self) -> Signals:
        parts = stems(self.text)
        said = frozenset().union(*(user.passage.stems for user in self.transcript.users))
        return {"all_words": float(bool(parts) and parts <= said)}


class AddressMatcher(IdentifierMatcher):
    """URLs and file paths, which models rightly put together from parts."""

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.kind = "address"
        self.is_email = self.is_phone = False
        link = _LINK.fullmatch(self.folded)
        self.host, self.rest = (link["host"], link["rest"]) if link else ("", "")

    def find(self, source: Source) -> list[Span]:
        bare = (self.host + self.rest).rstrip("/").removeprefix("./")
        return source.passage.find(self.text) or source.passage.find(bare)

    def derive(self) -> list[Citation] | None:
        """Each segment was given somewhere, or is in the description: a file name may join a folder from a listing."""
        citations = []
        for segment in re.findall(r"[^/\\?&=~]+", f"{self.host}/{self.rest}")[:30]:
            found = (Citation(s, span) for s in reversed(self.transcript.sources) for span in s.passage.find(segment))
            if citation := next(found, None):
                citations.append(citation)
            elif segment not in fold(self.leaf.description):
                return None
        return citations[-3:] or None

    def resemblance(self) -> Signals:
        parts = stems(self.host + self.rest) - {"com", "org", "api"}
        said = frozenset().union(*(source.passage.stems for source in self.transcript.sources[-12:]))
        return {
            "coverage": len(parts & said) / max(len(parts), 1),
            "known_host": float(any(s.passage.find(self.host) for s in self.transcript.sources if "." in self.host)),
        }
