"""A metric maps weights on the rows to a figure. Resampling and breaking down by tag are then both just weights."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score

Array = NDArray[np.floating[Any]]
Metric = Callable[[Array], Array]
"""From a matrix with one weighting of the rows on each line, to a figure for each; NaN where there is none."""

BINS = 10


def ratio(parts: Iterable[float], wholes: Iterable[float]) -> Metric:
    above, below = np.fromiter(parts, float), np.fromiter(wholes, float)
    return lambda weights: _divided(weights @ above, weights @ below)


def share(values: Iterable[float | None]) -> Metric:
    """The mean over the rows that have a value."""
    known = list(values)
    return ratio((value or 0 for value in known), (value is not None for value in known))


def among(chosen: Sequence[bool], metric: Metric) -> Metric:
    """Over the chosen rows alone."""
    return lambda weights: metric(weights * np.array(chosen))


def mean_of(*metrics: Metric) -> Metric:
    """Over those that have a figure for the sample itself. A draw that lacks one of them has no mean."""

    def mean(weights: Array) -> Array:
        figures = np.array([metric(weights) for metric in metrics])
        known = figures[np.isfinite(figures[:, 0])]
        return _divided(known.sum(axis=0), np.full(len(weights), len(known), float))

    return mean


def harmonic_mean(first: Metric, second: Metric) -> Metric:
    def mean(weights: Array) -> Array:
        a, b = first(weights), second(weights)
        return np.where((a == 0) | (b == 0), 0.0, _divided(2 * a * b, a + b))

    return mean


def balanced_accuracy(truths: Sequence[Any], rights: Sequence[bool]) -> Metric:
    """The mean of each class's recall."""
    pairs = list(zip(truths, rights, strict=True))
    return mean_of(*(share(right if truth == kind else None for truth, right in pairs) for kind in sorted(set(truths))))


def f1(truths: Sequence[Any], guesses: Sequence[Any], classes: Sequence[Any]) -> Metric:
    """Averaged over `classes`."""
    code = {kind: index for index, kind in enumerate(dict.fromkeys((*classes, *truths, *guesses)))}
    coded = ([code[kind] for kind in kinds] for kinds in (truths, guesses))
    return _standard(f1_score, *coded, labels=range(len(classes)), average="macro", zero_division=0)


def auroc(truths: Sequence[bool], scores: Sequence[float | None]) -> Metric:
    return _standard(roc_auc_score, truths, scores)


def brier(truths: Sequence[bool], scores: Sequence[float | None]) -> Metric:
    return _standard(brier_score_loss, truths, scores, pos_label=True)


def ece(truths: Sequence[bool], scores: Sequence[float | None]) -> Metric:
    """Expected calibration error, in ten bins of equal width."""
    gaps = np.zeros((len(truths), BINS))
    for row, (truth, score) in enumerate(zip(truths, scores, strict=True)):
        if score is not None:
            gaps[row, bin_of(score)] = truth - score
    known = np.array([score is not None for score in scores], float)
    return lambda weights: _divided(np.abs(weights @ gaps).sum(axis=1), weights @ known)


def bin_of(score: float) -> int:
    return min(int(score * BINS), BINS - 1)


def without_interval(metric: Metric) -> Metric:
    """For the many variants of a slow metric: only the first weighting, which is the sample itself, is scored."""
    return lambda weights: np.concatenate([metric(weights[:1]), np.full(len(weights) - 1, np.nan)])


def resamples(clusters: Sequence[str], count: int) -> Array:
    """The sample itself, then `count` bootstrap draws of whole clusters."""
    names, members = np.unique(clusters, return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), size=count)
    return np.vstack([np.ones(len(names)), draws], dtype=np.float32)[:, members]


def interval(draws: Array) -> tuple[float, float] | None:
    """The middle 95%."""
    if not len(known := draws[np.isfinite(draws)]):
        return None
    low, high = np.percentile(known, (2.5, 97.5))
    return round(float(low), 4), round(float(high), 4)


def _standard(score: Callable[..., float], truths: Sequence[Any], guesses: Sequence[Any], **options: Any) -> Metric:
    known = np.array([guess is not None for guess in guesses])
    gold, given = np.array(truths)[known], np.array([guess for guess in guesses if guess is not None])

    def metric(weights: Array) -> Array:
        figures = np.full(len(weights), np.nan)
        with warnings.catch_warnings(), sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            warnings.simplefilter("ignore")
            for line, weight in enumerate(weights[:, known].astype(float)):
                with suppress(ValueError):  # a draw may hold one class only, or nothing
                    drawn = weight > 0
                    figures[line] = score(gold[drawn], given[drawn], sample_weight=weight[drawn], **options)
        return figures

    return metric


def _divided(above: Array, below: Array) -> Array:
    figures: Array = np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)
    return figures
