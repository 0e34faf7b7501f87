"""Runs slow work on a few threads, without reading ahead of them."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def as_finished(work: Callable[[T], R], items: Iterable[T], concurrency: int) -> Iterator[R]:
    running: set[Future[R]] = set()
    for item in items:
        running.add(_start(work, item, concurrency))
        if len(running) >= concurrency:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)
    while running:
        finished, running = wait(running, return_when=FIRST_COMPLETED)
        yield from (future.result() for future in finished)


def in_order(work: Callable[[T], R], items: Iterable[T], concurrency: int) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    for item in items:
        running.append(_start(work, item, concurrency))
        if len(running) >= concurrency:
            yield running.popleft().result()
    yield from (future.result() for future in running)


def _start(work: Callable[[T], R], item: T, concurrency: int) -> Future[R]:
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work(item))
        except Exception as error:
            future.set_exception(error)

    if concurrency == 1:
        run()
    else:
        # An executor's threads would hold up Ctrl-C until every model call had returned.
        threading.Thread(target=run, daemon=True).start()
    return future
