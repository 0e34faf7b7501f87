"""The adapter, which lets the instruction modulate the visual features, and the diffusion policy that they condition."""

import torch
from diffusers import DDIMScheduler
from diffusers.models.embeddings import get_timestep_embedding
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, silu

from askfirst.robot.catalogue import THINGS

VIEW_SIZE = 128
CHUNK = 12
"""Actions foreseen at a time."""
_CHANNELS, _LAYERS, _WIDTH, _MEANING = 48, 4, 512, 64
_SAMPLING_STEPS = 4
_POSE_CENTRE = torch.tensor([0.0, 0.0, 0.19, 0.3, 0.5])
_POSE_SCALE = torch.tensor([0.15, 0.12, 0.04, 0.7, 0.5])
_MOVE_SCALE = torch.tensor([0.08, 0.08, 0.05, 0.7, 0.5])
_IS_RELATIVE = torch.tensor([1.0, 1.0, 1.0, 1.0, 0.0])


def view_of(image: Tensor) -> Tensor:
    """The camera's picture as the executor takes it: small, with the channels first."""
    return avg_pool2d(image.permute(2, 0, 1).float(), image.shape[0] // VIEW_SIZE).round().byte()


class Adapter(nn.Module):
    """From the planner's representation of an instruction to a scale and a shift for each visual channel (FiLM)."""

    centre: Tensor
    spread: Tensor

    def __init__(self, size: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("spread", torch.ones(()))
        self.layers = nn.Sequential(nn.Linear(size, 256), nn.SiLU(), nn.Linear(256, outputs))

    def standardise_for(self, meanings: Tensor) -> None:
        """Instructions that differ in one word are represented almost alike, so what they share is taken out."""
        self.centre.copy_(meanings.mean(0))
        self.spread.copy_((meanings - self.centre).std())

    def forward(self, meanings: Tensor) -> Tensor:
        outputs: Tensor = self.layers((meanings - self.centre) / self.spread)
        return outputs


class Eyes(nn.Module):
    """A small convolutional network that ends in keypoints."""

    def __init__(self, keypoints: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 24, 4, 2, 1), nn.SiLU(), nn.Conv2d(24, _CHANNELS, 4, 2, 1))
        self.norms = nn.ModuleList(nn.GroupNorm(1, _CHANNELS) for _ in range(_LAYERS))
        self.convolutions = nn.ModuleList(nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1) for _ in range(_LAYERS))
        self.maps = nn.Conv2d(_CHANNELS, keypoints, 1)

    def forward(self, views: Tensor, film: Tensor | None) -> tuple[Tensor, Tensor]:
        """For each keypoint, the logarithm of its map of places, and the features found there."""
        features = self.stem(views / 64 - 2)
        for layer, (norm, convolution) in enumerate(zip(self.norms, self.convolutions, strict=True)):
            change = norm(features)
            if film is not None:
                scale, shift = film.view(-1, _LAYERS, 2, _CHANNELS, 1, 1)[:, layer].unbind(1)
                change = change * (1 + scale) + shift
            features = features + convolution(silu(change))
        maps = self.maps(silu(features)).float().flatten(2).log_softmax(-1)
        return maps, maps.exp().detach() @ features.flatten(2).mT.float()


class Denoiser(nn.Module):
    """Foretells the clean chunk of moves from a noisy one."""

    def __init__(self, conditions: int) -> None:
        super().__init__()
        moves = CHUNK * len(_MOVE_SCALE)
        self.first = nn.Linear(conditions + moves + _MEANING, _WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, _WIDTH))
            for _ in range(4)
        )
        self.last = nn.Linear(_WIDTH, moves)

    def forward(self, noisy: Tensor, times: Tensor, condition: Tensor) -> Tensor:
        state = self.first(torch.cat([condition, noisy.flatten(1), get_timestep_embedding(times, _MEANING)], dim=1))
        for block in self.blocks:
            state = state + block(state)
        clean: Tensor = self.last(state).view_as(noisy)
        return clean


class Executor(nn.Module):
    """With FiLM, the instruction picks two keypoints: the thing to take, and where it goes.

    Without, as in the paper's ablation, a keypoint follows every thing, and the instruction goes to the denoiser.
    """

    def __init__(self, meaning_size: int, has_film: bool = True) -> None:
        super().__init__()
        self.has_film = has_film
        keypoints = 2 if has_film else len(THINGS)
        self.adapter = Adapter(meaning_size, _LAYERS * 2 * _CHANNELS if has_film else _MEANING)
        self.eyes = Eyes(keypoints)
        self.denoiser = Denoiser(keypoints * (2 + _CHANNELS) + len(_POSE_SCALE) + (0 if has_film else _MEANING))
        self.noise = DDIMScheduler(  # type: ignore[no-untyped-call]
            100,
            beta_schedule="squaredcos_cap_v2",
            prediction_type="sample",
            clip_sample=False,
            timestep_spacing="trailing",
        )

    def perceive(self, views: Tensor, poses: Tensor, meanings: Tensor) -> tuple[Tensor, Tensor]:
        """The denoiser's condition, and the keypoints' maps."""
        told = self.adapter(meanings)
        with torch.autocast("cuda", torch.bfloat16, enabled=views.is_cuda and self.training):
            maps, found = self.eyes(views, told if self.has_film else None)
        spots = maps.exp() @ places(maps)
        pose = (poses - _POSE_CENTRE.to(poses)) / _POSE_SCALE.to(poses)
        parts = [3 * spots.flatten(1), 0.3 * nn.functional.layer_norm(found.float(), [_CHANNELS]).flatten(1), pose]
        return torch.cat(parts if self.has_film else [*parts, told], dim=1), maps

    @torch.no_grad()
    def act(self, views: Tensor, poses: Tensor, meanings: Tensor, generator: torch.Generator) -> Tensor:
        """The next `CHUNK` poses."""
        condition, _ = self.perceive(views, poses, meanings)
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
