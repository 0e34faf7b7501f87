"""The expert's runs, kept on disk. The arm is jostled on the way, so that they also show how to recover.

They hold only what a real arm could record: pictures, its own poses, and its actions.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from askfirst.formats.files import replacing
from askfirst.robot.catalogue import TRAINED, Goal
from askfirst.robot.executor.network import CHUNK, view_of
from askfirst.robot.world import arm, optics
from askfirst.robot.world.arm import Vector
from askfirst.robot.world.env import MAX_STEPS, Tabletop
from askfirst.robot.world.expert import expert_action
from askfirst.robot.world.layout import arrange_for_training, random_things

Frames = dict[str, NDArray[np.generic]]

_ROUNDS_A_SHARD = 3
_TREMOR = np.array([0.0015, 0.0015, 0.001, 0, 0])
_JOLT = np.array([0.014, 0.014, 0.008, 0.03, 0])
_JOLT_CHANCE, _SNATCH_CHANCE = 0.06, 0.15
_KEPT = 0.5
"""The share of frames that is kept, since neighbours teach much the same."""
_HOLDING = 0.25
"""The fingers have closed this far on any thing."""
_LINGERING = 4
"""Steps shown after the goal is met."""


def demonstrations(rounds: int, seed: int, cache: Path) -> dict[str, Tensor]:
    """The frames of `rounds` runs of each task that is not held out."""
    shards = {
        cache / f"demonstrations-{start:06}.npz": range(start, min(start + _ROUNDS_A_SHARD, rounds))
        for start in range(0, rounds, _ROUNDS_A_SHARD)
    }
    cache.mkdir(parents=True, exist_ok=True)
    missing = [path for path in shards if not path.exists()]
    workers = max(min(len(missing), os.cpu_count() or 1, 16), 1)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        jobs = [pool.submit(_write_shard, path, shards[path], seed) for path in missing]
        for job in tqdm(as_completed(jobs), "demonstrating", len(jobs), disable=None):
            job.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return {name: torch.from_numpy(each) for name, each in _joined([dict(np.load(path)) for path in shards]).items()}


def _write_shard(path: Path, rounds: range, seed: int) -> None:
    torch.set_num_threads(1)
    with closing(Tabletop()) as world:
        runs = [
            _successful_run(world, goal, Random(f"demonstration {seed} {number} {goal.instruction}"))
            for number in rounds
            for goal in TRAINED
        ]
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **_joined(runs))


def _successful_run(world: Tabletop, goal: Goal, draw: Random) -> Frames:
    while True:
        layout = arrange_for_training(random_things(draw, goal.thing, goal.place), draw)
        world.reset(options={"goal": goal, "layout": layout})
        if frames := _run(world, goal, np.random.default_rng(draw.getrandbits(64))):
            return frames


def _run(world: Tabletop, goal: Goal, chance: np.random.Generator) -> Frames | None:
    poses, views, actions, is_clean = [], {}, [], []
    lingered = 0
    while lingered < _LINGERING:
        if world.steps >= MAX_STEPS:
            return None
        is_jolted = not lingered and chance.random() < _JOLT_CHANCE
        poses.append(arm.pose_of(world.joints))
        if not world.steps or chance.random() < _KEPT:
            views[world.steps] = view_of(world.render())
        actions.append(expert_action(world, goal))
        is_clean.append(not is_jolted)
        world.move(_jolted(actions[-1], chance) if is_jolted else chance.normal(actions[-1], _TREMOR))
        lingered += world.meets(goal)
    kept = np.array(list(views))
    ahead = kept[:, None] + np.arange(CHUNK)
    return {
        "view": np.stack(list(views.values())),
        "pose": np.array(poses, np.float32)[kept],
        "spots": spots_in_hindsight(np.array(poses), np.array(actions)).astype(np.float32)[kept],
        "goal": np.full(len(kept), TRAINED.index(goal)),
        "actions": np.array(actions, np.float32)[ahead.clip(max=len(actions) - 1)],
        # What follows a jolt is not what the expert would have done from this frame.
        "known": np.logical_and.accumulate(np.array(is_clean + [True] * CHUNK)[ahead], axis=1),
    }


def spots_in_hindsight(poses: Vector, actions: Vector) -> Vector:
    """For each frame, where the thing and the place are in the picture, going by the arm's own motion.

    The thing is where the fingers will close, and then between them. The place is where they last held it.
    """
    aims = np.column_stack([actions[:, :2], np.full(len(actions), optics.MIDDLE)])
    in_hand = np.where(poses[:, 4:] > _HOLDING, arm.between_fingers(poses), aims)
    gripping = np.flatnonzero(actions[:, 4])
    next_grip = gripping[np.searchsorted(gripping, np.arange(len(poses))).clip(max=len(gripping) - 1)]
    place = np.broadcast_to(aims[gripping[-1]], aims.shape)
    return np.stack([optics.spots_of(in_hand[next_grip]), optics.spots_of(place)], axis=1)


def _jolted(action: Vector, chance: np.random.Generator) -> Vector:
    """Off course, and now and then with the fingers closed too soon."""
    jolted = chance.normal(action, _JOLT)
    jolted[4] = max(action[4], chance.random() < _SNATCH_CHANCE)
    return jolted


def _joined(parts: list[Frames]) -> Frames:
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
