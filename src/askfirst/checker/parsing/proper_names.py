"""Finds the names of people, places and things in a message, with capitals to go by or without."""

import re
from collections.abc import Iterator

from askfirst.checker.lang import GERMAN
from askfirst.checker.lang.text import WORD, Span, stems
from askfirst.checker.parsing.mentions.codes import Code
from askfirst.checker.parsing.passage import Passage

_PROPER_NAME = re.compile(r"(?<![\w'’])[A-ZÀ-Þ][\w'’-]+(?: [A-ZÀ-Þ][\w'’-]+)*")
_INTERJECTIONS = stems("yes no ok")


def proper_names(passage: Passage, anywhere: bool = False) -> Iterator[Span]:
    """Capitalised words. At the start of a sentence the capital says nothing, unless the name is all of it."""
    if not passage.language.is_spaced:
        yield from _unspaced_names(passage)
    for found in _PROPER_NAME.finditer(passage.text[:20_000]):
        span = Span(*found.span())
        sentence = passage.sentence(span)
        is_alone = not WORD.search(passage.text, span.end, sentence.end)
        if span.start == sentence.start and not anywhere and not is_alone:
            span = Span(span.start + len(found[0].partition(" ")[0]) + 1, span.end)
        if span.start < span.end and passage.stems_in(span) - _INTERJECTIONS and not _is_a_noun(passage, span):
            yield span


def cities(passage: Passage) -> list[Code]:
    return [city for city in passage.codes("airport") if not passage.text[city.start].islower()]


def _is_a_noun(passage: Passage, span: Span) -> bool:
    """German gives every noun a capital, and any language gives one to a reply of one word."""
    terms = passage.terms_in(span) if passage.is_glossed else []
    is_capitalised = passage.language is GERMAN or passage.sentence(span).start == span.start
    return bool(terms) and is_capitalised and all(term.glosses and term.glosses[0].islower() for term in terms)


def _unspaced_names(passage: Passage) -> list[Span]:
    """With no capitals to go by: what is glossed as a name, and what stands before "씨" or after "给"."""
    addressed = [Span(*found.span("name")) for found in passage.cue("name").finditer(passage.folded)]
    glossed = (Span(term.start, term.end) for term in passage.terms if term.glosses and term.glosses[0][0].isupper())
    return [
        *addressed,
        *(span for span in glossed if span.end - span.start > 1 and not any(map(span.overlaps, addressed))),
    ]
