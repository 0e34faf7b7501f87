"""Ids, keys, email addresses and phone numbers: values that must be copied exactly."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice

from rapidfuzz.distance import OSA

from askfirst.checker.kinds.base import Matcher, Signals
from askfirst.checker.lang.text import WORD, Span, fold, squeeze, stems, words
from askfirst.checker.parsing.mentions.dictation import find_dictated
from askfirst.checker.parsing.passage import Passage
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.checker.schema.leaves import Leaf

IDENTIFIERS = (
    r"ids?|uuid|guid|identifier|key|token|password|secret|sku|isbn|iban|vin|plate|ref|reference|hash|sha|pin|serial"
    r"|(?:account|order|card|ticket|invoice|tracking|flight|policy|case|phone|routing|member\w*) (?:number|no|num)"
    r"|zip|zipcode|postcode|postal|phone|email|username|ip"
)
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+", re.ASCII)
PHONE = re.compile(r"(?<![\w.-])\+?\(?\d(?:(?: / |[ ()./-]{0,2})\d){6,16}(?!\w)", re.ASCII)
_DESCRIBED = re.compile(rf"(?:the )?(?:\w+ )?(?:{IDENTIFIERS})(?: of .*)?")
_TOKEN = re.compile(r"[a-z0-9]+(?:[-_.:/][a-z0-9]+)*")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z.+])\S{3,}|\d+(?:-\d+){2,}|\d{3,}-\d{3,}")
_SPOKEN_MARKS = {"@": "at|arroba", ".": "dot|punto|punkt", "-": "dash|hyphen|guion|minus", "_": "underscore"}
_SEARCHED_RESULTS = 8
_SEARCHED_WORDS = 300
_LONGEST_RUN = 8
_DIGIT = re.compile(r"\d")


def _shape(text: str) -> str:
    return (
        re.sub(r"[^\W_]+", "x", text)
        + ("0" if re.search(r"\d", text) else "")
        + ("a" if re.search("[a-z]", text) else "")
    )


def _may_be_dictated(passage: Passage) -> bool:
    has_number_words = any(passage.text[number.start].isalpha() for number in passage.quantities[:100])
    return not passage.language.is_spaced or has_number_words or len(passage.quantities) > 2


class IdentifierMatcher(Matcher):
    kind, family, is_verbatim = "identifier", "name", True
    marked_by = re.compile(r"(?=...).*?(?:\d|[a-z][-_][a-z])")

    def __init__(self, leaf: Leaf, transcript: Transcript) -> None:
        super().__init__(leaf, transcript)
        self.folded = fold(self.text)
        self.is_email = "@" in self.text or (not self.text and leaf.mentions("e ?-?mail"))
        self.is_phone = leaf.mentions(r"(?:tele)?phone|mobile|cell|e\.?164|sms|whatsapp") or self.text.startswith("+")
        self.called = "email address mailbox" if self.is_email else "number mobile" if self.is_phone else "number id"

    @property
    def is_opaque(self) -> bool:
        is_coded = _DIGIT.search(self.text) or (self.text.isupper() and self.text.isalpha())
        is_an_id = self.leaf.is_named(IDENTIFIERS) or _is_described_as_one(self.leaf)
        return len(self.text) > 4 and bool(is_coded) and is_an_id

    def find(self, source: Source) -> list[Span]:
        passage = source.passage
        if found := passage.find_loosely(self.text):
            return [span for span in found if source.role != "user" or not self._is_an_amount(span, passage)]
        if self.is_email:
            return self._as_read_out(passage) if source.role == "user" else []
        if self.is_phone:
            if written := [span for span in self.candidates(source) if self._is_same_phone(passage.quote(span))]:
                return written
        return self._as_spoken(passage) if source.role == "user" else self._with_a_version(passage)

    def _with_a_version(self, passage: Passage) -> list[Span]:
        if not self.text[-1:].isdigit() or f"{self.folded}v" not in passage.folded:
            return []
        return [Span(*found.span()) for found in re.finditer(rf"\b{re.escape(self.folded)}(?=v\d)", passage.folded)]

    def _is_an_amount(self, span: Span, passage: Passage) -> bool:
        return self.text.isdecimal() and any(q.unit == "money" and q.contains(span) for q in passage.quantities[:100])

    def _as_read_out(self, passage: Passage) -> list[Span]:
        """ "j dot okafor at mill dot example"."""
        if len(self.text) > 100 or not re.search(r" (?:at|arroba|dot|punto|punkt) ", passage.folded):
            return []
        parts = (f"(?:{re.escape(c)}|{_SPOKEN_MARKS[c]})" if c in _SPOKEN_MARKS else re.escape(c) for c in self.folded)
        return [Span(*found.span()) for found in re.finditer(rf"\b{' ?'.join(parts)}\b", passage.folded)]

    def _as_spoken(self, passage: Passage) -> list[Span]:
        code = squeeze(self.text)
        if not code.isascii() and not code[:1].isascii() and code[0] in passage.folded:
            code = code[1:]  # the province of a Chinese plate
        if code.isalpha() or not 0 < len(code) < 25 or not code.isascii():
            return []
        numbers = passage.quantities
        whole = [q for q in numbers if self.text.isdecimal() and int(code) in q.readings and not q.is_ordinal]
        return [*whole] or (find_dictated(code, passage.dictation) if _may_be_dictated(passage) else [])

    def _is_same_phone(self, said: str) -> bool:
        """National and international forms differ by a trunk zero and a country code."""
        if " / " in said and any(map(self._is_same_phone, said.split(" / "))):
            return True  # the slash may follow an area code, or part two numbers
        shorter, longer = sorted((re.sub(r"\(0\)|\D", "", text).lstrip("0") for text in (said, self.text)), key=len)
        return len(shorter) >= 7 and longer.endswith(shorter) and len(longer) - len(shorter) <= 3

    def candidates(self, source: Source) -> Iterator[Span]:
        if self.is_email or self.is_phone:
            return iter(source.passage.spans_of(EMAIL if self.is_email else PHONE))
        return iter(source.passage.spans_of(_TOKEN, holding=self.marked_by))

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
        """A prefix that the description or an error prescribes, before a number that the user gave."""
        parts = re.fullmatch(r"#?([a-z]{1,8})[-_#]?0*(\d{2,})", self.folded)
        errors = [r.message.text for r in self.transcript.results[-1:] if r.reports_error]
        told = (user.message.text for user in self.transcript.users[-1:])
        if parts and parts[1] in words(" ".join((self.leaf.description, self.leaf.name, *errors, *told))[:3000]):
            return [Citation(s, span) for s in self.transcript.users for span in s.passage.find(parts[2])][-1:] or None
        if errors and (unpadded := re.sub(r"(?<!\d)0+(?=\d)", "", self.text)) != self.text:
            return [Citation(s, span) for s in self.transcript.users for span in s.passage.find(unpadded)][-1:] or None
        return self._respelled()

    def _respelled(self) -> list[Citation] | None:
        """ "The last digit is a 1", of an id that was given before."""
        reply = self.transcript.users[-1] if self.transcript.users else None
        if not reply or not reply.prompt or not reply.passage.has("character") or not (original := self.original()):
            return None
        changed = [new for old, new in zip(squeeze(original.text), squeeze(self.text), strict=False) if old != new]
        said = [Citation(reply, span) for new in changed for span in reply.passage.find(new)[:1]]
        return [original, *said] if said and len(said) == len(changed) and original.source is not reply else None

    def original(self) -> Citation | None:
        letters = squeeze(self.text).encode("ascii", "ignore").decode()
        if not 4 <= len(letters) <= 100:
            return None
        allowed = 1 if len(letters) < 10 else 2
        for source in reversed((*self.transcript.results[-_SEARCHED_RESULTS:], *self.transcript.users)):
            for span in chain(self.candidates(source), self._spaced_codes(source)):
                said = squeeze(source.passage.quote(span))
                pair = (said[-9:], letters[-9:]) if self.is_phone else (said, letters)
                if 0 < OSA.distance(*pair, score_cutoff=allowed) <= allowed:
                    return Citation(source, span)
        return None

    def _spaced_codes(self, source: Source) -> Iterator[Span]:
        """Runs of words that are about as long as the value: a plate or an IBAN is written with spaces."""
        if source.role != "user" or not _DIGIT.search(source.passage.folded):
            return
        folded, size = source.passage.folded, len(squeeze(self.text))
        tokens = list(islice(WORD.finditer(folded), _SEARCHED_WORDS))
        for at, first in enumerate(tokens):
            run = tokens[at : at + _LONGEST_RUN]
            for last, length in zip(run[1:], islice(accumulate(len(token[0]) for token in run), 1, None), strict=True):
                if abs(length - size) < 2 and _DIGIT.search(folded, first.start(), last.end()):
                    yield Span(first.start(), last.end())

    def is_readable(self) -> bool:
        return not self.text.isalpha() or super().is_readable()

    def resemblance(self) -> Signals:
        parts = stems(self.text)
        said = frozenset().union(*(user.passage.stems for user in self.transcript.users))
        is_made_of_words = bool(parts) and parts <= said and not self.is_email
        return {"all_words": -float(is_made_of_words), "opaque": float(self.is_opaque)}


def recognise(leaf: Leaf, transcript: Transcript) -> list[Matcher]:
    is_one = is_expected(leaf) or EMAIL.fullmatch(leaf.text) or is_identifier(leaf) or _CODE.fullmatch(leaf.text)
    return [IdentifierMatcher(leaf, transcript)] if is_one else []


def is_expected(leaf: Leaf) -> bool:
    """Whether a value that was left out would be an identifier."""
    is_numbered = "string" in leaf.schema.get("type", ()) and re.search(
        r"(?i)\w (?:number|id|reference)$", leaf.summary
    )
    return not leaf.text and bool(leaf.is_named(IDENTIFIERS) or leaf.mentions("email") or is_numbered)


def _is_described_as_one(leaf: Leaf) -> bool:
    """A number whose description is "Account number" or "The ID of the order"."""
    return leaf.text.isdecimal() and len(leaf.text) > 2 and _DESCRIBED.fullmatch(fold(leaf.summary)) is not None


def is_identifier(leaf: Leaf) -> bool:
    text = leaf.text
    if re.fullmatch(r"0\d+|\+\d{7,}", text):
        return True
    if leaf.is_named(IDENTIFIERS) and (len(text.split()) < 2 or _DIGIT.search(text)):
        return True
    if _is_described_as_one(leaf):
        return True
    is_code = (leaf.is_named("code") or leaf.mentions("serial|barcode|digits")) and not text.isalpha()
    is_numbered = len(text) > 2 and leaf.name_words[1:][-1:] in (["number"], ["no"], ["nr"])
    return isinstance(leaf.value, str) and bool(text) and (is_code or is_numbered or (text.isdigit() and len(text) > 8))
