"""Trains the reader on its pairs, prints held-out figures as it goes, and writes it into the package."""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import torch

from askfirst.checker.reader.model import FOLDER
from fitting.corpus import all_cases, data_folder
from fitting.heads import DATA, at_most, sgd_dialogues
from fitting.reader.export import export
from fitting.reader.labelled import labelled_pairs
from fitting.reader.network import BASE, Network
from fitting.reader.open_talk import open_talk_pairs
from fitting.reader.pairs import Pair
from fitting.reader.spoken import spoken_pairs
from fitting.reader.training import train
from fitting.reader.written import written_pairs

_FIRST = 13_200
"""So many of the plainer pairs come before the hard model-written ones, which then come twice."""
_MORE_OF_SGD = 0.45
_TESTS = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=data_folder, help="a folder with sgd/train/, bfcl/ and in3/")
    parser.add_argument("work", type=Path, help="a folder for the checkpoint; a run that finds one resumes")
    parser.add_argument("--base", default=BASE, help="another model to start from")
    parser.add_argument("--pairs", type=int, metavar="N", help="a trial on so many pairs")
    parser.add_argument("--claims-only", action="store_true", help="a trial with the conversation hidden")
    parser.add_argument("--write", action="store_true", help="write the reader even after a trial")
    options = parser.parse_args()
    pairs, tests = ordered(plain_pairs(options.data), hard_pairs(options.data))
    if options.claims_only:
        pairs, tests = ([replace(pair, lines=("User:",), deciding=None) for pair in own] for own in (pairs, tests))
    torch.manual_seed(0)
    network = Network(options.base)
    is_a_trial = options.pairs or options.claims_only
    if is_a_trial:
        pairs = at_most(options.pairs or len(pairs), pairs, random.Random(0))
        tests = tests[: len(pairs)]
    train(network, pairs, tests, options.work)
    if options.write or not is_a_trial:
        export(network, texts_of(pairs))


def texts_of(pairs: list[Pair]) -> set[str]:
    """Their tokens are the first to be kept. The tables add the everyday words of other languages."""
    tables = (
        line
        for path in (*DATA.glob("*/*.tsv"), *FOLDER.parent.glob("lang/*/*.tsv"))
        for line in path.read_text("utf-8").splitlines()
    )
    return {*tables, *(line for pair in pairs for line in (pair.claim, *pair.lines))}


def plain_pairs(data: Path) -> list[Pair]:
    return [*spoken_pairs(sgd_dialogues(data), random.Random(0)), *labelled_pairs(all_cases(data), random.Random(0))]


def hard_pairs(data: Path) -> list[Pair]:
    return [*written_pairs(random.Random(0)), *open_talk_pairs(data, random.Random(0))]


def ordered(plain: list[Pair], hard: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Those to train on, and a sample of those that are held out."""
    draw = random.Random(0)
    plain = draw.sample(plain, len(plain))
    rest = [pair for pair in plain[_FIRST:] if pair.set != "sgd" or draw.random() < _MORE_OF_SGD]
    again = [pair for pair in hard if pair.topic in ("value", "action")]
    rounds = ([*rest[::2], *hard], [*rest[1::2], *again])
    pairs = [*plain[:_FIRST], *(pair for each in rounds for pair in draw.sample(each, len(each)))]
    tests = at_most(_TESTS, [pair for pair in dict.fromkeys(pairs) if pair.is_held_out], draw)
    return [pair for pair in pairs if not pair.is_held_out], tests


if __name__ == "__main__":
    main()
