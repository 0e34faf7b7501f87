"""The loss of DiaTool-DPO (arXiv 2504.02882)."""

import torch

from askfirst.train.recipe import Preference


def preference_loss(chosen: torch.Tensor, rejected: torch.Tensor, settings: Preference) -> torch.Tensor:
    """Each side holds, for each assistant turn, its log-probability under the policy less that under the reference."""
    margin = _reward(chosen, settings) - _reward(rejected, settings) - settings.rho
    return -torch.nn.functional.logsigmoid(settings.beta * margin)


def _reward(log_ratios: torch.Tensor, settings: Preference) -> torch.Tensor:
    phi = torch.ones_like(log_ratios)
    if settings.phi:
        # (1 − γ^(T−t)) / (1 − γ^T), written as geometric sums so that it holds at γ = 1 too.
        sums = (settings.gamma ** torch.arange(len(phi), device=phi.device)).cumsum(0)
        phi = sums.flip(0) / sums[-1]
    psi = phi.sum() if settings.psi else 1.0
    return (phi * log_ratios).sum() / psi
