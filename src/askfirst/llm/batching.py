"""Serves the calls of several threads together."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from askfirst.llm.model import ModelError

Request = TypeVar("Request")
Reply = TypeVar("Reply")

_GATHERING_SECONDS = 0.02
"""Lets the callers of the last batch come back with their next requests."""


class Batcher(Generic[Request, Reply]):
    """It has no thread of its own: a caller that finds it idle serves everyone who is waiting."""

    def __init__(self, serve: Callable[[Sequence[Request]], Sequence[Reply]], largest: int) -> None:
        self._serve, self._largest = serve, largest
        self._waiting: list[tuple[Request, Future[Reply]]] = []
        self._is_busy = False
        self._changed = threading.Condition()

    def __call__(self, request: Request) -> Reply:
        reply: Future[Reply] = Future()
        with self._changed:
            self._waiting.append((request, reply))
        while self._must_serve(reply):
            try:
                time.sleep(_GATHERING_SECONDS)
                self._serve_next()
            finally:
                with self._changed:
                    self._is_busy = False
                    self._changed.notify_all()
        return reply.result()

    def _must_serve(self, reply: Future[Reply]) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: reply.done() or not self._is_busy)
            if reply.done():
                return False
            self._is_busy = True
            return True

    def _serve_next(self) -> None:
        with self._changed:
            batch, self._waiting = self._waiting[: self._largest], self._waiting[self._largest :]
        try:
            results = self._serve([request for request, _ in batch])
        except BaseException as error:
            for _, reply in batch:
                reply.set_exception(ModelError(str(error) or "the model was interrupted"))
            if not isinstance(error, Exception):
                raise
        else:
            for (_, reply), result in zip(batch, results, strict=True):
                reply.set_result(result)
