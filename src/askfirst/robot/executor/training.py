"""Stage two: the adapter and the executor learn from the demonstrations."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from askfirst.robot.catalogue import GOALS, THINGS
from askfirst.robot.executor.network import Executor, moves_for, places
from askfirst.robot.hardware import device
from askfirst.robot.optimise import optimise
from askfirst.robot.recipe import Recipe

RATE = 2e-3
_UNPICTURED = 10
"""A picture costs far more than a chunk, so for each one the denoiser also learns from this many frames whose
keypoints are the simulator's, made about as inexact as the eyes' own."""
_BLUR = 0.005
_FOLLOWED = torch.tensor([[THINGS.index(goal.thing), THINGS.index(goal.destination)] for goal in GOALS])


def train_executor(
    executor: Executor,
    frames: Mapping[str, Tensor],
    meanings: Callable[[], Tensor],
    recipe: Recipe,
    checkpoint: Path,
    also: Mapping[str, Tensor],
) -> None:
    """`meanings` represents each task's instruction. `also` is what else may learn; with insulation, nothing."""

    def loss_at(step: int) -> Tensor:
        torch.manual_seed(recipe.seed * 1_000_003 + step)
        shown = torch.randint(len(views), [recipe.batch_size])
        chosen = torch.cat([pictured[shown], torch.randint(len(rows["goal"]), [_UNPICTURED * recipe.batch_size])])
        batch = {name: each[chosen].to(device()) for name, each in rows.items()}
        return _loss(executor, views[shown].to(device()), batch, meanings()[batch["goal"]])

    views, pictured = frames["view"], frames["is_pictured"].nonzero()[:, 0]
    rows = {name: each for name, each in frames.items() if name != "view"}
    executor.to(device()).train()
    executor.adapter.whiten_for(meanings().detach())
    optimise({**dict(executor.named_parameters()), **also}, loss_at, recipe.executor_steps, RATE, checkpoint)
    executor.eval()


def _loss(executor: Executor, views: Tensor, frames: Mapping[str, Tensor], meanings: Tensor) -> Tensor:
    """The first frames are those of `views`."""
    true, count = frames["spots"], len(views)
    if executor.has_film:
        true = true.take_along_dim(_FOLLOWED.to(true.device)[frames["goal"], :, None], dim=1)
    found, maps = executor.look(_tinted(views.float()), meanings[:count])
    condition = executor.condition(torch.cat([found, _blurred(true[count:])]), frames["pose"], meanings)
    moves = moves_for(frames["actions"], frames["pose"])
    return _denoising_loss(executor, condition, moves, frames["known"]) + _keypoint_loss(found, maps, true[:count])


def _denoising_loss(executor: Executor, condition: Tensor, moves: Tensor, known: Tensor) -> Tensor:
    times = torch.randint(len(executor.noise), [len(moves)], device=moves.device)
    noisy = executor.noise.add_noise(moves, torch.randn_like(moves), times)
    errors = smooth_l1_loss(executor.denoiser(noisy, times, condition), moves, reduction="none", beta=0.05)
    return (errors.mean(-1) * known).sum() / known.sum()


def _keypoint_loss(found: Tensor, maps: Tensor, spots: Tensor) -> Tensor:
    """The simulator's word on where things are teaches the eyes far sooner than the actions alone would."""
    cells, is_visible = places(maps), _is_visible(spots)
    wanted = (-(cells - spots[:, :, None]).square().sum(-1) * len(cells) / 4).softmax(-1)
    blur = torch.nn.functional.kl_div(maps, wanted, reduction="none").sum(-1)
    miss = (found - spots).abs().sum(-1)
    return ((0.1 * blur + miss) * is_visible).sum() / is_visible.sum()


def _is_visible(spots: Tensor) -> Tensor:
    return (spots.abs() < 1).all(-1)


def _blurred(spots: Tensor) -> Tensor:
    """Most by a little and a few by a lot. A keypoint of what is absent can fall anywhere."""
    spread = _BLUR * (0.7 * torch.randn_like(spots[..., :1])).exp()
    return torch.where(
        _is_visible(spots)[..., None], torch.normal(spots, spread.expand_as(spots)), torch.rand_like(spots) - 0.5
    )


def _tinted(views: Tensor) -> Tensor:
    return views * (1 + 0.03 * torch.randn(len(views), 3, 1, 1, device=views.device))
