"""Tells which language a message is in."""

import re

from askfirst.checker.lang import CHINESE, ENGLISH, GERMAN, KOREAN, SKIMMED, SPANISH, UNREAD, Language
from askfirst.checker.lang.lexicon import latin_glosses, lexicon
from askfirst.checker.lang.text import STOP_WORDS, fold, is_foreign, stem
from askfirst.checker.lang.thesaurus import is_english

_LETTERS = re.compile(r"(?<![\w@/.-])[^\W\d_]+(?![\w@/]|[.-]\w)")
_HANGUL, _HAN, _KANA = re.compile("[가-힣]"), re.compile("[一-鿿]"), re.compile("[぀-ヿ]")
_SAMPLE = 400
_EVERYDAY = 2500
"""Rarer English words, such as "euro" and "mil", are often other languages' too."""
_LATIN = (SPANISH, GERMAN)
_SHARED = frozenset("a also am an den die hat he her in man me no so son was will".split())
"""Function words of Spanish or German that are English words too."""
_SURELY_ENGLISH = STOP_WORDS - _SHARED


def identify(text: str, around: Language) -> Language:
    """`around` is the language of the conversation, which decides for a text too short to tell."""
    sample = text[:_SAMPLE]
    if not sample.isascii() and (script := _by_script(sample)) and (around is script or is_foreign(text)):
        return script
    if len(_SURELY_ENGLISH.intersection(spaced := sample[:200].lower().split())) * 5 > len(spaced):
        return ENGLISH
    written = _LETTERS.findall(sample)
    words = [fold(word) for word in written]
    english = [word for word in words if word in _SURELY_ENGLISH]
    if len(english) * 5 > len(words):
        return ENGLISH
    if skimmed := _by_marks(fold(sample), around, len(english)):
        return skimmed
    seems_foreign = is_foreign(text)
    if english and not seems_foreign and around is ENGLISH:
        return ENGLISH
    votes = {language: _votes(words, language) for language in (around, SPANISH, GERMAN) if language in _LATIN}
    best = max(votes, key=lambda language: len(votes[language]))
    plain = {word for at, word in enumerate(words) if not at or written[at].islower()} - votes[best]
    in_english = sum(word in STOP_WORDS or is_english(stem(word), _EVERYDAY) for word in plain)
    is_known = sum(not is_english(stem(word)) for word in plain) <= len(votes[best]) / 2
    has_accent = any(fold(word) in votes[best] for word in written if not word.isascii())
    is_told = best is around or seems_foreign or has_accent or bool(votes[best] & best.function_words - _SHARED)
    if is_known and len(votes[best] - _SHARED) > (in_english if is_told else 2 * in_english + 1):
        return best
    return UNREAD if seems_foreign else ENGLISH if english else around


def _by_marks(folded: str, around: Language, english_words: int) -> Language | None:
    """One word of a language's own is enough where the conversation is in that language."""
    marks = {each: len(set(each.cues["marks"].findall(folded))) + (each is around) for each in SKIMMED}
    best = max(marks, key=marks.__getitem__)
    return best if marks[best] > max(english_words, 1) else None


def _by_script(text: str) -> Language | None:
    if _KANA.search(text):
        return None
    return KOREAN if _HANGUL.search(text) else CHINESE if _HAN.search(text) else None


def _votes(words: list[str], language: Language) -> set[str]:
    """Names count for no language."""
    known = lexicon(language)
    glosses = {
        word: known[word] if word in known else " ".join(latin_glosses(word, language)) or None for word in words
    }
    return {
        word
        for word, gloss in glosses.items()
        if word in language.function_words or (gloss is not None and not gloss[:1].isupper())
    }
