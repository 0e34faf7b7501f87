"""Lets one async implementation serve sync callers too, with no event loop.

A coroutine that only awaits blocking functions never suspends, so a single step runs it to its end.
"""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from threading import Thread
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


async def within(seconds: float, work: Awaitable[_T], run: Runner) -> _T:
    """Raises `TimeoutError`. Blocking work cannot be stopped, so it is left behind in its thread."""
    if run is not inline:
        return await asyncio.wait_for(work, seconds)
    outcome: Future[_T] = Future()

    def complete() -> None:
        try:
            outcome.set_result(finish(work))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=copy_context().run, args=[complete], daemon=True).start()
    return outcome.result(seconds)
