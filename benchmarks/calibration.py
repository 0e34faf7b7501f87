"""Whether calibration keeps its promise on real risks: each call is checked once, then split many times."""

import argparse
import json
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from random import Random
from statistics import fmean, quantiles

from tqdm import tqdm

from askfirst import Clarifier, InputError
from askfirst.clarifier.calibration import Measurement, measure
from askfirst.clarifier.conformal import lowest_threshold, stopped
from askfirst.formats.labels import Proposal, read_proposals

RATES = ("0.02", "0.05")


def proposals(path: Path) -> Iterator[Proposal]:
    for item in read_proposals(str(path)):
        if isinstance(item, InputError):
            raise item
        yield item


def simulate(measured: Measurement, rate: Fraction, size: int, splits: int) -> dict[str, float]:
    """Calibrates on `size` conversations, and tests on the others."""
    good, draw = list(measured.good.values()), Random(0)
    everywhere, where_written, caught = [], [], []
    for _ in range(splits):
        draw.shuffle(good)
        threshold = lowest_threshold(good[:size], rate)
        # The bound counts a refused log as stopping nothing. Here it is charged with its hard rules.
        everywhere.append(needless := float(stopped(good[size:], threshold or 1)))
        if threshold:
            where_written.append(needless)
            caught.append(float(stopped([measured.bad], threshold)))
    figures = {"refused": 1 - len(where_written) / splits, "good_stopped": fmean(everywhere)}
    if len(where_written) > 1:
        figures |= {
            "good_stopped_where_written": fmean(where_written),
            "its_90th_percentile": quantiles(where_written, n=10)[-1],
            "bad_stopped_where_written": fmean(caught),
        }
    return {name: round(100 * share, 1) for name, share in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="files of labelled calls, good and bad")
    parser.add_argument("--splits", type=int, default=1000)
    options = parser.parse_args()
    for path in options.cases:
        measured = measure(Clarifier(), tqdm(proposals(path), disable=None))
        good = measured.good.values()
        hard = round(100 * float(stopped(good, 1)), 2)
        print(json.dumps({"set": path.name, "calls": sum(map(len, good)), "conversations": len(good), "hard": hard}))
        for rate in RATES:
            for size in (len(good) // 5, len(good) // 2):
                figures = simulate(measured, Fraction(rate), size, options.splits)
                print(json.dumps({"max_needless": float(rate), "calibrated_on": size, **figures}), flush=True)


if __name__ == "__main__":
    main()
