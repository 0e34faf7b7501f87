"""Lists the caches, so that a benchmark can empty them and a server can fill them. Caches only save time."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from itertools import product
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])
_CLEARERS: list[Callable[[], None]] = []
_LOADERS: list[Callable[[], object]] = []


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


def table(*choices: Iterable[object]) -> Callable[[Function], Function]:
    """`cache`, for what is read from files on first use. `choices` has the values that each argument can take."""

    def decorate(function: Function) -> Function:
        cached = cache(function)
        _LOADERS.extend(partial(cached, *arguments) for arguments in product(*choices))
        return cast(Function, cached)

    return decorate


def load_tables() -> None:
    """Those of the modules that have been imported."""
    for load in _LOADERS:
        load()
