"""Who may use the proxy, and how much they may send."""

import gzip
import hmac
import zlib
from collections.abc import Callable
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit

import zstandard
from starlette.datastructures import Headers
from starlette.requests import Request

from askfirst.proxy.config import ProxyConfig, is_loopback
from askfirst.proxy.errors import ProxyError

KEY_HEADERS = ("authorization", "x-api-key", "api-key", "x-askfirst-key")
_READERS: dict[str, Callable[[BytesIO], Any]] = {
    "zstd": lambda packed: zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True),
    "gzip": gzip.open,
}


def admit(headers: Headers, config: ProxyConfig) -> None:
    host, origin, site = headers.get("host", ""), headers.get("origin"), headers.get("sec-fetch-site")
    is_own_page = site == "same-origin" if site else origin is None or origin.partition("://")[2] == host
    if not is_own_page and site != "none":
        raise ProxyError(403, "cross_origin", "other websites may not use this proxy")
    if config.access_key:
        if not any(holds_key(headers.get(name, ""), config.access_key) for name in KEY_HEADERS):
            raise ProxyError(401, "invalid_api_key", "the access key is missing or wrong")
    elif is_loopback(config.host) and (config.upstream_key or origin or site) and not is_loopback(_hostname(host)):
        # A website can point its own name at 127.0.0.1, and the browser then takes the proxy for part of it.
        raise ProxyError(403, "foreign_host", "without an access key, the proxy answers only as localhost")


def holds_key(header: str, key: str) -> bool:
    token = header[7:] if header.lower().startswith("bearer ") else header
    return hmac.compare_digest(token.strip().encode(), key.encode())


def _hostname(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


async def read_body(request: Request, limit: int) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(limit)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise _too_large(limit)
    return bytes(body)


def unpacked(body: bytes, encoding: str, limit: int) -> bytes:
    """The limit holds for what it unpacks to."""
    if encoding in ("", "identity"):
        return body
    if encoding not in _READERS:
        raise ProxyError(415, "unknown_encoding", f"the body may be compressed with {' or '.join(_READERS)} only")
    try:
        plain: bytes = _READERS[encoding](BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error, zstandard.ZstdError):
        raise ProxyError(400, "invalid_encoding", f"the body is not valid {encoding}") from None
    if len(plain) > limit:
        raise _too_large(limit)
    return plain


def _too_large(limit: int) -> ProxyError:
    return ProxyError(413, "request_too_large", f"the body is over the limit of {limit:,} bytes")
