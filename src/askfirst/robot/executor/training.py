"""Stage two: the adapter and the executor learn from the demonstrations, first where to look and then how to move."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import kl_div, smooth_l1_loss
from tqdm import trange

from askfirst.robot.catalogue import THINGS, TRAINED
from askfirst.robot.executor.network import Executor, moves_for, places
from askfirst.robot.hardware import device
from askfirst.robot.optimise import optimise
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.recipe import Recipe

Represent = Callable[[Sequence[str]], Tensor]
"""As `Planner.represent`."""

RATE = 2e-3
_WORDINGS, _AS_THE_PLANNER = 60, 0.25
"""How many ways of a user's each task is put in, and how often it is put as the planner would put it instead."""
_CHUNKS = 10
"""A step of the policy takes this many times the frames, since their pictures have been read by then."""
_BLUR = 0.002
_FOLLOWED = torch.tensor([[THINGS.index(goal.thing), THINGS.index(goal.place)] for goal in TRAINED])


class Lessons:
    def __init__(self, executor: Executor, frames: Mapping[str, Tensor], represent: Represent, recipe: Recipe) -> None:
        self._executor, self._frames, self._represent, self._recipe = executor.to(device()), frames, represent, recipe
        say = Wordings("train", Random(f"instructions {recipe.seed}"))
        self._wordings = [[say.request(goal) for _ in range(_WORDINGS)] for goal in TRAINED]
        with torch.no_grad():
            executor.adapter.standardise_for(self._meanings(0))

    def learn_to_look(self, checkpoint: Path, also: Mapping[str, Tensor]) -> None:
        """`also` is what else may learn; with insulation, nothing."""

        def loss_at(step: int) -> Tensor:
            batch = self._batch(self._frames, step, self._recipe.batch_size)
            found, maps = self._executor.look(_tinted(batch["view"].float()), self._meanings(step)[batch["goal"]])
            if not self._executor.has_film:
                followed = _FOLLOWED.to(maps.device)[batch["goal"], :, None]
                found, maps = found.take_along_dim(followed, dim=1), maps.take_along_dim(followed, dim=1)
            return _keypoint_loss(found, maps, batch["spots"])

        self._optimise(loss_at, self._recipe.executor_steps, checkpoint, also)

    def learn_to_move(self, checkpoint: Path) -> None:
        """From the keypoints that the eyes themselves find in each picture."""

        def loss_at(step: int) -> Tensor:
            batch = self._batch(frames, step, _CHUNKS * self._recipe.batch_size)
            summaries = self._executor.adapter.summary(self._meanings(step))[batch["goal"]]
            condition = self._executor.condition(torch.normal(batch["spots"], _BLUR), batch["pose"], summaries)
            return _denoising_loss(
                self._executor, condition, moves_for(batch["actions"], batch["pose"]), batch["known"]
            )

        frames = {name: each for name, each in self._frames.items() if name != "view"} | {"spots": self._found()}
        self._optimise(loss_at, 2 * self._recipe.executor_steps, checkpoint, also={})

    @torch.no_grad()
    def _found(self) -> Tensor:
        views, goals = (torch.split(self._frames[name], 64) for name in ("view", "goal"))
        found = [
            self._executor.look(views[number].to(device()), self._meanings(number)[goals[number]])[0]
            for number in trange(len(views), desc="finding keypoints", disable=None)
        ]
        return torch.cat(found).cpu()

    def _meanings(self, step: int) -> Tensor:
        """Of each task, in one of its wordings."""
        draw = Random(f"wordings {self._recipe.seed} {step}")
        pairs = zip(TRAINED, self._wordings, strict=True)
        return self._represent(
            [goal.instruction if draw.random() < _AS_THE_PLANNER else draw.choice(each) for goal, each in pairs]
        )

    def _batch(self, frames: Mapping[str, Tensor], step: int, size: int) -> dict[str, Tensor]:
        torch.manual_seed(self._recipe.seed * 1_000_003 + step)
        chosen = torch.randint(len(frames["goal"]), [size])
        return {name: each[chosen].to(device()) for name, each in frames.items()}

    def _optimise(
        self, loss_at: Callable[[int], Tensor], steps: int, checkpoint: Path, also: Mapping[str, Tensor]
    ) -> None:
        optimise({**dict(self._executor.train().named_parameters()), **also}, loss_at, steps, RATE, checkpoint)
        self._executor.eval()


def _denoising_loss(executor: Executor, condition: Tensor, moves: Tensor, known: Tensor) -> Tensor:
    times = torch.randint(len(executor.noise), [len(moves)], device=moves.device)
    noisy = executor.noise.add_noise(moves, torch.randn_like(moves), times)
    errors = smooth_l1_loss(executor.denoiser(noisy, times, condition), moves, reduction="none", beta=0.05)
    return (errors.mean(-1) * known).sum() / known.sum()


def _keypoint_loss(found: Tensor, maps: Tensor, spots: Tensor) -> Tensor:
    cells = places(maps)
    wanted = (-(cells - spots[:, :, None]).square().sum(-1) * len(cells) / 4).softmax(-1)
    return (0.1 * kl_div(maps, wanted, reduction="none").sum(-1) + (found - spots).abs().sum(-1)).mean()


def _tinted(views: Tensor) -> Tensor:
    return views * (1 + 0.03 * torch.randn(len(views), 3, 1, 1, device=views.device))
