"""Runs the gateway on standard input and output, in front of a command or a URL."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from itertools import chain
from typing import Any, cast

import httpx2
from mcp import StdioServerParameters, stdio_client, stdio_server
from mcp.client.streamable_http import streamable_http_client

from askfirst.clarifier import Clarifier
from askfirst.core.errors import InputError
from askfirst.integrations.mcp.peers import Streams
from askfirst.integrations.mcp.relay import Relay

Transport = AbstractAsyncContextManager[Streams]

logger = logging.getLogger("askfirst")


@asynccontextmanager
async def command_server(command: Sequence[str]) -> AsyncIterator[Streams]:
    """The host chose this process's environment for the server, so the server gets all of it."""
    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(os.environ))
    async with AsyncExitStack() as stack:
        try:
            streams = await stack.enter_async_context(stdio_client(server))
        except OSError as error:
            raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        yield streams


@asynccontextmanager
async def url_server(url: str, headers: Mapping[str, str]) -> AsyncIterator[Streams]:
    """How long a tool may take and how much it may return are the host's to limit."""
    timeout, hooks = httpx2.Timeout(30, read=None), {"response": [_explain_refusal]}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks=hooks) as http,
        streamable_http_client(url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True) as ends,
    ):
        yield ends


def serve(server: Transport, clarifier: Clarifier, form_timeout: float, repeat_window: float) -> None:
    for handler in logging.getLogger().handlers:
        handler.addFilter(_without_traceback)
    # As on Ctrl-C, so that the server is not orphaned. A host in the background passes Ctrl-C on as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        has_lost_server = asyncio.run(_relay(server, clarifier, form_timeout, repeat_window))
    except BaseExceptionGroup as group:
        if group.subgroup(BrokenPipeError):
            raise BrokenPipeError from None
        raise
    if has_lost_server:
        raise InputError("the MCP server exited, so the gateway has stopped")


async def _relay(server: Transport, clarifier: Clarifier, form_timeout: float, repeat_window: float) -> bool:
    lines = _read_standard_input()
    async with server as upstream, stdio_server(stdin=cast(Any, _until_empty(lines))) as (reader, writer), writer:
        relay = Relay((reader, writer), upstream, clarifier, form_timeout, repeat_window)
        await relay.run()
        lines.put_nowait("")
        async for _ in reader:  # the transport ends only once it has handed over all that it read
            pass
    return relay.has_lost_server


def _read_standard_input() -> asyncio.Queue[str]:
    """The SDK's own reader cannot be interrupted, and would keep this process alive after its server has gone."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        # RuntimeError: the loop has closed.
        with (
            suppress(RuntimeError),
            open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as file,
        ):
            for line in chain(file, [""]):
                loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return lines


async def _until_empty(lines: asyncio.Queue[str]) -> AsyncIterator[str]:
    while line := await lines.get():
        yield line


async def _explain_refusal(response: httpx2.Response) -> None:
    if response.status_code in (401, 403):
        logger.error("the MCP server answered %d; check the credentials in --header", response.status_code)


def _without_traceback(record: logging.LogRecord) -> bool:
    """The SDK logs an unreadable message with a traceback that quotes it."""
    record.exc_info = None
    return True
