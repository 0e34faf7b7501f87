"""What the requests of one worker share: the clarifier and its threads, the metrics and the log."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from askfirst.clarifier import Clarifier
from askfirst.core.decision import Decision
from askfirst.journal import Journal
from askfirst.proxy.config import ProxyConfig
from askfirst.proxy.metrics import Metrics
from askfirst.relay.apis.base import Api
from askfirst.relay.exchange import Attempt, Exchange

T = TypeVar("T")
logger = logging.getLogger("askfirst")

_CHECK_THREADS = 8
_READ_AHEAD_BACKLOG = 4


class Service:
    def __init__(self, clarifier: Clarifier, config: ProxyConfig) -> None:
        self.clarifier, self.config = clarifier, config
        self.metrics = Metrics()
        self._journal = Journal(config.log) if config.log else None
        self._threads = ThreadPoolExecutor(_CHECK_THREADS, "askfirst-check")
        self._reader = ThreadPoolExecutor(1, "askfirst-read-ahead")
        self._reading: set[asyncio.Future[None]] = set()
        self._background: set[asyncio.Future[None]] = set()

    def in_background(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def drain(self) -> None:
        """So that a decision is logged even if the proxy is stopped during its second look."""
        await asyncio.gather(*self._background)

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    def read_ahead(self, exchange: Exchange) -> None:
        """Only a saving, so under load it is skipped and not queued."""
        if len(self._reading) < _READ_AHEAD_BACKLOG:
            reading = asyncio.get_running_loop().run_in_executor(self._reader, exchange.read_ahead)
            self._reading.add(reading)
            reading.add_done_callback(self._reading.discard)

    async def record(self, api: Api, attempt: Attempt, retries: int) -> None:
        self.metrics.decisions.labels(api.path, outcome(attempt.decision)).inc()
        self.metrics.count_second_look(attempt.decision)
        if (journal := self._journal) is None:
            return
        try:
            context = {"api": api.path, "retries": retries, "shadow": self.config.shadow}
            await self.run(lambda: journal.write(attempt.record, attempt.decision, **context))
        except OSError as error:  # a full disk must not stop the agent
            self.metrics.errors.labels("log_write").inc()
            logger.error("%s: cannot write the log: %s", journal.path, error.strerror)

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        self._threads.shutdown()


def outcome(decision: Decision) -> str:
    return decision.action if decision.checked or decision.action != "proceed" else "not-checked"
