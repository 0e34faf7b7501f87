"""What the requests of one worker share: the lanes for checks, the memory of stored turns, and the metrics."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress

from askfirst.clarifier import Clarifier
from askfirst.clarifier.announcing import announce_unchecked
from askfirst.clarifier.watching import trace_check
from askfirst.proxy.capacity import Capacity
from askfirst.proxy.config import ProxyConfig
from askfirst.proxy.desk import Desk
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.lanes import Lanes
from askfirst.proxy.metrics import Metrics
from askfirst.relay.apis.base import Api
from askfirst.relay.events import Json
from askfirst.relay.exchange import Attempt
from askfirst.relay.history.memory import Memory

logger = logging.getLogger("askfirst")

_READ_AHEAD_BACKLOG = 2


class Service:
    def __init__(self, clarifier: Clarifier, config: ProxyConfig) -> None:
        self.clarifier, self.config, self.shadow = clarifier, config, clarifier.settings.shadow
        self.metrics, self.memory, self.capacity = Metrics(), Memory(), Capacity()
        self.lanes = Lanes(clarifier)
        self._reading = 0
        self._background: set[asyncio.Future[object]] = set()

    def in_background(self, work: Awaitable[object]) -> None:
        task = asyncio.ensure_future(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def drain(self) -> None:
        """So that a decision is logged even if the proxy is stopped during its second look."""
        await asyncio.gather(*self._background, return_exceptions=True)

    def read_ahead(self, size: int, record: Json) -> None:
        """Only a saving, so under load it is skipped and not queued."""

        async def read() -> None:
            with suppress(ProxyError):
                await self.lanes.run(size, Desk.read_ahead, record)
            self._reading -= 1

        if self._reading < _READ_AHEAD_BACKLOG:
            self._reading += 1
            self.in_background(read())

    async def record(self, size: int, api: Api, attempt: Attempt, retries: int, started_ns: int) -> None:
        self.count(api.path, attempt, started_ns)
        announce_unchecked(attempt.decision.reason)
        if not (log := self.clarifier.settings.log):
            return
        try:
            is_written = await self.lanes.run(size, Desk.log, attempt, {"api": api.path, "retries": retries})
        except ProxyError as error:
            is_written = False
            logger.error("%s: cannot write the log: %s", log, error)
        if not is_written:
            self.metrics.errors.labels("log_write").inc()

    def count(self, route: str, attempt: Attempt, started_ns: int) -> None:
        self.metrics.count(route, attempt.decision, attempt.called)
        trace_check(attempt.decision, attempt.called, started_ns, self.shadow)
