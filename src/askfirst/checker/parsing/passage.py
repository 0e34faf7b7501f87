"""One message's text, with each kind of mention read at most once and only when wanted."""

import json
import re
import threading
from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import Any

from cachetools import LRUCache, cached

from askfirst.checker.lang import ENGLISH, GLOSSED, Language
from askfirst.checker.lang.lexicon import Term, read_terms
from askfirst.checker.lang.text import Cover, Span, fold, has_east_asian, occurrences, squeeze, stems
from askfirst.checker.parsing.detection import identify
from askfirst.checker.parsing.mentions.codes import Code, System, read_codes, read_foreign_codes
from askfirst.checker.parsing.mentions.dates import read_dates
from askfirst.checker.parsing.mentions.days import Day
from askfirst.checker.parsing.mentions.dictation import Piece, read_dictation
from askfirst.checker.parsing.mentions.figures import index_figures
from askfirst.checker.parsing.mentions.numbers import Quantity, digitize, read_number_words, read_quantities
from askfirst.checker.parsing.mentions.times import TimeOfDay, read_times
from askfirst.core import caches
from askfirst.core.conversation import ASKING
from askfirst.core.lazy import cached_property
from askfirst.core.limits import MAX_TEXT_CHARACTERS, nests_too_deep

# Each starts with its marks and looks behind afterwards, so that the search skips all other characters at once.
_AFTER_A_STOP = r"(?<=[.!?])(?<!\b[ap]\.m.)(?<!\b(?:mr|ms|dr|st).)\s+|(?<=\n)\n*|(?<=。)|(?<=[!?])(?=[^\x00-\x7f])"
_AFTER_A_COMMA = r"(?<=[,;])(?:\s+|(?=[^\x00-\x7f])|(?<=[^\x00-\x7f].))"
_SENTENCE_END = re.compile(rf"[.!?\n。](?:{_AFTER_A_STOP})")
_CLAUSE_END = re.compile(rf"[.!?\n。,;](?:{_AFTER_A_STOP}|{_AFTER_A_COMMA})")
_CLOSE_READING = 20_000
"""Of a longer text, mentions are read at once only this far in from either end, and the rest when a value is sought."""
_OVERLAP = 200
_SEARCHES_BEFORE_INDEX = 50
_ASCII_RUN = re.compile(r"(?:(?<=\\[nt])|(?<![a-z0-9]))(?=([a-z0-9]+))")


