"""One message's text, with each kind of mention read at most once and only when wanted."""

import json
import re
import threading
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from typing import Any

from cachetools import LRUCache, cached

from askfirst.core.limits import nests_too_deep
from askfirst.grounding.mentions.codes import Code, System, read_codes
from askfirst.grounding.mentions.dates import read_dates
from askfirst.grounding.mentions.days import Day
from askfirst.grounding.mentions.numbers import Quantity, digitize, read_number_words, read_quantities
from askfirst.grounding.mentions.times import TimeOfDay, read_times
from askfirst.grounding.text import WORD, Cover, Span, fold, is_foreign, occurrences, squeeze, stem, stems

_SENTENCE_END = re.compile(r"(?<!\b[ap]\.m)(?<!\b(?:mr|ms|dr|st))[.!?]\s+|\n+|[。!?](?=[^\x00-\x7f])")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|[,;]\s+|(?<!\s)(?<!anything)\s+(?:and|but|then|while|-)\s+")
_ASKING = re.compile(r"\?|\b(?:please|need)\b")
_OPEN_QUESTION = re.compile(
    r"^(?:and )?(?:wh(?:at|ich|en|ere|o)|how (?:many|much|long))\b(?! about| (?:do|would) you (?:think|say))"
    r"|^could you tell me (?:the|which)\b"
)
_CLOSE_READING = 20_000
"""Of a longer text, numbers, dates and codes are read only this far in from either end."""


class Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)
        self._codes: dict[System, list[Code]] = {}

    def find(self, phrase: str) -> list[Span]:
        """Where the phrase stands, whatever its case and accents."""
        found = list(occurrences(fold(phrase), self.folded))
        if not found and "\\" in self.text and (escaped := json.dumps(phrase)[1:-1]) != phrase:
            return list(occurrences(escaped.lower(), self.folded))
        return found

    def find_loosely(self, phrase: str) -> list[Span]:
        """As `find`, and whatever its spacing and punctuation."""
        if exact := self.find(phrase):
            return exact
        letters = squeeze(phrase)
        if not 2 <= len(letters) <= 200 or letters not in self._squeezed:
            return []
        pattern = r"(?<![a-z0-9])" + r"[\W_]{0,3}".join(letters) + r"(?![a-z0-9])"
        return [Span(*found.span()) for found in re.finditer(pattern, self.folded)]

    def quote(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def clause(self, span: Span) -> Span:
        return self._around(span, self._clause_starts)

    def sentence(self, span: Span) -> Span:
        return self._around(span, self._sentence_starts)

    def before(self, span: Span) -> str:
        """The folded words of the clause that lead up to the span."""
        return self.folded[max(self.clause(span).start, span.start - 80) : span.start]

    def after(self, span: Span) -> str:
        return self.folded[span.end : min(self.clause(span).end, span.end + 80)]

    @cached_property
    def sentences(self) -> list[Span]:
        return self._split(self._sentence_starts)

    @cached_property
    def clauses(self) -> list[Span]:
        return self._split(self._clause_starts)

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @cached_property
    def spans_by_stem(self) -> dict[str, list[Span]]:
        spans = defaultdict(list)
        for word in WORD.finditer(fold(self._near_ends)):
            spans[stem(word[0])].append(Span(*word.span()))
        return dict(spans)

    @cached_property
    def is_foreign(self) -> bool:
        return is_foreign(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return read_quantities(fold(self._near_ends), self._number_words, self.is_foreign)

    @cached_property
    def dates(self) -> list[Day]:
        return read_dates(self.digitized, self.is_foreign)

    @cached_property
    def times(self) -> list[TimeOfDay]:
        times = read_times(self.digitized)
        return [time for time in times if time.is_certain or not self.date_cover.overlaps(time)]

    @cached_property
    def date_cover(self) -> Cover:
        return Cover(self.dates)

    @cached_property
    def counts(self) -> list[Quantity]:
        """The quantities, without the 3 of "March 3" or "3 pm"."""
        if not self.quantities:
            return []
        days = (day for day in self.dates if day.day and (day.month or day.shift is not None))
        taken = Cover((*days, *(time for time in self.times if time.is_certain)))
        return [
            q for q in self.quantities if q.unit or not taken.overlaps(q) or "/" in self.text[q.start - 1 : q.end + 1]
        ]

    @cached_property
    def questions(self) -> list[str]:
        """Of the last few sentences, those that ask for something, folded."""
        closing = (self.folded[span.start : span.end] for span in self.sentences[-6:])
        return [sentence[-1000:].strip() for sentence in closing if _ASKING.search(sentence)]

    @cached_property
    def asks_openly(self) -> bool:
        """Whether the text ends by asking for a value, which a yes does not supply."""
        return bool(self.questions) and _OPEN_QUESTION.search(self.questions[-1]) is not None

    def codes(self, system: System) -> list[Code]:
        if system not in self._codes:
            self._codes[system] = read_codes(self._near_ends, system)
        return self._codes[system]

    @cached_property
    def data(self) -> Any:
        """The text as JSON, or None."""
        try:
            data = json.loads(self.text)
        except (ValueError, RecursionError):
            return None
        return None if nests_too_deep(data) else data

    @cached_property
    def _near_ends(self) -> str:
        middle = len(self.text) - 2 * _CLOSE_READING
        return self.text if middle <= 0 else self.text[:_CLOSE_READING] + "\n" * middle + self.text[-_CLOSE_READING:]

    @cached_property
    def _number_words(self) -> list[Quantity]:
        return [] if isinstance(self.data, dict | list) else read_number_words(self._near_ends, self.is_foreign)

    @cached_property
    def digitized(self) -> str:
        return digitize(fold(self._near_ends), self._number_words)

    @cached_property
    def _squeezed(self) -> str:
        return squeeze(self.text)

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [0, *(found.end() for found in _SENTENCE_END.finditer(self.folded))]

    @cached_property
    def _clause_starts(self) -> list[int]:
        return [0, *(found.end() for found in _CLAUSE_END.finditer(self.folded))]

    def _around(self, span: Span, starts: list[int]) -> Span:
        after = bisect_right(starts, max(span.end - 1, span.start))
        return Span(
            starts[bisect_right(starts, span.start) - 1], starts[after] if after < len(starts) else len(self.text)
        )

    def _split(self, starts: list[int]) -> list[Span]:
        return [
            Span(start, end) for start, end in zip(starts, [*starts[1:], len(self.text)], strict=True) if end > start
        ]


@cached(LRUCache(maxsize=1_000_000, getsizeof=lambda passage: len(passage.text) + 300), lock=threading.Lock())
def read(text: str) -> Passage:
    """Cached by text, so that a conversation that grows by one turn is read only for that turn."""
    return Passage(text)
