"""Finds a name that the model wrote in Latin letters where the user wrote it in Korean or Chinese."""

import re
import unicodedata
from sys import intern

from anyascii import anyascii

from askfirst.checker.lang.text import Span, words
from askfirst.core.caches import table

_SYLLABLES = re.compile("[가-힣一-鿿]+")
_LONGEST = 5
# Korean has several spellings in use: Busan and Pusan, Jeong and Chung, Lee and Yi.
_VARIANTS = {
    "ch": "j",
    "c": "j",
    "sh": "s",
    "k": "g",
    "t": "d",
    "p": "b",
    "r": "l",
    "eo": "u",
    "oo": "u",
    "ou": "u",
    "ee": "i",
}
_VARIANT = re.compile("|".join(_VARIANTS))
_IN_NAMES = {"都": "du", "重": "chong", "长": "chang", "厦": "xia", "曾": "zeng", "单": "shan", "乐": "le"}
"""Characters that are read otherwise in everyday words."""
_SURNAMES = {"lee": "i", "yi": "i", "park": "bak", "choi": "choe", "oh": "o", "ahn": "an", "woo": "u", "lim": "im"}


def find_spoken(name: str, folded: str) -> list[Span]:
    """Where the name stands whole, or with its first word last, as surnames are moved."""
    parts = words(name)
    if not 0 < len(parts) <= 4 or not name.isascii():
        return []
    orders = (parts, [parts[-1], *parts[:-1]])
    chinese = {"".join(order) for order in orders}
    korean = {_plain("".join(_SURNAMES.get(part, part) for part in order)) for order in orders}
    spans = []
    for run in _SYLLABLES.finditer(folded[:2000]):
        is_korean, sounds = run[0][0] >= "가", [_sound(syllable) for syllable in run[0]]
        for start in range(1 if is_korean else len(sounds)):
            for end in range(start + 2, min(start + _LONGEST, len(sounds)) + 1):
                said = "".join(sounds[start:end])
                if (_plain(said) in korean) if is_korean else (said in chinese):
                    spans.append(Span(run.start() + start, run.start() + end))
    return spans


def _plain(spelling: str) -> str:
    """A consonant before an l takes on its sound, or gives it one: Silla, Gangneung."""
    plain = _VARIANT.sub(lambda found: _VARIANTS[found[0]], spelling)
    return re.sub(r"(.)\1", r"\1", plain.replace("ngl", "ngn").replace("nl", "l"))


def _sound(syllable: str) -> str:
    if syllable >= "가":
        return unicodedata.name(syllable).rpartition(" ")[2].lower()
    return _IN_NAMES.get(syllable) or _pinyin()[ord(syllable) - ord("一")]


@table()
def _pinyin() -> list[str]:
    return [intern(anyascii(chr(code)).lower() or "?") for code in range(ord("一"), ord("鿿") + 1)]
