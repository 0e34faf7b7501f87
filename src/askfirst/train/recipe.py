"""The settings that decide what a run produces."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preference:
    """DiaTool-DPO's loss. With `phi` and `psi` off and `rho` at 0, it is plain DPO."""

    beta: float = 0.5
    gamma: float = 0.5
    rho: float = 2.0
    phi: bool = True
    psi: bool = True
    likelihood: float = 0.5
    """The weight of the chosen side's negative log-likelihood, which neither of those losses has. It keeps the
    model from winning a pair by making both sides unlikely."""


@dataclass(frozen=True)
class Recipe:
    model: str
    learning_rate: float
    preference: Preference | None = None
    """None for supervised tuning."""
    full: bool = False
    lora_rank: int | None = None
    """None keeps the rank of the adapter that training starts from, or else takes the default."""
    lora_layers: int | None = None
    """How many layers, from the top, a new adapter covers. None is all."""
    epochs: float = 1.0
    max_steps: int | None = None
    batch_size: int = 1
    accumulate: int = 8
    max_length: int = 4096
    skip_long: bool = False
    compact_tools: bool = False
    replace_tool_format: bool = False
    seed: int = 0


DEFAULT_LORA_RANK = 16
