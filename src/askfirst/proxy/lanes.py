"""Where checks run. Threads share one interpreter, so a large conversation goes to a process of its own."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Concatenate, ParamSpec, TypeVar

from askfirst.clarifier import Clarifier
from askfirst.proxy.config import log_to_console
from askfirst.proxy.desk import Desk
from askfirst.proxy.errors import overloaded

_P = ParamSpec("_P")
_T = TypeVar("_T")

LARGE_BYTES = 64_000
_THREADS = 8
_NICENESS = 10
_desk: Desk
"""That of the other process."""


class Lanes:
    def __init__(self, clarifier: Clarifier) -> None:
        self._desk = Desk(clarifier)
        self._threads = ThreadPoolExecutor(_THREADS, "askfirst-check")
        self._apart: ProcessPoolExecutor | None = None
        """Started by the first large conversation, since it takes as much memory again."""

    async def run(self, size: int, work: Callable[Concatenate[Desk, _P], _T], *args: _P.args, **_: _P.kwargs) -> _T:
        """`size` is that of the conversation, in bytes."""
        loop = asyncio.get_running_loop()
        # A model would be loaded twice, and one that is far away would keep the other process waiting.
        if size < LARGE_BYTES or self._desk.waits_for_a_model(work):
            return await loop.run_in_executor(self._threads, work, self._desk, *args)
        pool = None
        try:
            pool = self._apart = self._apart or self._started()
            outcome = loop.run_in_executor(pool, _at_the_desk, work, *args)
        except (OSError, BrokenProcessPool):
            self._drop(pool)
            raise overloaded("the process for large conversations could not be started") from None
        try:
            return await outcome
        except BrokenProcessPool:
            self._drop(pool)
            raise overloaded("the process for large conversations ended") from None

    def close(self) -> None:
        self._threads.shutdown()
        if self._apart:
            self._apart.shutdown(cancel_futures=True)

    def _started(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _open_the_desk, (self._desk.clarifier,))

    def _drop(self, pool: ProcessPoolExecutor | None) -> None:
        if pool is self._apart:
            self._apart = None


def _open_the_desk(clarifier: Clarifier) -> None:
    global _desk
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server ends it, once the requests in hand are answered
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    log_to_console()
    _desk = Desk(clarifier, is_apart=True)


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)


def _at_the_desk(work: Callable[..., _T], *args: Any) -> _T:
    return work(_desk, *args)
