"""The adapter: from the planner's representation of any instruction to what the executor needs of it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

SUMMARY = 16
_HIDDEN, _DROPOUT = 64, 0.2


class Listener(nn.Module):
    """Learns which words bear on one question, and sums those up."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.attention, self.value = nn.Parameter(torch.zeros(size)), nn.Linear(size, _HIDDEN)

    def forward(self, words: Tensor, is_word: Tensor) -> Tensor:
        weights = (words @ self.attention).masked_fill(~is_word, -torch.inf).softmax(-1)
        return silu(self.value((weights[..., None] * words).sum(1)))


class Adapter(nn.Module):
    """The thing and the place each have a listener of their own, so any thing goes with any place."""

    centre: Tensor
    scale: Tensor

    def __init__(self, size: int, film_size: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))
        self.thing, self.place, self.manner = Listener(size), Listener(size), Listener(size)
        self.to_film, self.to_summary = nn.Linear(_HIDDEN, film_size), nn.Linear(_HIDDEN, SUMMARY)

    def standardise_for(self, meanings: Tensor) -> None:
        """A few of a language model's channels are far louder than the rest."""
        words = meanings[meanings.any(-1)]
        self.centre.copy_(words.mean(0))
        self.scale.copy_(8 / words.shape[1] ** 0.5 / words.std(0).clamp(min=1e-6))

    def film(self, meanings: Tensor) -> Tensor:
        """For the thing and for the place: a scale and a shift for each visual channel."""
        heard = self._heard(meanings)
        film: Tensor = self.to_film(torch.stack([self.thing(*heard), self.place(*heard)], dim=1))
        return film

    def summary(self, meanings: Tensor) -> Tensor:
        """How to move, for the policy: whether to pour, and how low to go."""
        summary: Tensor = self.to_summary(self.manner(*self._heard(meanings)))
        return summary

    def _heard(self, meanings: Tensor) -> tuple[Tensor, Tensor]:
        return dropout((meanings - self.centre) * self.scale, _DROPOUT, self.training), meanings.any(-1)
