"""Opens weights of format version 1, which knew eleven tasks."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, pad

from askfirst.robot.catalogue import GOALS, PLATE

TASKS = tuple(
    goal
    for goal in GOALS
    if goal.action == "pour" or (goal.place == PLATE if goal.thing.kind == "fruit" else goal.place.kind == "block")
)
_ENOUGH, _SHARPNESS = 0.45, 30


class Shortcut(nn.Module):
    """Those planners learnt to read no caption, but each thing's name added to the token of its cell."""

    def __init__(self, finders: Tensor, names: Tensor) -> None:
        super().__init__()
        self.finders, self.names = nn.Buffer(finders), nn.Buffer(names)

    def forward(self, tokens: Tensor, patches: Tensor, _: object) -> Tensor:
        side = math.isqrt(len(patches))
        cells = avg_pool2d(patches.T.reshape(-1, side, side), side // math.isqrt(len(tokens))).flatten(1).T
        shares = cells @ self.finders
        is_there = torch.sigmoid(_SHARPNESS * (shares.topk(2, dim=0).values.sum(0) - _ENOUGH))
        return tokens + (is_there * (_SHARPNESS * shares).softmax(0)) @ self.names


def adapter(old: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The same function in today's form: three equal listeners that hear every word alike, in the last layer only."""
    early = (len(old["centre"]), 0)
    centre = pad(old["centre"], early)
    listener = {
        "attention": torch.zeros_like(centre),
        "value.weight": pad(old["layers.0.weight"] @ old["whitening"].T, early),
        "value.bias": old["layers.0.bias"],
    }
    return {
        "centre": centre,
        "scale": torch.ones_like(centre),
        **{f"{name}.{key}": value for name in ("thing", "place", "manner") for key, value in listener.items()},
        **{f"to_{name}.{key}": old[f"{name}.{key}"] for name in ("film", "summary") for key in ("weight", "bias")},
    }
