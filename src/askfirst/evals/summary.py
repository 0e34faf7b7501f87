"""Scores a run's rows. No model is called."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from askfirst.core.errors import InputError
from askfirst.evals.benchmark import Benchmark
from askfirst.evals.benchmarks import load_benchmark
from askfirst.evals.metrics import Array, Metric, interval, resamples
from askfirst.evals.plots import Point, forecasts, trade_off
from askfirst.evals.run import BASELINES, FORMAT_VERSION, Row, Run
from askfirst.llm.model import Json

RESAMPLES = 1000
_FEWEST_CLUSTERS = 5
"""A breakdown with fewer gets no interval."""


@dataclass(frozen=True)
class Figure:
    value: float
    interval: tuple[float, float] | None = None


Figures = dict[str, Figure]
"""By name, as `accuracy`, or by name and tag, as `accuracy/turn=2`."""


@dataclass(frozen=True)
class Summary:
    run: Run
    benchmark: Benchmark
    rows: list[Row]
    """Those whose case could be read."""
    figures: Figures
    baselines: dict[str, Figures]
    trade_off: list[Point]
    notes: list[str]

    @property
    def errors(self) -> Counter[str]:
        return Counter(row.error for row in self.run.rows if row.error)

    def to_dict(self) -> Json:
        setup = self.run.header.setup
        return {
            "benchmark": setup.benchmark,
            "policy": setup.policy,
            "model": setup.model,
            "n": len(self.run.rows),
            "failed": self.errors.total(),
            "metrics": _values(self.figures),
            "intervals": {name: figure.interval for name, figure in self.figures.items() if figure.interval},
            "baselines": {name: _values(figures) for name, figures in self.baselines.items()},
            "trade_off": self.trade_off,
            "notes": self.notes,
            "records": str(self.run.path),
            "version": FORMAT_VERSION,
        }


def summarise(run: Run) -> Summary:
    try:
        benchmark = load_benchmark(run.header.setup)
    except InputError as error:
        raise InputError(f"{run.path}:1: {error}") from None
    if not (rows := [row for row in run.rows if row.gold]):
        raise InputError(f"{run.path}: the run has no rows yet")
    weights = resamples([row.cluster or row.id for row in rows], RESAMPLES)
    try:
        figures = _figures(benchmark, rows, weights)
        baselines = {
            name: _figures(benchmark, [replace(row, outcome=row.baselines[name]) for row in rows], weights[:1])
            for name in BASELINES
        }
        curve = trade_off(forecasts(rows, benchmark.risk))
        notes = [*benchmark.notes(), *_cautions(run)]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{run.path}: a row is not as {run.header.setup.benchmark} wrote it: {error!r}") from None
    return Summary(run, benchmark, rows, figures, baselines, curve, notes)


def difference(first: Summary, second: Summary, name: str) -> Figure | None:
    """The second run's figure less the first's, with a paired interval. They must have played the same cases."""
    if name not in first.figures or name not in second.figures:
        return None
    before, after = (summary.benchmark.metrics(summary.rows)[name] for summary in (first, second))
    weights = resamples([row.cluster or row.id for row in first.rows], RESAMPLES)
    return _figure(lambda draws: after(draws) - before(draws), weights)


def _figures(benchmark: Benchmark, rows: Sequence[Row], weights: Array) -> Figures:
    metrics = benchmark.metrics(rows)
    figures = {name: _figure(metric, weights) for name, metric in metrics.items()}
    groups = {(tag, value) for row in rows for tag, values in row.tags.items() for value in values}
    for tag, value in sorted(groups, key=lambda group: (group[0], group[1].zfill(8) * group[1].isdigit(), group[1])):
        # A row with several values of a tag is shared among them.
        shares = [(value in values) / len(values) if (values := row.tags.get(tag)) else 0 for row in rows]
        clusters = {row.cluster or row.id for row, share in zip(rows, shares, strict=True) if share}
        masked = weights[: None if len(clusters) >= _FEWEST_CLUSTERS else 1] * np.array(shares, np.float32)
        figures |= {f"{name}/{tag}={value}": _figure(metrics[name], masked) for name in benchmark.by_tag}
    return {name: figure for name, figure in figures.items() if figure}


def _figure(metric: Metric, weights: Array) -> Figure | None:
    draws = metric(weights)
    return Figure(round(float(draws[0]), 4), interval(draws[1:])) if np.isfinite(draws[0]) else None


def _values(figures: Figures) -> dict[str, float]:
    return {name: figure.value for name, figure in figures.items()}


def _cautions(run: Run) -> Iterator[str]:
    if len(run.rows) < run.header.cases:
        yield f"The run is unfinished: it has {len(run.rows):,} of {run.header.cases:,} cases."
    for caution, rows in Counter(each for row in run.rows for each in row.outcome.get("cautions", ())).most_common(5):
        yield f"In {rows:,} of the cases: {caution}."


def written(name: str, value: float, signed: bool = False) -> str:
    """As tables show a figure: in percent, but for the count of questions."""
    sign = "+" * signed
    return f"{value:{sign}.2f}" if name.partition("/")[0] == "ir" else f"{100 * value:{sign}.1f}"
