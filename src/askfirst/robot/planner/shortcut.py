"""Adds to each picture token the names of the things in its part of the picture.

The vision tower was trained on pictures of twice our size. At ours, its last layer loses small things that its early
layers still hold, so a linear map reads those, and writes in the language model's own embeddings of the names.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from askfirst.robot.catalogue import GOALS

_LOUDNESS = 3.0
"""A name's length, in lengths of a usual picture token."""
_ENOUGH, _SHARPNESS = 0.45, 30
_RIDGE = 1e-5
_THING = 0.16
"""A thing's width, where the picture's is 2."""


class Shortcut(nn.Module):
    finders: Tensor
    names: Tensor

    def __init__(self, early_size: int, token_size: int) -> None:
        super().__init__()
        self._sizes = [token_size, early_size]
        self.register_buffer("finders", torch.zeros(early_size, len(GOALS)))
        self.register_buffer("names", torch.zeros(len(GOALS), token_size))

    def forward(self, features: Tensor) -> Tensor:
        tokens, early = torch.split(features, self._sizes, dim=-1)
        shares = early @ self.finders
        # A thing on the border of two cells is as much there as one in the middle of a cell, so it is named as loudly.
        is_there = torch.sigmoid(_SHARPNESS * (shares.topk(2, dim=0).values.sum(0) - _ENOUGH))
        return tokens + (is_there * (_SHARPNESS * shares).softmax(0)) @ self.names

    def fit(self, features: Tensor, spots: Tensor, names: Tensor) -> None:
        """By ridge regression on the share of each thing that lies in each token's cell."""
        tokens, early = torch.split(features, self._sizes, dim=-1)
        inputs, shares = early.flatten(0, 1).double(), _shares(spots, math.isqrt(early.shape[1])).flatten(0, 2).double()
        gram = inputs.T @ inputs
        ridge = _RIDGE * gram.diagonal().mean() * torch.eye(len(gram))
        self.finders.copy_(torch.linalg.solve(gram + ridge, inputs.T @ shares))
        self.names.copy_(_LOUDNESS * float(tokens.norm(dim=-1).median()) * normalize(names))


def _shares(spots: Tensor, cells: int) -> Tensor:
    """By scene, row, column and thing."""
    middles = (torch.arange(cells) + 0.5) / cells * 2 - 1
    overlap = (1 / cells + _THING / 2 - (spots[:, None] - middles[:, None, None]).abs()) / _THING
    across, down = overlap.clamp(0, 1).unbind(-1)
    return down[:, :, None] * across[:, None]
