"""Codes as they are spoken: "kilo tango romeo eight one five", "double two", 幺三八, 공일공."""

import re
from collections.abc import Iterator

from askfirst.checker.lang.text import Cover, Span
from askfirst.checker.parsing.mentions.numbers import Quantity

Piece = tuple[Span, str]
"""Words that may be part of a code, and what they spell."""
_ALPHABET = """alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november oscar
papa quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu""".split()
_DIGITS = ("零〇洞공영", "一幺일", "二两이", "三삼", "四사", "五오", "六육", "七拐칠", "八팔", "九구")
_SPOKEN = {word: word[0] for word in _ALPHABET} | {"oh": "0", "niner": "9", "dash": "", "hyphen": "", "slash": ""}
_SPOKEN |= {character: str(digit) for digit, characters in enumerate(_DIGITS) for character in characters}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_TOKEN = re.compile(r"\b(?P<letter>[a-z]) (?:for|as in|wie|de) (?P=letter)[a-z]+|[a-z]+|[^\W\da-z_]")
_LONGEST_PAUSE = 3
_MAX_TEXT = 1000


def read_dictation(folded: str, numbers: list[Quantity]) -> list[Piece]:
    return sorted(_pieces(folded[:_MAX_TEXT], numbers[:100]), key=lambda piece: piece[0].start)


def find_dictated(code: str, pieces: list[Piece]) -> list[Span]:
    """`code` is in lower case, without marks."""
    for first, (start, _) in enumerate(pieces):
        said, times, end = "", 1, start.start
        for span, text in pieces[first:]:
            if span.start - end > _LONGEST_PAUSE or not code.startswith(said):
                break
            said, times, end = said + ("" if text in _REPEATS else text * times), _REPEATS.get(text, 1), span.end
            if said == code:
                return [Span(start.start, end)]
    return []


def _pieces(folded: str, numbers: list[Quantity]) -> Iterator[Piece]:
    words = [
        (Span(*token.span()), token["letter"] or _SPOKEN.get(token[0], token[0]))
        for token in _TOKEN.finditer(folded)
        if token["letter"] or token[0] in _SPOKEN or token[0] in _REPEATS or (len(token[0]) == 1 and token[0].isascii())
    ]
    yield from words
    taken = Cover(span for span, _ in words)
    for number in numbers:
        if not taken.overlaps(Span(number.start, number.start + 1)):
            yield number, f"{number.readings[0]:.0f}"
