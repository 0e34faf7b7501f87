"""Training in two stages, with knowledge insulation: the second cannot change what the first has learnt."""

import shutil
from dataclasses import replace
from filecmp import dircmp
from functools import cache
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence

from askfirst.core.errors import InputError
from askfirst.formats.files import replacing
from askfirst.robot.executor.demonstrations import demonstrations
from askfirst.robot.executor.network import Executor
from askfirst.robot.executor.training import Lessons, Represent
from askfirst.robot.planner.model import Planner
from askfirst.robot.planner.scenes import training_scenes
from askfirst.robot.planner.training import train_planner
from askfirst.robot.recipe import Recipe
from askfirst.robot.weights import Weights


def train(weights: Weights, recipe: Recipe, donor: Weights | None = None) -> None:
    """Does whatever is left to do. The planner of a `donor` takes the place of the first stage."""
    if donor:
        given = donor.record().recipe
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
    elif donor and recipe.is_insulated and dircmp(donor.planner, weights.planner).diff_files:
        raise InputError(f"{weights.path} holds a run with another planner; choose another folder")
    if not weights.is_finished:
        weights.save_executor(learn_to_move(weights, recipe))
    shutil.rmtree(weights.work, ignore_errors=True)


def learn_to_talk(recipe: Recipe, work: Path) -> Planner:
    torch.manual_seed(recipe.seed)
    planner = Planner.untrained(recipe.model)
    scenes = training_scenes(planner, recipe.scenes, recipe.seed, work)
    train_planner(planner, scenes, recipe.planner_steps, recipe.seed, work)
    return planner


def learn_to_move(weights: Weights, recipe: Recipe) -> Executor:
    frames = demonstrations(recipe.demonstrations, recipe.seed, weights.work)
    # Without insulation the planner is overwritten at the end, and a resumed run must start from the same one.
    if not (original := weights.work / "original").exists():
        _copy(weights.planner, original)
    planner = Planner.load(original)
    torch.manual_seed(recipe.seed)
    executor = Executor(planner.meaning_size, recipe.has_adapter)
    if recipe.is_insulated:
        lessons, also = Lessons(executor, frames, _remembering(planner), recipe), {}
    else:
        lessons = Lessons(executor, frames, planner.represent, recipe)
        also = {name: each.requires_grad_() for name, each in planner.tunable().items()}
    lessons.learn_to_look(weights.work / "eyes.safetensors", also)
    planner.model.requires_grad_(False)
    lessons.learn_to_move(weights.work / "policy.safetensors")
    if also:
        planner.save(weights.planner)
    return executor


def _remembering(planner: Planner) -> Represent:
    """A frozen planner need read each wording only once."""
    meaning_of = cache(lambda instruction: planner.represent([instruction])[0])
    return lambda instructions: pad_sequence([*map(meaning_of, instructions)], batch_first=True)


def _copy(folder: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    with replacing(to) as draft:
        shutil.copytree(folder, draft)
