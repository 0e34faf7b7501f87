"""One score for a whole trajectory, from the scores of its steps."""

import math
from collections.abc import Sequence
from statistics import fmean


def pool_confidence(scores: Sequence[float]) -> dict[str, float]:
    """The product falls with length alone, so it mostly measures how long the episode was."""
    return _rounded(last=scores[-1], mean=fmean(scores), minimum=min(scores), product=math.prod(scores))


def pool_uncertainty(scores: Sequence[float]) -> dict[str, float]:
    at_any_step = 1 - math.prod(1 - score for score in scores)
    return _rounded(first=scores[0], maximum=max(scores), mean=fmean(scores), any=at_any_step)


def _rounded(**pooled: float) -> dict[str, float]:
    return {name: round(score, 4) for name, score in pooled.items()}
