"""Training in two stages, with knowledge insulation: the second cannot change what the first has learnt."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from askfirst.formats.files import replacing
from askfirst.robot.catalogue import INSTRUCTIONS
from askfirst.robot.executor.demonstrations import demonstrations
from askfirst.robot.executor.network import Executor
from askfirst.robot.executor.training import train_executor
from askfirst.robot.hardware import device
from askfirst.robot.planner.model import Planner
from askfirst.robot.planner.scenes import training_scenes
from askfirst.robot.planner.training import train_planner
from askfirst.robot.recipe import Recipe
from askfirst.robot.tensors import load_tensors, save_tensors
from askfirst.robot.weights import Weights


def train(weights: Weights, recipe: Recipe, donor: Weights | None = None) -> None:
    """Does whatever is left to do. The planner of a `donor` takes the place of the first stage."""
    if donor:
        given = donor.recipe()
        recipe = replace(recipe, model=given.model, scenes=given.scenes, planner_steps=given.planner_steps)
    elif not weights.planner.exists():
        Planner.require_supported(recipe.model)
    weights.begin(recipe)
    if not weights.planner.exists():
        if donor:
            _copy(donor.planner, weights.planner)
        else:
            planner = learn_to_talk(recipe, weights.work)
            with replacing(weights.planner) as draft:
                planner.save(draft)
    if not weights.is_finished:
        weights.save_executor(learn_to_move(weights, recipe))
    shutil.rmtree(weights.work, ignore_errors=True)


def learn_to_talk(recipe: Recipe, work: Path) -> Planner:
    torch.manual_seed(recipe.seed)
    planner = Planner.untrained(recipe.model)
    scenes = training_scenes(planner, recipe.scenes, recipe.seed, work)
    train_planner(planner, scenes, recipe.planner_steps, recipe.seed, work / "planner.safetensors")
    return planner


def learn_to_move(weights: Weights, recipe: Recipe) -> Executor:
    if recipe.is_insulated:
        meanings = _frozen_meanings(weights)
        return _fit(recipe, weights.work, lambda: meanings, also={})
    # The planner is about to be overwritten, and a resumed run must start from the same one.
    if not (original := weights.work / "original").exists():
        _copy(weights.planner, original)
    planner = Planner.load(original)
    tunable = {name: each.requires_grad_() for name, each in planner.tunable().items()}
    executor = _fit(recipe, weights.work, lambda: planner.represent(INSTRUCTIONS), also=tunable)
    planner.save(weights.planner)
    return executor


def _copy(folder: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    with replacing(to) as draft:
        shutil.copytree(folder, draft)


def _frozen_meanings(weights: Weights) -> Tensor:
    if not (path := weights.work / "meanings.safetensors").exists():
        save_tensors({"meanings": Planner.load(weights.planner).represent(INSTRUCTIONS)}, path)
    return load_tensors(path)["meanings"].to(device())


def _fit(recipe: Recipe, work: Path, meanings: Callable[[], Tensor], also: dict[str, Tensor]) -> Executor:
    frames = demonstrations(recipe.demonstrations, recipe.seed, work)
    torch.manual_seed(recipe.seed)
    executor = Executor(meanings().shape[1], recipe.has_adapter)
    train_executor(executor, frames, meanings, recipe, work / "executor.safetensors", also)
    return executor
