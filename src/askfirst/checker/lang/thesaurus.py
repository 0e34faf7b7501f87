"""How alike English words are in meaning, from a table of vectors by stem. A look-up costs microseconds."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from askfirst.core.lazy import cached_property

Vectors = NDArray[np.float32]

SCALE = 127 / 0.4
"""From the parts of a unit vector to the bytes that hold them."""
_UNSCALE = np.float32(1 / SCALE)
_RELATED = 0.4
_HALF_WEIGHT_RANK = 300


class Words:
    """Those of some stems that the table holds."""

    def __init__(self, stems: Iterable[str]) -> None:
        ranks = _ranks()
        self.rows = sorted({ranks[stem] for stem in stems if stem in ranks})

    @cached_property
    def vectors(self) -> Vectors:
        return _table().take(self.rows, axis=0) * _UNSCALE

    def __bool__(self) -> bool:
        return bool(self.rows)

    @cached_property
    def weights(self) -> Vectors:
        """The commonest words say the least."""
        return np.array([(rank + 1) / (rank + _HALF_WEIGHT_RANK) for rank in self.rows], dtype=np.float32)

    def nearest(self, other: "Words") -> float:
        """How alike the two nearest words are, from about 0 to 1."""
        return float((self.vectors @ other.vectors.T).max()) if self and other else 0.0

    def found_in(self, other: "Words") -> float:
        """How near, on average, the other words come to each of these."""
        if not (self and other):
            return 0.0
        weights = self.weights
        return float((self.vectors @ other.vectors.T).max(axis=1) @ weights / weights.sum())

    def strangeness_to(self, other: "Words") -> float:
        """Grows with each word that has nothing like it among the others."""
        if not (self and other):
            return 0.0
        return float(np.maximum(_RELATED - (self.vectors @ other.vectors.T).max(axis=1), 0).sum())

    def gist_like(self, other: "Words") -> float:
        """How alike the two are as wholes."""
        if not (self and other):
            return 0.0
        mine, theirs = self.weights @ self.vectors, other.weights @ other.vectors
        return float(mine @ theirs / np.sqrt((mine @ mine) * (theirs @ theirs)))


def is_english(stem: str, among: int = 1_000_000) -> bool:
    """Whether it is one of so many commonest stems."""
    return _ranks().get(stem, among) < among


@cache
def _ranks() -> dict[str, int]:
    stems = files(__package__).joinpath("en", "stems.txt").read_text("utf-8").split()
    return dict(zip(stems, range(len(stems)), strict=True))


@cache
def _table() -> Vectors:
    with files(__package__).joinpath("en", "vectors.npy").open("rb") as file:
        return np.asarray(np.load(file, allow_pickle=False))
