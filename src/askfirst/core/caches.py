"""Lists the caches of what callers pass in, so that a benchmark can empty them all. Caches only save time."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])
_CLEARERS: list[Callable[[], None]] = []


def on_forgetting(clear: Callable[[], None]) -> None:
    _CLEARERS.append(clear)


def recent(size: int) -> Callable[[Function], Function]:
    """`lru_cache`, on the list."""

    def decorate(function: Function) -> Function:
        cached = lru_cache(maxsize=size)(function)
        on_forgetting(cached.cache_clear)
        return cast(Function, cached)

    return decorate


def forget() -> None:
    for clear in _CLEARERS:
        clear()
