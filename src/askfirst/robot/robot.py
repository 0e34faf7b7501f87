"""A trained planner and executor, together."""

from collections.abc import Iterator

import torch

from askfirst.robot.executor.control import drive
from askfirst.robot.planner.model import Planner
from askfirst.robot.weights import Weights
from askfirst.robot.world.camera import Image
from askfirst.robot.world.env import Tabletop


class Robot:
    def __init__(self, weights: Weights) -> None:
        self.tasks, self.executor = weights.record().tasks, weights.load_executor()
        self.planner = Planner.load(weights.planner)
        self.planner.lora.merge_and_unload()

    def carry_out(self, world: Tabletop, instruction: str, seed: int) -> Iterator[Image]:
        with torch.no_grad():
            (meaning,) = self.planner.represent([instruction])
        return drive(world, world.observe(), self.executor, meaning, seed)
