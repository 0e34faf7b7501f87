"""Tells which language a message is in."""

import re

from askfirst.checker.lang import CHINESE, ENGLISH, GERMAN, GLOSSED, KOREAN, SKIMMED, SPANISH, UNREAD, Language
from askfirst.checker.lang.lexicon import is_english, latin_glosses, lexicon
from askfirst.checker.lang.text import STOP_WORDS, fold, is_foreign, stem
from askfirst.checker.parsing.heads import Features, head

LETTERS = re.compile(r"(?<![\w@/.-])[^\W\d_]+(?![\w@/]|[.-]\w)")
_HANGUL, _HAN, _KANA = re.compile("[가-힣]"), re.compile("[一-鿿]"), re.compile("[぀-ヿ]")
_SAMPLE = 400
_LATIN = (ENGLISH, SPANISH, GERMAN, *SKIMMED[:2])
_LIKELY, _SURE = 0.5, 0.8
_FAMILIAR = 4
"""So many times likelier is the language of the conversation."""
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
    written = LETTERS.findall(sample)
    words = [fold(word) for word in written]
    english = [word for word in words if word in _SURELY_ENGLISH]
    if len(english) * 5 > len(words):
        return ENGLISH
    if skimmed := _by_marks(fold(sample), around, len(english)):
        return skimmed
    seems_foreign = is_foreign(text)
    if any(len(word) > 1 for word in english) and not seems_foreign and around is ENGLISH:
        return ENGLISH
    features = language_features(written)
    chances = head("language")(features)
    best = max(_LATIN, key=lambda language: chances[language.code] * (_FAMILIAR if language is around else 1))
    plain = [word for word in written if word.islower()]
    is_known = 2 * sum(_is_a_word_of(best, word) for word in plain) >= len(plain)
    is_expected = best is around and best is not ENGLISH
    if is_known and (is_expected or chances[best.code] > (_LIKELY if seems_foreign else _SURE)):
        return best
    return UNREAD if seems_foreign else ENGLISH if english else around


def _is_a_word_of(language: Language, word: str) -> bool:
    """The head picks one of five, so this is what tells Italian or Dutch from all of them."""
    is_glossed = language in GLOSSED and bool(latin_glosses(fold(word), language))
    return is_glossed or head("language").favours(word, language.code)


def language_features(written: list[str]) -> Features:
    """Each word and its last letters, and how many a lexicon has. A capital may mark a name, which says less."""
    weighed = ((word.lower(), 1.0 if word.islower() or not at else 0.3) for at, word in enumerate(written))
    features = {name: weight for word, weight in weighed for name in (word, f"-{word[-3:]}", f"-{word[-2:]}")}
    folded = {fold(word) for word in written}
    listed = {each: (word for word in folded if lexicon(each).get(word, "").islower()) for each in (SPANISH, GERMAN)}
    return features | {f"@{each.code}": sum(not is_english(stem(word)) for word in own) for each, own in listed.items()}


def _by_marks(folded: str, around: Language, english_words: int) -> Language | None:
    """One word of a language's own is enough where the conversation is in that language."""
    marks = {each: len(set(each.cues["marks"].findall(folded))) + (each is around) for each in SKIMMED}
    best = max(marks, key=marks.__getitem__)
    return best if marks[best] > max(english_words, 1) else None


def _by_script(text: str) -> Language | None:
    if _KANA.search(text):
        return None
    return KOREAN if _HANGUL.search(text) else CHINESE if _HAN.search(text) else None
