"""Lays out every batch of a run in advance.

A step's rows then depend only on the seed and on how many rows a step takes. So a resumed run equals an unbroken one,
and any number of processes equals one.
"""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from askfirst.train.examples import Example
from askfirst.train.recipe import Recipe


@dataclass(frozen=True)
class Batch:
    rows: list[int]
    divisor: int
    """What the whole step's loss is a mean over, across processes: tokens for SFT, examples for DPO."""


def plan_steps(examples: Sequence[Example], recipe: Recipe, processes: int) -> list[list[Batch]]:
    size = recipe.batch_size * recipe.accumulate * processes
    order, steps = _shuffled_forever(len(examples), recipe.seed), []
    for _ in range(recipe.max_steps or math.ceil(recipe.epochs * len(examples) / size)):
        # Sorting only within a step saves padding without filling a step with one kind of dialogue.
        rows = sorted(islice(order, size), key=lambda row: examples[row].size)
        divisor = size if recipe.preference else sum(examples[row].loss_tokens for row in rows)
        steps.append([Batch(rows[at : at + recipe.batch_size], divisor) for at in range(0, size, recipe.batch_size)])
    return steps


def _shuffled_forever(count: int, seed: int) -> Iterator[int]:
    chance = random.Random(seed)
    while True:
        yield from chance.sample(range(count), count)
