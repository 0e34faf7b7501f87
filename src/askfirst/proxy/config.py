"""How the proxy is set up. Imports nothing heavy, so that a mistake is reported at once."""

import ipaddress
import logging
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from askfirst.core.errors import InputError, require_extra

UPSTREAM_KEY_VARIABLE = "ASKFIRST_UPSTREAM_KEY"
ACCESS_KEY_VARIABLE = "ASKFIRST_ACCESS_KEY"


@dataclass(frozen=True, kw_only=True)
class ProxyConfig:
    upstream: str | None = None
    host: str = "127.0.0.1"
    max_retries: int = 2
    timeout: float = 600
    """Seconds that the upstream may stay silent."""
    max_body_bytes: int = 16_000_000
    upstream_key: str | None = field(default=None, repr=False)
    access_key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.upstream is not None:
            _require_base_url(self.upstream)
        if self.upstream_key and not self.access_key and not is_loopback(self.host):
            raise InputError(
                f"anyone who can reach {self.host} could spend {UPSTREAM_KEY_VARIABLE}: "
                f"set {ACCESS_KEY_VARIABLE} too, or listen on 127.0.0.1"
            )


def require_server() -> None:
    require_extra("serve", "aiohttp", "prometheus_client", "starlette", "uvicorn", "zstandard")


def log_to_console() -> None:
    logging.basicConfig(format="askfirst: %(message)s")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _require_base_url(url: str) -> None:
    """The URL itself is not quoted, since it may hold a key."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError("--upstream must be a base URL such as http://127.0.0.1:8901/v1")
    if parts.username or parts.password:
        raise InputError(f"--upstream must not hold a name or password; put the key in {UPSTREAM_KEY_VARIABLE}")
    if parts.path.rstrip("/").endswith(("/chat/completions", "/responses", "/messages")):
        raise InputError("--upstream must be the base URL, which usually ends in /v1, and not one route under it")
