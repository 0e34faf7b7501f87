"""Lets one async implementation serve sync callers too, with no event loop.

A coroutine that only awaits blocking functions never suspends, so a single step runs it to its end.
"""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, cast

_T = TypeVar("_T")

Runner = Callable[..., Awaitable[Any]]
"""Runs a blocking function: `inline` for sync callers, `asyncio.to_thread` for async ones."""


async def inline(function: Callable[..., _T], /, *args: Any, **kwargs: Any) -> _T:
    return function(*args, **kwargs)


def finish(work: Awaitable[_T]) -> _T:
    try:
        next(work.__await__())
    except StopIteration as done:
        return cast(_T, done.value)
    raise RuntimeError("a blocking call waited for an event loop")
