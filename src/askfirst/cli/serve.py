"""`askfirst serve`: the proxy."""

import argparse
import os
from collections.abc import Callable
from typing import Any

from askfirst.cli.options import add_clarifier_options, add_live_options, make_clarifier
from askfirst.proxy.config import ACCESS_KEY_VARIABLE, UPSTREAM_KEY_VARIABLE, ProxyConfig, require_server


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "serve",
        help="guard a model's API as a proxy",
        description="Forwards Chat Completions, Responses and Anthropic Messages, and checks the calls in each reply.",
        epilog=f"Clients' keys are forwarded, unless {UPSTREAM_KEY_VARIABLE} is set. If {ACCESS_KEY_VARIABLE} is set, "
        "clients must send it as their key.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--upstream", metavar="URL", help="base URL, such as http://127.0.0.1:8901/v1; without it, only checks")
    add("--host", default=ProxyConfig.host, help="address to listen on (default: %(default)s)")
    add("--port", type=_within(int, 0, 65535), default=8900, help="0 takes a free one (default: %(default)s)")
    add("--workers", type=_within(int, 1, 256), default=1, metavar="N", help="processes (default: %(default)s)")
    add_live_options(parser)
    add(
        "--max-retries",
        type=_within(int, 0, 10),
        default=ProxyConfig.max_retries,
        metavar="N",
        help="times a call goes back to the model (default: %(default)s)",
    )
    add(
        "--timeout",
        type=_within(float, 0.01, 86_400),
        default=ProxyConfig.timeout,
        metavar="SECONDS",
        help="how long the upstream may be silent (default: %(default)s)",
    )
    add(
        "--max-body-mb",
        type=_within(float, 0.001, 1000),
        default=ProxyConfig.max_body_bytes // 10**6,
        metavar="MB",
        help="larger requests get 413 (default: %(default)s)",
    )
    add_clarifier_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    config = ProxyConfig(
        upstream=options.upstream,
        host=options.host,
        max_retries=options.max_retries,
        timeout=options.timeout,
        max_body_bytes=round(options.max_body_mb * 10**6),
        upstream_key=os.environ.get(UPSTREAM_KEY_VARIABLE, "").strip() or None,
        access_key=os.environ.get(ACCESS_KEY_VARIABLE, "").strip() or None,
    )
    require_server()
    from askfirst.proxy.server import serve

    serve(make_clarifier(options), config, options.port, options.workers)
    return 0


def _within(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return value

    return number
