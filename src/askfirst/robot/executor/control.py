"""Drives the arm from the picture and the joints alone."""

from collections.abc import Iterator

import gymnasium
import torch
from torch import Tensor

from askfirst.robot.executor.network import Executor, view_of
from askfirst.robot.world import arm
from askfirst.robot.world.arm import Vector
from askfirst.robot.world.camera import Image
from askfirst.robot.world.env import Observation

_TAKEN = 4
"""Actions of each chunk, before the executor looks again."""


def drive(
    world: gymnasium.Env[Observation, Vector], observation: Observation, executor: Executor, meaning: Tensor, seed: int
) -> Iterator[Image]:
    """The camera's pictures, until the episode ends."""
    generator = torch.Generator().manual_seed(seed)
    while True:
        view = view_of(observation["image"])
        pose = torch.from_numpy(arm.pose_of(observation["joints"]))
        (chunk,) = executor.act(view.to(meaning)[None], pose.to(meaning)[None], meaning[None], generator)
        for action in chunk[:_TAKEN].double().cpu().numpy():
            observation, _, is_met, is_late, _ = world.step(action)
            yield observation["image"]
            if is_met or is_late:
                return
