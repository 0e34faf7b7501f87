"""Adds to the picture's tokens a caption that lists the things in it.

The vision tower was trained on pictures of twice our size. At ours, its last layer loses small things that its early
layers still hold, so a linear map reads those. It learns from what each table holds, and is never told where.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from askfirst.robot.catalogue import FAMILIES, LOOSE, Thing
from askfirst.robot.hardware import device
from askfirst.robot.optimise import optimise
from askfirst.robot.planner.signals import listing

_PASSES, _BATCH, _RATE = 60, 16, 1e-2


def caption(things: Sequence[Thing]) -> str:
    return "".join(f" {listing(kind, [each for each in things if each.kind == kind])}" for kind in FAMILIES)


class Shortcut(nn.Module):
    def __init__(self, usual: Tensor) -> None:
        """`usual` is each patch's mean over many pictures."""
        super().__init__()
        self.usual, self.finder = nn.Buffer(usual), nn.Linear(usual.shape[-1], len(LOOSE))

    def forward(self, tokens: Tensor, patches: Tensor, embed: Callable[[str], Tensor]) -> Tensor:
        """What the language model is given for one picture."""
        found = [thing for thing, odds in zip(LOOSE, self.log_odds(self.striking(patches)), strict=True) if odds > 0]
        return torch.cat([tokens, embed(caption(found))])

    def striking(self, patches: Tensor) -> Tensor:
        """What is unusual in the third of a picture's patches that have most of that.

        Position and the table's colour are most of any patch, and bare table would let training know scenes by heart.
        """
        unusual = patches - self.usual
        unusual = unusual - unusual.mean(0)
        return unusual[unusual.norm(dim=-1).topk(len(patches) // 3).indices]

    def log_odds(self, striking: Tensor) -> Tensor:
        """That each of `LOOSE` is there: the patch that shows it best has the say."""
        odds: Tensor = self.finder(striking)
        return odds.logsumexp(-2) - math.log(striking.shape[-2])


def fitted_shortcut(patches: Tensor, is_there: Tensor, seed: int, checkpoint: Path) -> Shortcut:
    def loss_at(step: int) -> Tensor:
        torch.manual_seed(seed * 1_000_003 + step)
        chosen = torch.randint(len(patches), [_BATCH])
        odds = shortcut.log_odds(striking[chosen])
        return binary_cross_entropy_with_logits(odds, is_there[chosen].to(odds))

    torch.manual_seed(seed)
    shortcut = Shortcut(patches.mean(0, dtype=torch.float32)).to(device())
    striking = torch.stack([shortcut.striking(each.to(device())) for each in patches])
    optimise(dict(shortcut.named_parameters()), loss_at, _PASSES * len(patches) // _BATCH, _RATE, checkpoint)
    return shortcut
