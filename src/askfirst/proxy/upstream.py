"""The connection to the one upstream. Nothing in a client's request can point it elsewhere."""

import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import quote

import aiohttp
from starlette.requests import Request
from yarl import URL

from askfirst.proxy.access import KEY_HEADERS, holds_key
from askfirst.proxy.config import ProxyConfig
from askfirst.proxy.errors import ProxyError

RawHeaders = list[tuple[bytes, bytes]]

_PER_CONNECTION = frozenset(
    "connection keep-alive te trailer transfer-encoding upgrade content-length proxy-authorization".split()
)
_NOT_SENT = _PER_CONNECTION | {"host", "accept-encoding", "expect", "origin", "referer", "cookie"}
_NOT_RETURNED = _PER_CONNECTION | {"content-encoding", "date", "server", "set-cookie", "alt-svc"}
_CONNECT_SECONDS = 30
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
        self, request: Request, path: str, body: bytes, method: str | None = None, is_new: bool = False
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Leaving the block before the reply has ended closes the connection, which cancels the work upstream.

        A new request must not share the client's idempotency key, or the provider would repeat its reply.
        """
        query = "&".join(filter(None, (self.base.raw_query_string, request.scope["query_string"].decode("latin-1"))))
        url = URL(
            f"{self.base.origin()}{self.base.raw_path.rstrip('/')}/{quote(path, safe='/:@')}{'?' * bool(query)}{query}",
            encoded=True,
        )
        headers = [each for each in self._headers(request) if not (is_new and each[0] == "idempotency-key")]
        try:
            async with self._session.request(
                method or request.method, url, data=body or None, headers=headers, allow_redirects=False
            ) as response:
                yield response
        except TimeoutError:
            raise ProxyError(
                504, "upstream_timeout", f"the upstream was silent for {self.config.timeout:g} seconds"
            ) from None
        except aiohttp.ClientConnectorError:
            raise ProxyError(502, "upstream_unreachable", "the upstream could not be reached") from None
        except aiohttp.ClientError:
            raise cut_off() from None

    def _headers(self, request: Request) -> list[tuple[str, str]]:
        key, access_key = self.config.upstream_key, self.config.access_key
        headers = [
            (name, value)
            for name, value in request.headers.items()
            if name not in _NOT_SENT and not name.startswith("x-askfirst-")
            if name not in KEY_HEADERS or not (key or (access_key and holds_key(value, access_key)))
        ]
        if key:
            is_anthropic = "anthropic-version" in request.headers
            headers.append(("x-api-key", key) if is_anthropic else ("authorization", f"Bearer {key}"))
        return headers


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
