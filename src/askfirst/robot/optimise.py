"""The training loop of both stages. Stopped at any moment, it goes on from its last checkpoint to the same result."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from askfirst.robot.tensors import load_tensors, save_tensors

CHECKPOINT_SECONDS = 60
_REPORTS = 20


def optimise(
    parameters: Mapping[str, Tensor], loss_at: Callable[[int], Tensor], steps: int, rate: float, checkpoint: Path
) -> None:
    """`loss_at` must draw its randomness from the step's number."""
    optimiser = torch.optim.AdamW(list(parameters.values()), rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    start = _restore(parameters, optimiser, checkpoint) if checkpoint.exists() else 0
    saved_at, losses = time.monotonic(), []
    for step in tqdm(range(start, steps), checkpoint.stem, steps, initial=start, disable=None):
        optimiser.param_groups[0]["lr"] = rate * _share_of_rate(step / steps, 1 / steps)
        loss = loss_at(step)
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.detach())
        if (step + 1) % math.ceil(steps / _REPORTS) == 0:
            tqdm.write(
                f"{checkpoint.stem}: step {step + 1} of {steps}, loss {torch.stack(losses).mean():.4f}", sys.stderr
            )
            losses.clear()
        if step + 1 == steps or time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            _save(parameters, optimiser, step + 1, checkpoint)
            saved_at = time.monotonic()


def _share_of_rate(done: float, stride: float) -> float:
    """Up over the first 3%, level, then down over the last half."""
    return min((done + stride) / 0.03, 1.0, (1 - done) / 0.5)


def _save(parameters: Mapping[str, Tensor], optimiser: torch.optim.Optimizer, step: int, path: Path) -> None:
    moments = {
        f"{name}/{key}": value for name, each in parameters.items() for key, value in optimiser.state[each].items()
    }
    save_tensors({**parameters, **moments, "step": torch.tensor(step)}, path)


def _restore(parameters: Mapping[str, Tensor], optimiser: torch.optim.Optimizer, path: Path) -> int:
    saved = load_tensors(path)
    for name, each in parameters.items():
        each.data.copy_(saved[name])
        optimiser.state[each] = {
            key: saved[f"{name}/{key}"].to(each.device, copy=True)
            for key in ("step", "exp_avg", "exp_avg_sq")
            if f"{name}/{key}" in saved
        }
    return int(saved["step"])
