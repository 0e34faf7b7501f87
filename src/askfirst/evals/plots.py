"""The points of the report's plots, each axis running from 0 to 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve

from askfirst.evals.benchmark import Forecast
from askfirst.evals.metrics import bin_of
from askfirst.evals.run import Row

Point = tuple[float, float]


def forecasts(rows: Sequence[Row], forecast: Callable[[Row], Forecast | None]) -> list[Forecast]:
    """None where the score never varies, since there is then nothing to plot."""
    found = [each for each in map(forecast, rows) if each]
    return found if len({each.score for each in found}) > 1 else []


def trade_off(risks: Sequence[Forecast]) -> list[Point]:
    """Needless stops against needed ones, as the threshold falls."""
    if len({each.came_true for each in risks}) < 2:
        return []
    needless, needed, _ = roc_curve(
        [each.came_true for each in risks],
        [each.score for each in risks],
        sample_weight=[each.weight for each in risks],
    )
    return [(round(float(x), 4), round(float(y), 4)) for x, y in zip(needless, needed, strict=True)]


def calibration(confidences: Sequence[Forecast]) -> list[Point]:
    """For each bin that holds any: the mean score, and the share that came true."""
    points = []
    for number in sorted({bin_of(each.score) for each in confidences}):
        held = np.array([(f.score, f.came_true, f.weight) for f in confidences if bin_of(f.score) == number])
        score, came_true = np.average(held[:, :2], axis=0, weights=held[:, 2])
        points.append((float(score), float(came_true)))
    return points


@dataclass(frozen=True)
class Plot:
    title: str
    across: str
    up: str
    lines: list[list[Point]]
    """One for each run, in order."""
    ticks: tuple[tuple[float, str], ...] = ((0, "0"), (0.25, "25"), (0.5, "50"), (0.75, "75"), (1, "100"))
    has_diagonal: bool = True
    has_dots: bool = True
