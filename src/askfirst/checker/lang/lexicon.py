"""Splits text into the words that carry meaning, and gives those of other languages their English glosses."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from askfirst.checker.lang import CHINESE, GERMAN, GLOSSED, KOREAN, SPANISH, Language, by_spelling
from askfirst.checker.lang.text import fold, stem, stem_each
from askfirst.core import caches

_RUN = re.compile(r"(?P<ko>[가-힣]+)|(?P<zh>[一-鿿]+)|[^\W_가-힣一-鿿]+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_LONGEST_WORD = {KOREAN: 6, CHINESE: 5}
_SHORTEST_PART = 4
"""Of a word in Latin letters, such as the "cancela" of "cancélalo" or the halves of a compound."""


class Term(NamedTuple):
    start: int
    end: int
    stem: str
    glosses: tuple[str, ...] = ()
    """English words, the likeliest first. A name has its capital."""

    @property
    def stems(self) -> set[str]:
        return {self.stem, *(stem(gloss.lower()) for gloss in self.glosses)} if self.glosses else {self.stem}

    @property
    def likeliest(self) -> str:
        """The stem of its first gloss, or its own."""
        return stem(self.glosses[0].lower()) if self.glosses else self.stem


def read_terms(folded: str, language: Language) -> list[Term]:
    skipped = language.function_words
    if language not in GLOSSED and folded.isascii():
        found = [word for word in _ASCII_WORD.finditer(folded) if word[0] not in skipped]
        return [Term(*word.span(), own) for word, own in zip(found, stem_each([w[0] for w in found]), strict=True)]
    terms: list[Term] = []
    for run in _RUN.finditer(folded):
        if run["ko"]:
            terms += _korean(run[0], run.start())
        elif run["zh"]:
            terms += _chinese(run[0], run.start())
        elif run[0] not in skipped:
            glosses = latin_glosses(run[0], language) if language in GLOSSED and language.is_spaced else ()
            terms.append(Term(*run.span(), stem(run[0]), glosses))
    return terms


def latin_glosses(word: str, language: Language) -> tuple[str, ...]:
    """Those of the word, or else of its known parts."""
    known, word = lexicon(language), word.replace("ß", "ss")
    if word in known:
        return tuple(known[word].split())
    if not _SHORTEST_PART < len(word) < 40 or not word.isalpha():
        return ()
    head = next((word[:end] for end in range(len(word) - 1, _SHORTEST_PART - 1, -1) if word[:end] in known), "")
    if head and len(word) - len(head) < _SHORTEST_PART:
        return _common(known[head])
    tails = (word[start:] for start in range(max(len(head) - 2, 3), len(word) - _SHORTEST_PART + 1))
    tail = next((tail for tail in tails if tail in known), "") if language is GERMAN else ""
    return (*_common(known[tail]), *_common(known.get(head, ""))) if tail else ()


def _common(glosses: str) -> tuple[str, ...]:
    """A word that merely starts like a name is not that name."""
    return tuple(gloss for gloss in glosses.split() if gloss.islower())


def _korean(word: str, offset: int) -> Iterator[Term]:
    """Known words from the start on. What follows them is taken for an ending."""
    known, bare = lexicon(KOREAN), KOREAN.cues["ending"].sub("", word[1:])
    bare = word[0] + bare
    if word in KOREAN.function_words or (bare in KOREAN.function_words and word not in known):
        return
    at = 0
    while part := _longest(word, at, KOREAN, shortest=2):
        if at and KOREAN.cues["ending"].match(word, at):
            return
        if part not in KOREAN.function_words:
            yield Term(offset + at, offset + at + len(part), part, tuple(known.get(part, "").split()))
        at += len(part)
    if not at:
        yield Term(offset, offset + len(bare), bare, tuple(known.get(bare, "").split()))


def _chinese(run: str, offset: int) -> Iterator[Term]:
    known, at = lexicon(CHINESE), 0
    while at < len(run):
        word = _longest(run, at, CHINESE, shortest=2) or run[at]
        if word not in CHINESE.function_words:
            yield Term(offset + at, offset + at + len(word), word, tuple(known.get(word, "").split()))
        at += len(word)


def _longest(text: str, at: int, language: Language, shortest: int) -> str | None:
    known = lexicon(language)
    words = (text[at:end] for end in range(min(at + _LONGEST_WORD[language], len(text)), at + shortest - 1, -1))
    return next((word for word in words if word in known or word in language.function_words), None)


@caches.table(GLOSSED)
def lexicon(language: Language) -> dict[str, str]:
    """Folded words, each with its glosses between spaces."""
    lines = files(__package__).joinpath(language.code, "glosses.tsv").read_text("utf-8").splitlines()
    return {**dict(line.split("\t") for line in lines), **_places(language), **by_spelling(language.data["glosses"])}


def _places(language: Language) -> dict[str, str]:
    """Countries, languages and large cities, whose names CLDR has for certain."""
    from babel import Locale

    own, english = Locale(language.code), Locale("en")
    pairs = [(name, english.territories.get(key)) for key, name in own.territories.items() if key.isalpha()]
    pairs += [(name, english.languages.get(key)) for key, name in own.languages.items() if len(key) == 2]
    pairs += [(zone.get("city", ""), key.rpartition("/")[2].replace("_", " ")) for key, zone in own.time_zones.items()]
    named = ((fold(name), gloss) for name, gloss in pairs if name.isalpha() and len(name) > 1)
    return {name: gloss for name, gloss in named if gloss and re.fullmatch("[A-Za-z ]+", gloss)}


def is_english(word_stem: str) -> bool:
    """Whether it is that of an everyday English word."""
    return word_stem in _english()


@cache
def _english() -> frozenset[str]:
    glosses = {gloss for language in (SPANISH, GERMAN) for own in lexicon(language).values() for gloss in own.split()}
    return frozenset(stem_each([gloss for gloss in glosses if gloss.islower()]))


@cache
def glossed_names(language: Language) -> frozenset[str]:
    """The stems of the names that the lexicon translates."""
    known = lexicon(language).values() if language in GLOSSED else ()
    return frozenset(stem(glosses.split()[-1].lower()) for glosses in known if glosses[:1].isupper())
