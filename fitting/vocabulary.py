"""Builds the tables of words: English vectors by stem, English glosses for four languages, and pinyin."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from askfirst.checker.lang.text import STOP_WORDS, fold, stem
from askfirst.checker.lang.thesaurus import SCALE, Vectors
from fitting.heads import DATA
from fitting.teachers import THESAURUS, TRANSLATORS, common_words, embed_words, frequencies, unit, with_capitals

_WORDS = {"en": 20_000, "es": 32_000, "de": 40_000, "ko": 30_000, "zh": 45_000}
_THESAURUS_WORDS = 40_000
_DIMENSIONS = 192
_GLOSSES = 4
_MARGIN = 0.1
"""How far behind the best gloss another may score."""
_LEAST_SIMILARITY = 0.48
_LEAST_FOR_A_NAME = 0.72
_TRUST = (1.0, 0.7)
"""In each of the translators."""
_NEIGHBOURS = 10
_NEIGHBOURING = ("es", "de", "fr", "it", "pt", "nl", "pl", "tr", "cs", "sv")
_RARE = 1e-6
_AT_HOME = 12
"""A word so many times commoner in another language belongs to that, though English text quotes it."""


def build(folder: Path) -> None:
    write_thesaurus(folder / "en")
    write_lexicons(folder)
    write_pinyin(folder / "zh")


def write_thesaurus(folder: Path) -> None:
    commonest: dict[str, str] = {}
    for word in common_words("en", _THESAURUS_WORDS):
        if word.isascii() and len(word) > 1:
            commonest.setdefault(stem(word), word)
    vectors = embed_words(THESAURUS, list(commonest.values()))
    vectors -= vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    # The widest axes tell what kind of word it is, and not what it means, so they are damped.
    reduced = unit(vectors @ axes[:, -_DIMENSIONS:] / variances[-_DIMENSIONS:] ** 0.25)
    np.save(folder / "vectors.npy", np.clip(np.round(reduced * SCALE), -127, 127).astype(np.int8))
    _write(folder / "stems.txt", commonest)


def write_lexicons(folder: Path) -> None:
    english = [word for word in common_words("en", _WORDS["en"]) if word.isascii()]
    targets, written, in_english = _embed(english), with_capitals(english), frequencies("en")
    abroad = [frequencies(code) for code in _NEIGHBOURING]
    kept = [
        row
        for row, word in enumerate(english)
        if written[row] != word or all(own.get(word, 0) <= _AT_HOME * in_english[word] for own in abroad)
    ]
    row_of = {word: row for row, word in enumerate(english)}
    for code in ("es", "de", "ko", "zh"):
        own = frequencies(code)
        listed = [word for word in common_words(code, _WORDS[code]) if code in ("es", "de") or not word.isascii()]
        fresh = [word for word in listed if word not in row_of]
        quoted = [word for word in listed if word in row_of and own[word] > _AT_HOME * in_english[word]]
        sources = np.vstack([_embed(fresh), targets[[row_of[word] for word in quoted]]])
        glosses = dict(
            zip(
                (*fresh, *quoted),
                _translate((*fresh, *quoted), sources, targets[kept], [written[r] for r in kept]),
                strict=True,
            )
        )
        # Of two words that fold alike, the commoner comes last and stays.
        entries = {fold(word): glosses[word] for word in reversed(listed) if word in glosses}
        entries |= written_glosses(code) | _places(code)
        _write(folder / code / "glosses.tsv", (f"{word}\t{gloss}" for word, gloss in sorted(entries.items())))


def written_glosses(code: str) -> dict[str, str]:
    """Model-written, for the words of everyday requests: a lone word often misleads the translators."""
    own, in_english = frequencies(code), frequencies("en")
    lines = (DATA / "glosses" / f"{code}.tsv").read_text("utf-8").splitlines()
    return {
        fold(word).replace("ß", "ss"): " ".join(kept)
        for word, glosses in (line.split("\t") for line in reversed(lines))
        if word.isalpha() and (kept := [gloss for gloss in glosses.split() if gloss not in STOP_WORDS])
        if in_english.get(word, 0) < _RARE or own.get(word, 0) > _AT_HOME * in_english[word]
    }


def _places(code: str) -> dict[str, str]:
    """Countries, languages and large cities, whose names CLDR has for certain."""
    from babel import Locale

    own, english = Locale(code), Locale("en")
    pairs = [(name, english.territories.get(key)) for key, name in own.territories.items() if key.isalpha()]
    pairs += [(name, english.languages.get(key)) for key, name in own.languages.items() if len(key) == 2]
    pairs += [(zone.get("city", ""), key.rpartition("/")[2].replace("_", " ")) for key, zone in own.time_zones.items()]
    common = set(common_words(code, 300))
    return {
        fold(name): gloss
        for name, gloss in pairs
        if gloss
        and name.isalpha()
        and len(name) > 1
        and name.lower() not in common
        and re.fullmatch("[A-Za-z ]+", gloss)
    }


def _embed(words: list[str]) -> Vectors:
    each = [embed_words(repository, words) for repository in TRANSLATORS]
    return unit(
        np.hstack([trust * unit(vectors - vectors.mean(axis=0)) for trust, vectors in zip(_TRUST, each, strict=True)])
    )


def _translate(own: tuple[str, ...], sources: Vectors, targets: Vectors, words: list[str]) -> Iterator[str]:
    """Nearest neighbours, with a penalty on words that are near everything (Conneau et al. 2018, CSLS)."""
    import torch

    similarities = torch.from_numpy(sources @ targets.T)
    hubness = similarities.topk(_NEIGHBOURS, dim=0).values.mean(dim=0).numpy()
    rarity = 0.015 * np.log(np.arange(len(words)) + 1000)
    for source, values, rows in zip(own, *(part.numpy() for part in similarities.topk(3 * _NEIGHBOURS)), strict=True):
        scores = 2 * values - hubness[rows] - rarity[rows]
        ranked = [
            (scores[at], words[rows[at]])
            for at in np.argsort(-scores)
            if values[at] > (_LEAST_SIMILARITY if words[rows[at]].islower() else _LEAST_FOR_A_NAME)
        ]
        # "Klein" and "mesa" are names in English, which says nothing of what they mean at home.
        ranked = [(score, word) for score, word in ranked if word.lower() != source] or ranked
        yield _glosses([word for score, word in ranked if score > ranked[0][0] - _MARGIN])


def _glosses(near: list[str]) -> str:
    # Names lie close together, and London is no second reading of Paris.
    kept = [word for word in near if word.islower()] if near and near[0].islower() else near[:1]
    by_stem = {stem(word.lower()): word for word in reversed(kept) if word.lower() not in STOP_WORDS and len(word) > 1}
    return " ".join(sorted(by_stem.values(), key=kept.index)[:_GLOSSES])


def write_pinyin(folder: Path) -> None:
    from anyascii import anyascii  # type: ignore[import-not-found,unused-ignore]

    characters = defaultdict(list)
    for character in sorted({c for word in frequencies("zh") for c in word if "一" <= c <= "鿿"}):
        characters[anyascii(character).lower()].append(character)
    _write(folder / "pinyin.tsv", (f"{sound}\t{''.join(own)}" for sound, own in sorted(characters.items()) if sound))


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