class Passage:
    def __init__(self, text: str, around: Language) -> None:
        self.text, self._around_language = text, around
        self.folded = fold(text)
        self._cues: dict[str, bool] = {}
        self._spans: dict[tuple[re.Pattern[str], re.Pattern[str] | None], list[Span]] = {}
        self._codes: dict[System, list[Code]] = {}
        self._searches = 0

    @cached_property
    def language(self) -> Language:
        return identify(self.text, self._around_language)

    @property
    def is_foreign(self) -> bool:
        return self.language is not ENGLISH

    def cue(self, name: str) -> re.Pattern[str]:
        return self.language.cues[name]

    def has(self, cue: str, span: Span | None = None) -> bool:
        if span:
            return self.language.cues[cue].search(self.folded[span.start : span.end]) is not None
        if cue not in self._cues:
            self._cues[cue] = self.language.cues[cue].search(self.folded) is not None
        return self._cues[cue]

    def find(self, phrase: str) -> list[Span]:
        """Where the phrase stands, whatever its case and accents."""
        found = list(occurrences(folded, self.folded)) if self._may_hold(folded := fold(phrase)) else []
        if not found and "\\" in self.text and (escaped := json.dumps(phrase)[1:-1]) != phrase:
            return list(occurrences(escaped.lower(), self.folded))
        return found

    def _may_hold(self, folded: str) -> bool:
        """An index pays only where a long text is searched for many values."""
        self._searches += 1
        if self._searches < _SEARCHES_BEFORE_INDEX or len(self.text) < 10 * _CLOSE_READING or not folded.isascii():
            return True
        return self._runs.issuperset(_ASCII_RUN.findall(folded))

    @cached_property
    def _runs(self) -> frozenset[str]:
        return frozenset(_ASCII_RUN.findall(self.folded))

    @cached_property
    def figures(self) -> dict[float, list[Span]]:
        """Every number in digits, by its size, in the whole text."""
        return index_figures(self.folded)

    @cached_property
    def middle(self) -> list[tuple[int, "Passage"]]:
        """What lies between the ends of a long text, in parts, each with its offset."""
        starts = range(_CLOSE_READING - _OVERLAP, len(self.text) - _CLOSE_READING, _CLOSE_READING)
        parts = ((start, self.text[start : start + _CLOSE_READING + _OVERLAP]) for start in starts)
        return [(start, Passage(text, self.language)) for start, text in parts if self._near_ends is not self.text]

    def find_loosely(self, phrase: str) -> list[Span]:
        """As `find`, and whatever its spacing and punctuation."""
        if exact := self.find(phrase):
            return exact
        letters = squeeze(phrase)
        if not 2 <= len(letters) <= 200 or letters not in self._squeezed:
            return []
        pattern = r"(?<![a-z0-9])" + r"[\W_]{0,3}".join(letters) + r"(?![a-z0-9])"
        return [Span(*found.span()) for found in re.finditer(pattern, self.folded)]

    def spans_of(self, pattern: re.Pattern[str], holding: re.Pattern[str] | None = None) -> list[Span]:
        """Where the pattern matches, and the second one matches within that."""
        if (pattern, holding) not in self._spans:
            found = (each for each in pattern.finditer(self.folded) if not holding or holding.match(each[0]))
            self._spans[pattern, holding] = [Span(*each.span()) for each in found]
        return self._spans[pattern, holding]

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
    def terms(self) -> list[Term]:
        """The words that carry meaning, in order."""
        return read_terms(self._folded_ends, self.language)

    def terms_in(self, span: Span) -> list[Term]:
        starts = self._term_starts
        return self.terms[bisect_left(starts, span.start) : bisect_left(starts, span.end)]

    def stems_in(self, span: Span) -> frozenset[str]:
        if not self.is_glossed:
            return stems(self.quote(span))
        return frozenset().union(*(term.stems for term in self.terms_in(span)))

    @cached_property
    def stems(self) -> frozenset[str]:
        """With those of the glosses."""
        return self.stems_in(Span(0, len(self.text)))

    @cached_property
    def length(self) -> int:
        """In different words that carry meaning."""
        return len({term.stem for term in self.terms}) if self.is_glossed else len(self.stems)

    @cached_property
    def is_glossed(self) -> bool:
        return self.language in GLOSSED or has_east_asian(self.folded)

    @cached_property
    def spans_by_stem(self) -> dict[str, list[Span]]:
        spans = defaultdict(list)
        for term in self.terms:
            span = Span(term.start, term.end)
            for form in term.stems if term.glosses else (term.stem,):
                spans[form].append(span)
        return dict(spans)

    @cached_property
    def stems_by_initial(self) -> dict[str, list[str]]:
        """The longer stems that were written, and not glosses: those among which a misspelling may be."""
        found = defaultdict(list)
        for written in {term.stem: None for term in self.terms if len(term.stem) > 4}:
            found[written[0]].append(written)
        return dict(found)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return read_quantities(self._folded_ends, self._number_words, self.language)

    @cached_property
    def dictation(self) -> list[Piece]:
        return read_dictation(self.folded, self.quantities)

    @cached_property
    def dates(self) -> list[Day]:
        return read_dates(self.digitized, self.language)

    @cached_property
    def times(self) -> list[TimeOfDay]:
        times = read_times(self.digitized, self.language)
        return [time for time in times if time.is_certain or not (self.date_cover.overlaps(time) or self._counts(time))]

    def _counts(self, hour: TimeOfDay) -> bool:
        """The 7 of "for 7 people" is no hour."""
        return self.cue("counted_after").match(self.digitized, hour.end) is not None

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
        # Where words run together, the 日 of a date is also the unit of a length of time.
        has_units = self.language.is_spaced
        return [
            q
            for q in self.quantities
            if (q.unit and has_units) or not taken.overlaps(q) or "/" in self.text[q.start - 1 : q.end + 1]
        ]

    @cached_property
    def questions(self) -> list[str]:
        """Of the last few sentences, those that ask for something, folded."""
        return [self.folded[span.start : span.end][-1000:].strip() for span in self._questions]

    @cached_property
    def asked(self) -> frozenset[str]:
        """The stems of those."""
        return frozenset().union(*map(self.stems_in, self._questions))

    @cached_property
    def _questions(self) -> list[Span]:
        return [span for span in self.sentences[-6:] if ASKING.search(self.folded, span.start, span.end)]

    @cached_property
    def asks_openly(self) -> bool:
        """Whether the text ends by asking for a value, which a yes does not supply."""
        return bool(self.questions) and self.cue("open_question").search(self.questions[-1]) is not None

    @cached_property
    def is_delegating(self) -> bool:
        """Whether it has a phrase such as "you pick" or "any will do"."""
        plain = self.folded[:1000].replace("'", "")
        return any(self.cue(name).search(plain) for name in ("any", "yours"))

    def codes(self, system: System) -> list[Code]:
        if system not in self._codes:
            found = read_codes(self._near_ends, system)
            if self.is_glossed:
                named = Cover(found)
                glossed = read_foreign_codes(self._folded_ends, self.terms, system, self.language)
                found = sorted((*found, *(c for c in glossed if not named.overlaps(c))), key=lambda code: code.start)
            self._codes[system] = found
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
    def _folded_ends(self) -> str:
        return self.folded if self._near_ends is self.text else fold(self._near_ends)

    @cached_property
    def _term_starts(self) -> list[int]:
        return [term.start for term in self.terms]

    @cached_property
    def _number_words(self) -> list[Quantity]:
        return [] if isinstance(self.data, dict | list) else read_number_words(self._near_ends, self.language)

    @cached_property
    def digitized(self) -> str:
        return digitize(self._folded_ends, self._number_words)

    @cached_property
    def _squeezed(self) -> str:
        return squeeze(self.text)

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [0, *(found.end() for found in _SENTENCE_END.finditer(self.folded))]

    @cached_property
    def _clause_starts(self) -> list[int]:
        breaks = (
            found.end() for pattern in (_CLAUSE_END, self.cue("joint")) for found in pattern.finditer(self.folded)
        )
        return sorted({0, *breaks})

    def _around(self, span: Span, starts: list[int]) -> Span:
        after = bisect_right(starts, max(span.end - 1, span.start))
        return Span(
            starts[bisect_right(starts, span.start) - 1], starts[after] if after < len(starts) else len(self.text)
        )

    def _split(self, starts: list[int]) -> list[Span]:
        return [
            Span(start, end) for start, end in zip(starts, [*starts[1:], len(self.text)], strict=True) if end > start
        ]


@cached(
    LRUCache(maxsize=MAX_TEXT_CHARACTERS + 300, getsizeof=lambda passage: len(passage.text) + 300),
    key=lambda text, around=ENGLISH: (text, around),
    lock=threading.Lock(),
)
def read(text: str, around: Language = ENGLISH) -> Passage:
    """Cached by text, so that a conversation that grows by one turn is read only for that turn."""
    return Passage(text, around)


caches.on_forgetting(read.cache_clear)


def read_stems(description: str, around: Language) -> frozenset[str]:
    """With glosses, for a tool described in the user's own language."""
    text = description[:400]
    return stems(text) if around is ENGLISH and text.isascii() else read(text, around).stems
