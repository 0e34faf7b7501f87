"""Runs the app under uvicorn, in one process or several."""

import logging
import os
import re
import socket
import sys
import tempfile
from dataclasses import dataclass

import uvicorn
from starlette.applications import Starlette
from uvicorn.supervisors import Multiprocess

from askfirst.clarifier import Clarifier
from askfirst.clarifier.clarifier import is_stale
from askfirst.clarifier.threshold import STALE
from askfirst.core.errors import InputError
from askfirst.proxy.config import ProxyConfig, log_to_console

_BACKLOG = 2048
_OF_UPGRADES = re.compile("upgrade request|WebSocket library")


@dataclass(frozen=True)
class _AppFactory:
    """Sent to each worker, which builds its own app."""

    clarifier: Clarifier
    config: ProxyConfig

    def __call__(self) -> Starlette:
        from askfirst.proxy.app import create_app

        log_to_console()
        # An upgrade is answered with 426, and is no fault in how the server was installed.
        logging.getLogger("uvicorn.error").addFilter(lambda record: not _OF_UPGRADES.search(str(record.msg)))
        return create_app(self.clarifier, self.config)


def serve(clarifier: Clarifier, config: ProxyConfig, port: int, workers: int) -> None:
    # What can fail does so here, once and with a plain message, and not in every worker.
    if is_stale(clarifier):
        logging.getLogger("askfirst").warning(STALE)
    listener = _listen(config.host, port)
    settings = uvicorn.Config(
        _AppFactory(clarifier, config),
        factory=True,
        workers=workers,
        backlog=_BACKLOG,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=30,
        timeout_worker_healthcheck=30,  # a worker that is slow to start on a busy machine is not hung
    )
    host = f"[{config.host}]" if ":" in config.host else config.host
    mode = "in shadow" if clarifier.settings.shadow else "guarding the upstream" if config.upstream else "checking only"
    print(f"askfirst: serving http://{host}:{listener.getsockname()[1]}/v1, {mode}", file=sys.stderr, flush=True)
    if workers == 1:
        uvicorn.Server(settings).run([listener])
        return
    with tempfile.TemporaryDirectory(prefix="askfirst-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        Multiprocess(settings, sockets=[listener]).run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error.strerror.partition(' (')[0] if error.strerror else error}"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
