"""Picks the passages that bear on a claim. They are few however long the talk, so a reading's cost is fixed."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from askfirst.checker.lang.text import FILLER, Span, stems
from askfirst.checker.parsing.transcript import Citation, Source, Transcript, whole

_TOKENS = 120
_SPOKEN, _RESULTS = 14, 6
_SENTENCES = 10
"""From either end of a long message."""
_LONGEST_SENTENCE = 280
_SHORT = 330
"""Up to this many characters, the latest result is shown whole, as is whatever holds the value."""
_AROUND = 110
_SPEAKERS = {"user": "User:", "assistant": "Agent:", "tool": "Result:", "system": "Rule:"}
_JSON_MARKS = re.compile(r'\\n|["\\\[\]{]')
_DENSE = re.compile(r"[\d\u3040-\ud7af]")

Rated = tuple[float, Citation]


def excerpt(transcript: Transcript, about: str, values: Sequence[str] = ()) -> list[Citation]:
    """In the conversation's order. `about` has the claim's words, and `values` what it says letter for letter."""
    rated = [*_spoken(transcript, stems(about) - FILLER, values), *_returned(transcript, values)]
    chosen: list[Citation] = []
    room = float(_TOKENS)
    for _, piece in sorted(rated, key=lambda each: -each[0]):
        if (cost := _tokens(piece)) <= room and not any(map(piece.overlaps, chosen)):
            chosen.append(piece)
            room -= cost
    return sorted(chosen, key=lambda piece: piece.order)


def lines(pieces: Sequence[Citation]) -> list[str]:
    """One text for each piece. The first of each message names its speaker."""
    return [
        f"{_SPEAKERS[source.role]} {_plain(piece)}" if number == 0 else _plain(piece)
        for source, own in groupby(pieces, key=lambda piece: piece.source)
        for number, piece in enumerate(own)
    ]


def _spoken(transcript: Transcript, topic: frozenset[str], values: Sequence[str]) -> Iterator[Rated]:
    recent = sorted((*transcript.users[-_SPOKEN:], *transcript.assistants[-_SPOKEN:]), key=lambda each: -each.turn)
    # What the agent has said since the user last spoke, nobody has answered.
    answered = [each for each in recent if transcript.users and each.turn <= transcript.users[-1].turn]
    for age, source in enumerate(answered[:_SPOKEN]):
        sentences = _sentences(source)
        found = [span for value in values for span in source.passage.find(value)[-_SENTENCES:]]
        for number, piece in enumerate(sentences):
            is_closing = number >= len(sentences) - 2
            standing = 3 + 3 * (age == 0) - 0.25 * age if source.role == "user" else 2.2 + 1.5 * is_closing - 0.6 * age
            shared = min(len(stems(piece.text) & topic), 3)
            yield standing + 0.6 * shared + 2.5 * any(map(piece.span.overlaps, found)), piece


def _sentences(source: Source) -> list[Citation]:
    spans = source.passage.sentences
    spans = spans if len(spans) <= 2 * _SENTENCES else [*spans[:_SENTENCES], *spans[-_SENTENCES:]]
    cut = (Citation(source, Span(each.start, min(each.end, each.start + _LONGEST_SENTENCE))) for each in spans)
    return [piece for piece in cut if piece.text.strip()]


def _returned(transcript: Transcript, values: Sequence[str]) -> Iterator[Rated]:
    sources, is_found = [*reversed(transcript.results[-_RESULTS:]), *transcript.prompts[-1:]], False
    telling = [value for value in values if len(value) > 2]
    for age, source in enumerate(sources):
        found = [] if is_found else [span for value in telling for span in source.passage.find(value)[:1]]
        is_found = is_found or bool(found)
        if 2 < len(source.message.text) <= _SHORT and (found or (age == 0 and source.role == "tool")):
            yield 4.5 if found else 1.5, whole(source)
        if found:
            yield 4.4, Citation(source, _row(source.message.text, found[0]))


def _row(text: str, value: Span) -> Span:
    """The object or the line around a value."""
    first, last = max(value.start - _AROUND, 0), min(value.end + _AROUND, len(text))
    opening, closing = ("{", "}") if text.startswith(("{", "[")) else ("\n", "\n")
    start, end = text.rfind(opening, first, value.start), text.find(closing, value.end, last)
    return Span(max(start, first), last if end < 0 else end)


def _plain(piece: Citation) -> str:
    text = _JSON_MARKS.sub(" ", piece.text).replace(" :", ":").replace("}", ";") if _is_data(piece) else piece.text
    return " ".join(text.split()).replace(" ,", ",")


def _is_data(piece: Citation) -> bool:
    return piece.source.role == "tool"


def _tokens(piece: Citation) -> float:
    """Roughly. Digits and East Asian characters take more."""
    text = _plain(piece)
    return 1 + len(text) / (3.2 if _is_data(piece) else 3.9) + 0.4 * len(_DENSE.findall(text))
