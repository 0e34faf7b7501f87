"""Lists the caches, so that a benchmark can empty them and a server can fill them. Caches only save time."""

import marshal
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])
_OVERHEAD = 300
"""Bytes that an entry takes, however small."""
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


def by_content(size: int) -> Callable[[Function], Function]:
    """For a function of dicts and lists that their owner may change, or send anew with each request.

    It is given a copy of them, so what it returns shares nothing with the owner. It starts afresh past `size` bytes.
    """

    def decorate(function: Function) -> Function:
        known: dict[bytes, object] = {}
        held = 0

        def cached(*arguments: Any) -> object:
            nonlocal held
            try:
                key = marshal.dumps(arguments)  # far quicker than JSON, and it refuses objects of other classes
            except ValueError:
                return function(*arguments)
            if len(key) > size // 4:
                return function(*arguments)
            if (result := known.get(key)) is not None:
                return result
            if (copy := _true_copy(key, arguments)) is None:
                return function(*arguments)
            if (held := held + len(key) + _OVERHEAD) > size:
                known.clear()
                held = len(key) + _OVERHEAD
            result = known[key] = function(*copy)
            return result

        on_forgetting(known.clear)
        return cast(Function, cached)

    return decorate


def _true_copy(dumped: bytes, original: tuple[Any, ...]) -> Any:
    """None for data that holds itself, or that does not come back the same, as NumPy's numbers do not."""
    try:
        return copy if (copy := marshal.loads(dumped)) == original else None
    except (RecursionError, ValueError):
        return None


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
