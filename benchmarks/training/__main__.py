"""Synthesis, SFT, DPO and evaluation on a small model. Each stage resumes, so the command can be run again at will."""

import argparse
from pathlib import Path

from benchmarks.training.study import FULL, TINY, Study


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with bfcl/ and sgd/train/")
    parser.add_argument("work", type=Path, help="where rows, models and records go")
    parser.add_argument("--only", nargs="+", metavar="STAGE", help="run just these stages")
    parser.add_argument("--tiny", action="store_true", help="a few rows and turns, to see that every stage runs")
    options = parser.parse_args()
    stages = Study(options.data.resolve(), options.work.resolve(), TINY if options.tiny else FULL).stages()
    if unknown := set(options.only or ()) - stages.keys():
        parser.error(f"no such stage: {', '.join(sorted(unknown))}; there are {', '.join(stages)}")
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.only or stages:
        stages[name]()


if __name__ == "__main__":
    main()
