"""Words, stems and spans. Folding keeps every offset, so a span found in folded text cites the original."""

import re
import threading
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

import Stemmer

from askfirst.core import caches

WORD = re.compile(r"[^\W_]+")
STOP_WORDS = frozenset(
    """a about also am an and any are as at be been being but by can could d did do does for from had has have he
    her here him his how i if in into is it its just let like ll m may me might my need now of on one or our please
    re s shall she should so some t than thank thanks that the their them then there these they this those to us ve
    want was we were what when where whether which who whom whose why will with would you your""".split()
)
# Common in other languages written in Latin letters, and rare in English.
_FOREIGN_WORDS = frozenset(
    """ada anda apa apakah auf avec berapa bitte bisa che cho como con cua cual dan dans das dem den der des di du
    een ein eine einen el em en es est esta et favor fur gli het ich ik il ist je kak la las le les los mein meine
    mi mir mit mon nach nao nicht para per pode por pour puedes que quero quiero saya sie sono sur toi tolong um uma
    un una und une untuk van voor von vorrei vous wie yang zu""".split()
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_CAMEL_HINT = re.compile(r"[A-Z](?<=[A-Za-z].)")
_ASCII_WORDS = bytes(ord(chr(code).lower() if code < 128 and chr(code).isalnum() else " ") for code in range(256))
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-z\u00aa-\u02ff\u1e00-\u1eff]")
_EAST_ASIAN = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_SPACED_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789")


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def contains(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class _Stretch(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


class Cover:
    """Many spans, against which one can be tested in logarithmic time."""

    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans, key=lambda span: span.start)
        self._starts = [span.start for span in ordered]
        self._reaches = list(accumulate((span.end for span in ordered), max))

    def overlaps(self, span: _Stretch) -> bool:
        earlier = bisect_left(self._starts, span.end)
        return earlier > 0 and self._reaches[earlier - 1] > span.start


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        bare = "".join(c for c in unicodedata.normalize("NFKD", character.lower()) if not unicodedata.combining(c))
        self[code] = next(form for form in (bare.lower(), character.lower(), character) if len(form) == 1)
        return self[code]


_FOLDING = _Folding(str.maketrans(dict(zip("‘’“”–—−‐‑ıłøđ", "''\"\"-----ilod", strict=True))))


class _Thread(threading.local):
    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english", 0)  # its cache costs more than it saves


_THREAD = _Thread()


def fold(text: str) -> str:
    """Lower case without accents, character for character."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def squeeze(text: str) -> str:
    """Folded letters and digits only."""
    return "".join(WORD.findall(fold(text)))


def words(text: str) -> list[str]:
    """Folded words, with snake_case and camelCase taken apart."""
    if not text.isascii():
        return WORD.findall(fold(_CAMEL_JOINT.sub(" ", text)))
    has_joint = not text[1:].islower() and _CAMEL_HINT.search(text)
    return (_CAMEL_JOINT.sub(" ", text) if has_joint else text).encode().translate(_ASCII_WORDS).decode().split()


def stem(word: str) -> str:
    found: str = _THREAD.stemmer.stemWord(word)
    return found


def stem_each(found: list[str]) -> list[str]:
    return list(_THREAD.stemmer.stemWords(found))


def stems(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return _short_stems(text) if len(text) < 500 else _stems(text)


def _stems(text: str) -> frozenset[str]:
    return frozenset(_THREAD.stemmer.stemWords(set(words(text)) - STOP_WORDS))


_short_stems = caches.recent(8192)(_stems)

FILLER = stems(
    """get find retrieve fetch return provide give tell show help know use specified given based function tool api
    information yes yeah ok okay sure hi hello hey go ahead right away thing pls plz put make do look check see let
    good great fine well very really much think try would wish ask new down up out over today anything anyone
    something some any many got"""
)
"""Words that requests and descriptions are full of, whatever they are about."""


def occurrences(needle: str, haystack: str) -> Iterator[Span]:
    """Where `needle` stands as whole words. Scripts that run words together need no boundary."""
    start = haystack.find(needle) if needle else -1
    while start >= 0:
        end = start + len(needle)
        if not _is_joined(haystack, start) and not _is_joined(haystack, end):
            yield Span(start, end)
        start = haystack.find(needle, end)


def _is_joined(text: str, at: int) -> bool:
    is_within_word = 0 < at < len(text) and text[at - 1] in _SPACED_CHARACTERS and text[at] in _SPACED_CHARACTERS
    return is_within_word and text[at - 2 : at] not in ("\\n", "\\t")  # results often hold text as escaped JSON


def ends_asking(text: str) -> bool:
    return text.rstrip().endswith(("?", "？"))


def has_other_script(folded: str) -> bool:
    return not folded.isascii() and _OTHER_SCRIPT.search(folded) is not None


def has_east_asian(text: str) -> bool:
    return not text.isascii() and _EAST_ASIAN.search(text) is not None


def is_foreign(text: str) -> bool:
    """Whether the text seems not to be English."""
    written = WORD.findall(text[:2000])
    found = [fold(word) for word in written]
    english = sum(word.lower() in STOP_WORDS for word in written)
    foreign = sum(word in _FOREIGN_WORDS for word in found)
    foreign += sum(1 + len(word) // 3 for word in found if has_other_script(word))
    if english == 0 and len(written) > 3:
        # An accent in a name says nothing about the language around it.
        return foreign > 0 or any(not word.isascii() for word in (written[0], *filter(str.islower, written)))
    return foreign > english and (foreign > 1 or not "".join(found).isascii())


def has_readable_numbers(folded: str) -> bool:
    """Whether foreign text seems to be in a language whose number words are read."""
    return bool(_EAST_ASIAN.search(folded)) or not _FOREIGN_WORDS.isdisjoint(WORD.findall(folded[:2000]))
