"""The connection to the one upstream. Nothing in a client's request can point it elsewhere."""

import asyncio
import errno
import json
import urllib.request
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

import aiohttp
from starlette.requests import Request
from yarl import URL

from askfirst.proxy.access import KEY_HEADERS, holds_key
from askfirst.proxy.config import ProxyConfig
from askfirst.proxy.errors import ProxyError, overloaded
from askfirst.relay.events import Json, parse_object

RawHeaders = list[tuple[bytes, bytes]]

_PER_CONNECTION = frozenset(
    "connection keep-alive te trailer transfer-encoding upgrade content-length proxy-authorization".split()
)
_NOT_SENT = _PER_CONNECTION | {"host", "accept-encoding", "expect", "origin", "referer", "cookie"}
_NOT_RETURNED = _PER_CONNECTION | {"content-encoding", "date", "server", "set-cookie", "alt-svc"}
_CONNECT_SECONDS = _FETCH_SECONDS = 30
_MAX_REPLY_BYTES = 256_000_000


class Upstream:
    def __init__(self, url: str, config: ProxyConfig) -> None:
        self.base, self.config = URL(url), config
        proxies = {} if urllib.request.proxy_bypass(self.base.host or "") else urllib.request.getproxies()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),  # one client's cookies must not reach another's request
            timeout=aiohttp.ClientTimeout(sock_connect=min(config.timeout, _CONNECT_SECONDS), sock_read=config.timeout),
            proxy=proxies.get(self.base.scheme),
            skip_auto_headers=("content-type",),
        )

    async def close(self) -> None:
        await self._session.close()

    @asynccontextmanager
    async def send(
        self, method: str, url: URL, headers: list[tuple[str, str]], body: bytes
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Leaving the block before the reply has ended closes the connection, which cancels the work upstream."""
        try:
            async with self._session.request(
                method, url, data=body or None, headers=headers, allow_redirects=False
            ) as response:
                yield response
        except TimeoutError:
            raise ProxyError(
                504, "upstream_timeout", f"the upstream was silent for {self.config.timeout:g} seconds"
            ) from None
        except aiohttp.ClientConnectorError as error:
            if error.os_error.errno in (errno.EMFILE, errno.ENFILE):
                raise overloaded("no more files can be opened") from None
            raise ProxyError(502, "upstream_unreachable", "the upstream could not be reached") from None
        except aiohttp.ClientError:
            raise cut_off() from None


@dataclass
class Line:
    """The way to the upstream for one client's request, and for those made on its behalf."""

    upstream: Upstream
    request: Request
    root: str
    """`v1`, or the name under which Azure has an API."""
    path: str
    is_unpacked: bool = False

    def send(self, body: bytes, is_new: bool = False) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        """A new request must not share the client's idempotency key, or the provider would repeat its reply."""
        return self.upstream.send(self.request.method, self._url(self.path), self._headers(is_new), body)

    async def fetch(self, route: str, query: Mapping[str, str], body: Json | None) -> Json | None:
        """From a route beside the request's own."""
        url = self._url("/".join([*self.path.split("/")[:-1], route])).extend_query(query)
        headers = [each for each in self._headers(is_new=True) if each[0] not in ("accept", "content-type")]
        method, data = ("GET", b"") if body is None else ("POST", json.dumps(body).encode())
        with suppress(ProxyError, TimeoutError):
            async with (
                asyncio.timeout(_FETCH_SECONDS),
                self.upstream.send(method, url, [*headers, ("content-type", "application/json")], data) as response,
            ):
                return parse_object(await whole(response)) if response.status == 200 else None
        return None

    def _url(self, path: str) -> URL:
        base = self.upstream.base
        prefix = base.raw_path.rstrip("/")
        if self.root != "v1":
            prefix = f"{prefix.removesuffix('/v1').removesuffix(f'/{self.root}')}/{self.root}"
        query = "&".join(filter(None, (base.raw_query_string, self.request.scope["query_string"].decode("latin-1"))))
        return URL(f"{base.origin()}{prefix}/{quote(path, safe='/:@')}{'?' * bool(query)}{query}", encoded=True)

    def _headers(self, is_new: bool) -> list[tuple[str, str]]:
        key, access_key = self.upstream.config.upstream_key, self.upstream.config.access_key
        given = self.request.headers
        dropped = {*_NOT_SENT, *["idempotency-key"] * is_new, *["content-encoding"] * self.is_unpacked}
        headers = [
            (name, value)
            for name, value in given.items()
            if name not in dropped and not name.startswith("x-askfirst-")
            if name not in KEY_HEADERS or not (key or (access_key and holds_key(value, access_key)))
        ]
        if not key:
            return headers
        name = "api-key" if "api-key" in given else "x-api-key" if "anthropic-version" in given else None
        return [*headers, (name, key) if name else ("authorization", f"Bearer {key}")]


async def chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.content.iter_any():
        if (size := size + len(chunk)) > _MAX_REPLY_BYTES:
            raise ProxyError(502, "upstream_too_large", f"the upstream's reply is over {_MAX_REPLY_BYTES:,} bytes")
        yield chunk


async def whole(response: aiohttp.ClientResponse) -> bytes:
    return b"".join([chunk async for chunk in chunks(response)])


def cut_off() -> ProxyError:
    return ProxyError(502, "upstream_cut_off", "the upstream's reply broke off before its end")


def returned_headers(response: aiohttp.ClientResponse) -> RawHeaders:
    """The upstream's own CORS headers would open the proxy to other websites."""
    lowered = ((name.lower(), value) for name, value in response.raw_headers)
    return [
        (n, v) for n, v in lowered if n.decode("latin-1") not in _NOT_RETURNED and not n.startswith(b"access-control-")
    ]
