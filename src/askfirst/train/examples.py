"""Packs a row's turns into as few tokens as the model must read.

Turns that begin alike share those tokens. Most conversations become one sequence. Where turns part ways, as chosen and
rejected do, or where a template rewrites earlier turns, the sequence forks into a tree.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import torch

from askfirst.core.errors import InputError
from askfirst.llm.rendering import TemplateRefusalError
from askfirst.train.rows import Row
from askfirst.train.turns import Turn, TurnReader

_LONG_ROWS_SHOWN = 10


@dataclass(frozen=True)
class Tree:
    tokens: torch.Tensor
    parents: torch.Tensor
    """For each token, the index of the token before it; -1 for the first."""
    targets: torch.Tensor
    """A line for each token that gets loss: the index that predicts it, the token, and the number of its turn."""


@dataclass(frozen=True)
class Example:
    trees: list[Tree]
    turn_counts: list[int]
    """For each side of the row, and then of its twin. Turns are numbered straight through the sides."""

    @property
    def rows(self) -> int:
        return max(len(self.turn_counts) // 2, 1)

    @property
    def size(self) -> int:
        return sum(len(tree.tokens) for tree in self.trees)

    @property
    def loss_tokens(self) -> int:
        return sum(len(tree.targets) for tree in self.trees)


def make_examples(
    rows: Sequence[Row], tokenizer: Any, *, max_length: int, skip_long: bool, may_fork: bool
) -> list[Example]:
    """Twins make one example, so that no step holds one without the other, and what they share is read once."""
    reader, too_long = TurnReader(tokenizer), []
    kept: list[list[list[Turn]]] = []
    awaiting_twin: dict[str, list[list[Turn]]] = {}
    for row in rows:
        try:
            sides = [reader.scored_turns(row.prompt, side, row.tools) for side in row.sides]
        except TemplateRefusalError as error:
            raise InputError(f"{row.place}: the model's chat template refuses this row: {error}") from None
        if (length := max(len(turn.context) + len(turn.reply) for side in sides for turn in side)) > max_length:
            too_long.append(f"{row.place}: the row has {length:,} tokens, over the limit of {max_length:,}")
        elif row.group in awaiting_twin:
            awaiting_twin.pop(row.group).extend(sides)
        else:
            kept.append(sides)
            if row.group is not None:
                awaiting_twin[row.group] = sides
    examples = [Example(_pack(list(chain(*sides)), may_fork), [len(side) for side in sides]) for sides in kept]
    if too_long and not (skip_long and examples):
        for complaint in too_long[1:_LONG_ROWS_SHOWN]:
            logging.getLogger(__name__).warning(complaint)
        advice = "raise --max-length" + ", or leave them out with --skip-long" * bool(examples)
        raise InputError(f"{too_long[0]}; {len(too_long):,} of {len(rows):,} rows are too long: {advice}")
    for complaint in too_long:
        logging.getLogger(__name__).warning("%s; left out", complaint)
    return examples


def _pack(turns: Sequence[Turn], may_fork: bool) -> list[Tree]:
    groups: list[dict[int, Turn]] = []
    last: list[int] = []
    for number, turn in enumerate(turns):
        path = turn.context + turn.reply[:-1]
        if not groups or not (may_fork or path[: len(last)] == last):
            groups.append({})
        groups[-1][number], last = turn, path
    return [_tree(group) for group in groups]


def _tree(turns: dict[int, Turn]) -> Tree:
    nodes: dict[tuple[int, int], int] = {}
    targets = []
    for number, turn in turns.items():
        at = -1
        for token in turn.context[:-1]:
            at = nodes.setdefault((at, token), len(nodes))
        for place, (token, following) in enumerate(pairwise([turn.context[-1], *turn.reply])):
            at = nodes.setdefault((at, token), len(nodes))
            if place not in turn.masked:
                targets.append((at, following, number))
    parents, tokens = torch.tensor(list(nodes)).T
    return Tree(tokens, parents, torch.tensor(targets))
