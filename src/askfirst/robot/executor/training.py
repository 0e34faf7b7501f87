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

RATE = 1e-3
_NOISINGS = 4
"""Each picture is read once for this many noisy chunks, since reading costs far more than denoising."""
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
        chosen = torch.randint(len(frames["view"]), [recipe.batch_size], device=frames["view"].device)
        return _loss(executor, {name: each[chosen].to(device()) for name, each in frames.items()}, meanings())

    if device().type == "cuda" and frames["view"].nbytes < torch.cuda.mem_get_info()[0] / 2:
        frames = {name: each.cuda() for name, each in frames.items()}
    executor.to(device()).train()
    executor.adapter.standardise_for(meanings().detach())
    optimise({**dict(executor.named_parameters()), **also}, loss_at, recipe.executor_steps, RATE, checkpoint)
    executor.eval()


def _loss(executor: Executor, frames: Mapping[str, Tensor], meanings: Tensor) -> Tensor:
    told = meanings[frames["goal"]]
    told = told + 0.1 * executor.adapter.spread * torch.randn_like(told)
    condition, maps = executor.perceive(_tinted(frames["view"].float()), frames["pose"], told)
    spots = frames["spots"]
    if executor.has_film:
        spots = spots.take_along_dim(_FOLLOWED.to(spots.device)[frames["goal"], :, None], dim=1)
    moves = moves_for(frames["actions"], frames["pose"])
    return _denoising_loss(executor, condition, moves, frames["known"]) + _keypoint_loss(maps, spots)


def _denoising_loss(executor: Executor, condition: Tensor, moves: Tensor, known: Tensor) -> Tensor:
    condition, moves, known = (each.repeat_interleave(_NOISINGS, 0) for each in (condition, moves, known))
    times = torch.randint(len(executor.noise), [len(moves)], device=moves.device)
    noisy = executor.noise.add_noise(moves, torch.randn_like(moves), times)  # type: ignore[arg-type]
    errors = smooth_l1_loss(executor.denoiser(noisy, times, condition), moves, reduction="none", beta=0.05)
    return (errors.mean(-1) * known).sum() / known.sum()


def _keypoint_loss(maps: Tensor, spots: Tensor) -> Tensor:
    """The simulator's word on where things are teaches the eyes far sooner than the actions alone would."""
    cells, is_visible = places(maps), (spots.abs() < 1).all(-1)
    wanted = (-(cells - spots[:, :, None]).square().sum(-1) * len(cells) / 4).softmax(-1)
    blur = torch.nn.functional.kl_div(maps, wanted, reduction="none").sum(-1)
    miss = (maps.exp() @ cells - spots).abs().sum(-1)
    return ((0.1 * blur + 2 * miss) * is_visible).sum() / is_visible.sum()


def _tinted(views: Tensor) -> Tensor:
    return views * (1 + 0.03 * torch.randn(len(views), 3, 1, 1, device=views.device))
