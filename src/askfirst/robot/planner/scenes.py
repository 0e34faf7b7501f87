"""The training scenes, each read once by the frozen vision tower and kept on disk."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from tqdm import tqdm

from askfirst.robot.planner.model import Planner
from askfirst.robot.tensors import load_tensors, save_tensors
from askfirst.robot.world.env import Tabletop
from askfirst.robot.world.layout import Layout, arrange_for_training, random_things

_SHARD = 10


@dataclass(frozen=True)
class Scenes:
    layouts: list[Layout]
    tokens: Tensor
    patches: Tensor
    """Both as `Planner.read` gives them."""


def training_scenes(planner: Planner, count: int, seed: int, cache: Path) -> Scenes:
    draws = (Random(f"scene {seed} {number}") for number in range(count))
    layouts = [arrange_for_training(random_things(draw), draw) for draw in draws]
    paths = {start: cache / f"scenes-{start:06}.safetensors" for start in range(0, count, _SHARD)}
    with closing(Tabletop()) as world:
        for start, path in tqdm(paths.items(), "looking at scenes", disable=None):
            if not path.exists():
                images = [world.reset(options={"layout": each})[0]["image"] for each in layouts[start : start + _SHARD]]
                tokens, patches = planner.read(images)
                save_tensors({"tokens": tokens, "patches": patches.half()}, path)
    shards = [load_tensors(path) for path in paths.values()]
    return Scenes(layouts, *(torch.cat([shard[name] for shard in shards]) for name in ("tokens", "patches")))
