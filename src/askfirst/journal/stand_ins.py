"""Gives each secret a stand-in of the same shape, so that a check comes to the same decision on it."""

import hashlib
import re
import string
from collections.abc import Callable, Iterator
from itertools import count

from rapidfuzz import process
from rapidfuzz.distance import OSA, Levenshtein

_MARKS = re.compile(r"[\W_]+")
_VENDOR = re.compile(r"[a-z]{2,6}[-_](?:(?:live|test|proj|ant|pat)[-_])?(?=\S{16})")
_SHORTEST_PART = 6
_COMPARED = 50
_LONGEST_FITTED = 300


def lowered(text: str) -> str:
    """As long as the text, and the same for a letter wherever it stands."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def core_of(text: str) -> str:
    """The checker matches a value whatever its case, spacing and punctuation, so a secret is known by the rest."""
    return _MARKS.sub("", lowered(text))


def _fitted(secret: str, stand_in: str, fits: Callable[[str], bool]) -> str:
    """Changes a valid secret one character at a time, each to the first choice that leaves it valid."""
    places = [at for at, character in enumerate(secret) if core_of(character)]
    if len(places) != len(stand_in) or len(secret) > _LONGEST_FITTED or not fits(secret):
        return stand_in
    result = secret
    for at, wanted in zip(places, stand_in, strict=True):
        kind = string.digits if wanted.isdigit() else string.ascii_lowercase
        choices = kind[kind.find(wanted) :] + kind
        tries = (
            result[:at] + each + result[at + 1 :] for each in (choices.upper() if secret[at].isupper() else choices)
        )
        result = next(filter(fits, tries), result)
    return core_of(result)


class StandIns:
    """A stand-in follows from a secret's shape and its turn, and never from its value. So no guess can be tested
    against the log, and every process gives the same one with no key to keep."""

    def __init__(self) -> None:
        self.by_core: dict[str, str] = {}
        self._recent: list[str] = []

    def add(self, secret: str, is_a_card: bool = False, fits: Callable[[str], bool] | None = None) -> None:
        """`fits` tells whether a text is valid where the secret stands."""
        core = core_of(secret)
        if core in self.by_core:
            return
        if is_a_card:  # as on a receipt, since "the card ending in 4242" must still pick it out
            shown = {0, *range(len(core) - 4, len(core))}
        else:
            shown = set(range(len(core_of(vendor[0])))) if (vendor := _VENDOR.match(secret)) else set()
        for attempt in count():
            fresh = "".join(self._drawn(core, shown, attempt))
            stand_in = self._like_its_kin(core, fresh) if attempt < _COMPARED else fresh
            stand_in = _fitted(secret, stand_in, fits) if fits else stand_in
            if attempt > _COMPARED or stand_in not in map(self.by_core.get, self._recent):
                break
        self.by_core[core] = stand_in
        self._recent = [*self._recent[-_COMPARED:], core]

    def _drawn(self, core: str, shown: set[int], attempt: int) -> Iterator[str]:
        draws = hashlib.shake_256(f"{len(self.by_core)} {attempt}".encode()).digest(2 * len(core))
        letters = "abcdef" if len(core) > 15 and set(core) <= set(string.hexdigits) else string.ascii_lowercase
        last = ""
        for at, character in enumerate(core):
            # A number keeps its length, and neighbours differ so that swapping them still shows.
            choices = (string.digits[at == 0 :] if character.isdigit() else letters).replace(last or " ", "")
            is_kept = at in shown or (at == 0 and character == "0" and len(core) > 1)
            last = character if is_kept else choices[int.from_bytes(draws[2 * at : 2 * at + 2]) % len(choices)]
            yield last

    def _like_its_kin(self, core: str, fresh: str) -> str:
        """A slip of another secret stays a slip of its stand-in, and a part stays a part."""
        for other in self._recent:
            if min(len(core), len(other)) >= _SHORTEST_PART:
                if (at := other.find(core)) >= 0:
                    return self.by_core[other][at : at + len(core)]
                if (at := core.find(other)) >= 0:
                    return fresh[:at] + self.by_core[other] + fresh[at + len(other) :]
        near = process.extractOne(core, self._recent, scorer=OSA.distance, score_cutoff=1 if len(core) < 10 else 2)
        if near is None or len(core) < 4:
            return fresh
        original, known, result = near[0], self.by_core[near[0]], list(fresh)
        for block in Levenshtein.editops(original, core).as_matching_blocks():
            result[block.b : block.b + block.size] = known[block.a : block.a + block.size]
        for at in range(len(core) - 1):
            if len(core) == len(original) and core[at] == original[at + 1] != original[at] == core[at + 1]:
                result[at : at + 2] = known[at + 1], known[at]
        return "".join(result)
