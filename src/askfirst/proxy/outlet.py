"""Writes a reply to the client, putting off the headers for as long as nothing need be sent."""

import asyncio
import time

from starlette.types import Send

from askfirst.proxy.upstream import RawHeaders

PING_SECONDS = 5.0


class Outlet:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._waiting = b""
        self.status = 200
        self.headers: RawHeaders = []
        self.labels: dict[str, str] = {}
        """The proxy's own headers, by what follows `x-askfirst-`."""
        self.has_started = self.has_ended = False
        self._written_at = time.monotonic()

    def keep(self, data: bytes) -> None:
        """For a preamble, which goes out with whatever is written next."""
        self._waiting += data

    def discard(self) -> None:
        self._waiting = b""

    async def write(self, data: bytes, last: bool = False) -> None:
        data, self._waiting = self._waiting + data, b""
        if not self.has_started:
            self.has_started = True
            labels = [(f"x-askfirst-{name}".encode(), value.encode()) for name, value in self.labels.items()]
            length = [(b"content-length", b"%d" % len(data))] if last and self.status not in (204, 304) else []
            await self._send(
                {"type": "http.response.start", "status": self.status, "headers": [*self.headers, *labels, *length]}
            )
        self.has_ended, self._written_at = last, time.monotonic()
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})

    async def keep_alive(self, ping: bytes) -> None:
        """Until it is cancelled. Clients and load balancers drop a stream that stays silent."""
        while not self.has_ended:
            if (wait := self._written_at + PING_SECONDS - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            else:
                await self.write(ping)
