"""All the cases that are fitted on."""

import argparse
import random
import sys
from pathlib import Path

from fitting.cases import WRITTEN, Case, given_and_twins
from fitting.exercises import option_cases, toolset_cases
from fitting.mismatches import mismatched, near_misses
from fitting.pairs import hard_pairs


def data_folder(name: str) -> Path:
    folder = Path(name)
    for needed in ("sgd/train", "bfcl", "in3"):
        if not (folder / needed).is_dir():
            raise argparse.ArgumentTypeError(
                f"{folder / needed} is not a folder; python -m fitting.sources {folder} builds it"
            )
    for wanted in ("cases", "traffic"):
        if not (folder / wanted).is_dir():
            print(f"{folder / wanted} is missing, so the weights will differ from the shipped ones", file=sys.stderr)
    return folder


def all_cases(data: Path) -> list[Case]:
    cases, draw = given_and_twins(data), random.Random(0)
    written, tasks = ([case for case in cases if case.set in sets] for sets in (WRITTEN, ("bfcl",)))
    unfit = (*mismatched("mismatched", written, draw), *near_misses("mismatched", written, draw))
    exercises = (*option_cases(draw), *toolset_cases(draw), *hard_pairs(data))
    return [*cases, *unfit, *mismatched("bfcl", tasks, draw), *exercises]
