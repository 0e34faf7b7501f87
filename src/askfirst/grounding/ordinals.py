"""A choice by place in the assistant's list: "the second one", "option 3", "the middle one"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from askfirst.grounding.text import Span, stems
from askfirst.grounding.transcript import Citation, Source

T = TypeVar("T")

_PLACES = {
    **dict.fromkeys(("second to last", "second-to-last", "second last", "next to last", "penultimate"), -2),
    **dict.fromkeys(("first", "top", "former"), 0),
    **dict.fromkeys(("last", "latter", "final", "bottom"), -1),
    "second": 1,
    "third": 2,
    "fourth": 3,
    "fifth": 4,
    "middle": None,
}
_PLACE = re.compile(
    r"(?:\b(?:the|that) |^(?=\w+(?: one| option|[.!]?$)))"
    rf"(?:(?P<word>{'|'.join(_PLACES)})|(?P<nth>[1-9])(?:st|nd|rd|th)(?= one| option))\b(?P<next> \w+)?"
    r"|(?:\boption|\bnumber|\bno\.|#) ?(?P<number>[1-9])\b(?!\d)"
)
_BARE_DIGIT = re.compile(r"(?P<number>[1-9])\W*")
_NEGATED = re.compile(r"\b(?:not|except|but) $")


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
    places = list(_PLACE.finditer(passage.folded))
    if len(places) != 1:
        return None
    (place,) = places
    span, noun = Span(*place.span()), stems(place["next"] or "")
    is_about_the_list = not noun or noun & (listing.stems | stems("option choice"))
    is_date = any(span.overlaps(day) for day in passage.dates if day.month or day.shift is not None)
    if is_date or not is_about_the_list or _NEGATED.search(passage.folded, max(span.start - 10, 0), span.start):
        return None
    index = _PLACES[place["word"]] if place["word"] else int(place["nth"] or place["number"]) - 1
    return Pick(Citation(user, span), index)


def _asks_for_a_place(question: Source, digit: str) -> bool:
    """A lone digit is a place after "Which one?", unless it may be one of the values on offer."""
    passage = question.passage
    is_a_value = re.search(rf"(?<![\d.]){digit}(?![\d.)])", passage.folded)
    return not is_a_value and any(re.match(r"wh(?:ich|o)\b", asked) for asked in passage.questions[-1:])
