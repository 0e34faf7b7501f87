"""A choice by place in the assistant's list: "the second one", "option 3", "the middle one"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from askfirst.checker.dialogue.rejections import is_rejected
from askfirst.checker.lang import parts_of
from askfirst.checker.lang.text import Span, stems
from askfirst.checker.parsing.transcript import Citation, Source

T = TypeVar("T")

_LETTER = re.compile(r"(?i)(?:option )?\(?([a-f])\)?(?:[,.]? (?:please|thanks|then))?\W*")
_BARE_DIGIT = re.compile(r"(?P<number>[1-9])\W*")


@dataclass(frozen=True)
class Pick:
    citation: Citation
    index: int | None
    """None for the middle."""

    def among(self, listed: Sequence[T]) -> T | None:
        if self.index is None:
            return listed[1] if len(listed) == 3 else None
        return listed[self.index] if len(listed) > max(self.index, 1) else None


def read_pick(user: Source) -> Pick | None:
    """The one place that the reply names, if it names just one."""
    if user.prompt is None:
        return None
    passage, listing = user.passage, user.prompt.passage
    if (digit := _BARE_DIGIT.fullmatch(passage.folded)) and _asks_for_a_place(user.prompt, digit["number"]):
        return Pick(Citation(user, Span(0, 1)), int(digit["number"]) - 1)
    if (letter := _LETTER.fullmatch(passage.text.strip())) and re.search(rf"(?i)\b{letter[1]}[).:]", listing.text):
        return Pick(Citation(user, Span(*letter.span(1))), ord(letter[1].lower()) - ord("a"))
    places = list(passage.cue("place").finditer(passage.folded))
    places = places or [
        found for found in passage.cue("place").finditer(passage.digitized) if "number" in parts_of(found)
    ]
    if len(places) != 1:
        return None
    (place,) = places
    span, parts = Span(*place.span()), parts_of(place)
    noun = passage.stems_in(Span(*place.span("next"))) if "next" in parts else frozenset()
    is_about_the_list = not noun or noun & (listing.stems | stems("option choice"))
    is_date = any(span.overlaps(day) for day in passage.dates if day.month or day.shift is not None)
    if is_date or not is_about_the_list or is_rejected(pick := Citation(user, span)):
        return None
    index = passage.language.places[parts["word"]] if "word" in parts else int(parts["number"]) - 1
    return Pick(pick, None if index == "middle" else int(index))


def _asks_for_a_place(question: Source, digit: str) -> bool:
    """A lone digit is a place after "Which one?", unless it may be one of the values on offer."""
    passage = question.passage
    is_a_value = re.search(rf"(?<![\d.]){digit}(?![\d.)])", passage.folded)
    is_numbered = all(re.search(rf"(?<![\d.]){number}[.)] ", passage.folded) for number in ("1", digit))
    return not is_a_value and (is_numbered or any(map(passage.cue("which").search, passage.questions[-1:])))
