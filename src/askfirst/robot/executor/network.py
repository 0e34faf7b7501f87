"""The visual network that an instruction modulates, and the diffusion policy that it conditions."""

import torch
from diffusers import DDIMScheduler
from diffusers.models.embeddings import get_timestep_embedding
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, pad, silu

from askfirst.robot.catalogue import ROLES, THINGS
from askfirst.robot.executor.adapter import SUMMARY, Adapter
from askfirst.robot.world.camera import Image, exposed
from askfirst.robot.world.optics import TO_TABLE

VIEW_SIZE = 128
CHUNK = 12
"""Actions foreseen at a time."""
_CHANNELS, _LAYERS, _WIDTH = 32, 4, 512
_TIME, _SAMPLING_STEPS = 32, 4
_RULERS = (0.015, 0.05, 0.25)
"""In metres. A gap is measured on each, so that millimetres count once the wrist is near."""
_POSE_CENTRE = torch.tensor([0.0, 0.0, 0.19, 0.3, 0.5])
_POSE_SCALE = torch.tensor([0.15, 0.12, 0.04, 0.7, 0.5])
_MOVE_SCALE = torch.tensor([0.08, 0.08, 0.05, 0.7, 0.5])
_IS_RELATIVE = torch.tensor([1.0, 1.0, 1.0, 1.0, 0.0])


def view_of(image: Image) -> Tensor:
    """The camera's picture as the executor takes it: small, with the channels first."""
    pixels = torch.from_numpy(exposed(image)).permute(2, 0, 1).float()
    return avg_pool2d(pixels, len(image) // VIEW_SIZE).round().byte()


class Eyes(nn.Module):
    """A small convolutional network that ends in a map of likely places for each keypoint."""

    def __init__(self, keypoints: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 4, 2, 1), nn.SiLU(), nn.Conv2d(16, _CHANNELS, 4, 2, 1))
        self.norms = nn.ModuleList(nn.GroupNorm(1, _CHANNELS) for _ in range(_LAYERS))
        self.convolutions = nn.ModuleList(nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1) for _ in range(_LAYERS))
        self.maps = nn.Conv2d(_CHANNELS, keypoints, 1)

    def forward(self, views: Tensor, film: Tensor | None) -> Tensor:
        """The logarithms of the maps. With FiLM it looks once for each keypoint, modulated for that one alone."""
        features = self.stem((views / 64 - 2).contiguous(memory_format=torch.channels_last))
        if film is None:
            return self._maps(features, None).log_softmax(-1)
        looks = [self._maps(features, each)[:, keypoint] for keypoint, each in enumerate(film.unbind(1))]
        return torch.stack(looks, dim=1).log_softmax(-1)

    def _maps(self, features: Tensor, film: Tensor | None) -> Tensor:
        for layer, (norm, convolution) in enumerate(zip(self.norms, self.convolutions, strict=True)):
            change = norm(features)
            if film is not None:
                scale, shift = film.view(-1, _LAYERS, 2, _CHANNELS, 1, 1)[:, layer].unbind(1)
                change = change * (1 + scale) + shift
            features = features + convolution(silu(change))
        maps: Tensor = self.maps(silu(features))
        return maps.flatten(2)


class Denoiser(nn.Module):
    """Foretells the clean chunk of moves from a noisy one."""

    def __init__(self, conditions: int) -> None:
        super().__init__()
        moves = CHUNK * len(_MOVE_SCALE)
        self.first = nn.Linear(conditions + moves + _TIME, _WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
            for _ in range(4)
        )
        self.last = nn.Linear(_WIDTH, moves)

    def forward(self, noisy: Tensor, times: Tensor, condition: Tensor) -> Tensor:
        state = self.first(torch.cat([condition, noisy.flatten(1), get_timestep_embedding(times, _TIME)], dim=1))
        for block in self.blocks:
            state = state + block(state)
        clean: Tensor = self.last(state).view_as(noisy)
        return clean


class Executor(nn.Module):
    """With FiLM, the instruction picks two keypoints: the thing to take, and where it goes.

    Without, as in the paper's ablation, a keypoint follows each thing, and the denoiser must choose among them.
    """

    def __init__(self, meaning_size: int, has_film: bool = True) -> None:
        super().__init__()
        self.has_film = has_film
        keypoints = len(ROLES) if has_film else len(THINGS)
        self.adapter, self.eyes = Adapter(meaning_size, _LAYERS * 2 * _CHANNELS), Eyes(keypoints)
        self.denoiser = Denoiser(keypoints * 2 * len(_RULERS) + len(_POSE_SCALE) + SUMMARY)
        self.noise = DDIMScheduler(
            100,
            beta_schedule="squaredcos_cap_v2",
            prediction_type="sample",
            clip_sample=False,
            timestep_spacing="trailing",
        )

    def look(self, views: Tensor, meanings: Tensor) -> tuple[Tensor, Tensor]:
        """The keypoints' spots, and their maps."""
        maps = self.eyes(views, self.adapter.film(meanings) if self.has_film else None)
        return maps.exp() @ places(maps), maps

    def condition(self, spots: Tensor, poses: Tensor, summaries: Tensor) -> Tensor:
        """How far each keypoint is from the wrist, the arm's pose, and the instruction's summary."""
        rays = pad(spots, (0, 1), value=1) @ torch.from_numpy(TO_TABLE).to(spots).T
        gaps = (rays[..., :2] / rays[..., 2:] - poses[:, None, :2]).flatten(1)
        pose = (poses - _POSE_CENTRE.to(poses)) / _POSE_SCALE.to(poses)
        return torch.cat([*(2 * torch.tanh(gaps / each) for each in _RULERS), pose, summaries], dim=1)

    @torch.no_grad()
    def act(self, views: Tensor, poses: Tensor, meanings: Tensor, generator: torch.Generator) -> Tensor:
        """The next `CHUNK` poses."""
        condition = self.condition(self.look(views, meanings)[0], poses, self.adapter.summary(meanings))
        moves = torch.randn(len(views), CHUNK, len(_MOVE_SCALE), generator=generator).to(condition)
        self.noise.set_timesteps(_SAMPLING_STEPS)
        for time in self.noise.timesteps:
            clean = self.denoiser(moves, time.expand(len(moves)).to(moves.device), condition)
            moves = self.noise.step(clean, time, moves).prev_sample
        return moves * _MOVE_SCALE.to(moves) + _origin(poses)


def moves_for(actions: Tensor, poses: Tensor) -> Tensor:
    """Actions as the denoiser sees them: from where the wrist is now, at a scale near 1."""
    return (actions - _origin(poses)) / _MOVE_SCALE.to(actions)


def places(maps: Tensor) -> Tensor:
    """The middle of each cell of these maps, from -1 to 1 across and down."""
    side = round(maps.shape[-1] ** 0.5)
    middles = (torch.arange(side, device=maps.device) + 0.5) / side * 2 - 1
    return torch.stack(torch.meshgrid(middles, middles, indexing="xy"), dim=-1).flatten(0, 1)


def _origin(poses: Tensor) -> Tensor:
    return torch.lerp(_POSE_CENTRE.to(poses), poses, _IS_RELATIVE.to(poses))[:, None]
