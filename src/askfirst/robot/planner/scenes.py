"""The training scenes, each read once by the frozen vision tower and kept on disk."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from askfirst.robot.planner.model import Planner
from askfirst.robot.tensors import load_tensors, save_tensors
from askfirst.robot.world.env import Tabletop
from askfirst.robot.world.layout import Layout, arrange, random_things

_SHARD = 10


@dataclass(frozen=True)
class Scenes:
    layouts: list[Layout]
    features: Tensor
    spots: Tensor
    """As `Tabletop.spots`."""


def training_scenes(planner: Planner, count: int, seed: int, cache: Path) -> Scenes:
    draws = (Random(f"scene {seed} {number}") for number in range(count))
    layouts = [arrange(random_things(draw), draw) for draw in draws]
    paths = {start: cache / f"scenes-{start:06}.safetensors" for start in range(0, count, _SHARD)}
    with closing(Tabletop()) as world:
        for start, path in tqdm(paths.items(), "looking at scenes", disable=None):
            if not path.exists():
                save_tensors(_look(planner, world, layouts[start : start + _SHARD]), path)
    shards = [load_tensors(path) for path in paths.values()]
    return Scenes(layouts, *(torch.cat([shard[name] for shard in shards])[:count] for name in ("features", "spots")))


def _look(planner: Planner, world: Tabletop, layouts: list[Layout]) -> dict[str, Tensor]:
    views = [(world.reset(options={"layout": layout})[0]["image"], world.spots()) for layout in layouts]
    images, spots = zip(*views, strict=True)
    return {"features": planner.see(images), "spots": torch.from_numpy(np.stack(spots)).float()}
