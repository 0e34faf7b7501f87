"""Each module here lists its `DRIVERS`: the ways to play a scenario through one integration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules

from tests.integrations.scenarios import Stage


@dataclass(frozen=True)
class Driver:
    name: str
    play: Callable[[Stage], list]
    """Says each of `stage.turns` to an agent, and returns what the user was told after each. May be async."""
    differences: Mapping[str, Mapping] = field(default_factory=dict)
    """By scenario, the fields that differ by design, as where a server sees one call at a time."""


def all_drivers():
    return [driver for found in iter_modules(__path__) for driver in import_module(f"{__name__}.{found.name}").DRIVERS]
