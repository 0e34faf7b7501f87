"""What is known of each language beyond its words' meanings: a folder each. `en/` explains the cues."""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from askfirst.checker.lang.text import STOP_WORDS, fold
from askfirst.core.lazy import cached_property

_LONGEST_ASSENT = 120
_LETTER = re.compile(r"[^\W\x00-\x7f]")


class _Cues(dict[str, re.Pattern[str]]):
    """Compiled on first use, since a check needs few of them."""

    def __init__(self, source: Callable[[str], str]) -> None:
        self._source = source

    def __missing__(self, name: str) -> re.Pattern[str]:
        self[name] = re.compile(self._source(name))
        return self[name]


class Language:
    def __init__(self, code: str, is_spaced: bool = True, is_unread: bool = False) -> None:
        self.code = code
        self.is_spaced = is_spaced
        """Whether a word ends where its letters do. Korean appends particles, and Chinese has no spaces."""
        self.is_unread = is_unread
        """It has no lexicon: only its cues, numbers, dates and literal values are read."""
        self.cues = _Cues(self._cue)

    @cached_property
    def data(self) -> dict[str, Any]:
        return (
            tomllib.loads(files(__package__).joinpath(self.code, "language.toml").read_text("utf-8"))
            if self.code
            else {}
        )

    @cached_property
    def function_words(self) -> frozenset[str]:
        return frozenset(self.data.get("function_words", "").split()) or STOP_WORDS

    @cached_property
    def places(self) -> dict[str, str]:
        return by_spelling(self.data.get("places") or ENGLISH.data["places"])

    def _cue(self, name: str) -> str:
        patterns = self.data.get("cues", {}).get(name)
        pattern = "|".join(ENGLISH.data["cues"][name] if patterns is None else patterns) or "(?!)"
        pattern = _LETTER.sub(lambda letter: fold(letter[0]), pattern)
        return pattern.replace("{places}", any_of(self.places)) if "{places}" in pattern else pattern


ENGLISH, SPANISH, GERMAN = Language("en"), Language("es"), Language("de")
KOREAN, CHINESE = Language("ko", is_spaced=False), Language("zh", is_spaced=False)
SKIMMED = tuple(Language(code, is_unread=True) for code in ("fr", "pt", "ja", "ru"))
UNREAD = Language("", is_unread=True)
"""Any other language."""
GLOSSED = (SPANISH, GERMAN, KOREAN, CHINESE)
LANGUAGES = (ENGLISH, *GLOSSED, *SKIMMED)


def by_spelling(table: Mapping[str, str]) -> dict[str, str]:
    """Turns a table of meanings, each with its spellings between commas, the other way round."""
    return {spelling: meaning for meaning, spellings in table.items() for spelling in spellings.split(", ")}


def any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"


def parts_of(found: re.Match[str]) -> dict[str, str]:
    """The groups that matched. A pattern cannot use a name twice, so `thing2` stands for `thing`."""
    return {name.rstrip("0123456789"): text for name, text in found.groupdict().items() if text is not None}


def is_assent(folded: str) -> bool:
    """Whether a reply is a yes and nothing more. One so short does not tell its language, so any will do."""
    if len(folded) > _LONGEST_ASSENT:
        return False
    rest, count = _whole_words("assent").subn(" ", folded)
    return count > 0 and re.fullmatch(r"[\s.,!。，、！]*", _whole_words("pleasantry").sub(" ", rest)) is not None


@cache
def _whole_words(cue: str) -> re.Pattern[str]:
    patterns = "|".join(language.cues[cue].pattern for language in LANGUAGES)
    return re.compile(rf"(?<![a-zа-я\d])(?:{patterns})(?![a-zа-я\d])")
