"""The two ends of the gateway, as streams of JSON-RPC messages."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count
from typing import Any
from uuid import uuid4

import anyio
from mcp import MCPError, types
from mcp.shared import inbound
from mcp.shared.message import ClientMessageMetadata, SessionMessage

Json = dict[str, Any]
Streams = tuple[Any, Any]
"""The read and write streams of an SDK transport."""
_Reply = types.JSONRPCResponse | types.JSONRPCError

_ENVELOPE = (types.PROTOCOL_VERSION_META_KEY, types.CLIENT_INFO_META_KEY, types.CLIENT_CAPABILITIES_META_KEY)
_MAX_PAGES = 1000
_WITHDRAWAL_SECONDS = 1

logger = logging.getLogger("askfirst")


def meta_of(params: Json | None) -> Json:
    meta = (params or {}).get("_meta")
    return meta if isinstance(meta, dict) else {}


def stated_version(params: Json | None) -> str | None:
    """From 2026-07-28 on there is no handshake, and every request states its protocol version."""
    version = meta_of(params).get(types.PROTOCOL_VERSION_META_KEY)
    return version if isinstance(version, str) else None


def _has_a_name(tool: Any) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("name"), str)


class Peer:
    def __init__(self, streams: Streams) -> None:
        self._reader, self._writer = streams
        self._prefix, self._numbers = f"askfirst-{uuid4().hex[:8]}-", count()
        self._awaited: dict[str, asyncio.Future[_Reply]] = {}

    async def messages(self) -> AsyncIterator[types.JSONRPCMessage]:
        """All that this end sends, less its replies to the gateway's own requests."""
        with suppress(anyio.ClosedResourceError):
            async for item in self._reader:
                if isinstance(item, Exception):  # an unreadable line, which the transport has dealt with
                    continue
                if isinstance(item.message, _Reply) and str(item.message.id).startswith(self._prefix):
                    self._settle(str(item.message.id), item.message)
                else:
                    yield item.message
        gone = types.ErrorData(code=types.CONNECTION_CLOSED, message="The connection behind askfirst has closed")
        for key in self._awaited:
            self._settle(key, types.JSONRPCError(jsonrpc="2.0", id=key, error=gone))

    async def send(self, message: types.JSONRPCMessage) -> None:
        # An end that has gone is noticed where its messages are read.
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            await self._writer.send(self._framed(message))

    async def request(self, method: str, params: Json) -> Json:
        """Raises `MCPError` for an error reply. A request that is cancelled here is cancelled at the other end too."""
        key = f"{self._prefix}{next(self._numbers)}"
        self._awaited[key] = asyncio.get_running_loop().create_future()
        try:
            await self.send(types.JSONRPCRequest(jsonrpc="2.0", id=key, method=method, params=params))
            reply = await self._awaited[key]
        except asyncio.CancelledError:
            method, params = "notifications/cancelled", {"requestId": key}
            with anyio.move_on_after(_WITHDRAWAL_SECONDS, shield=True):
                await self.send(types.JSONRPCNotification(jsonrpc="2.0", method=method, params=params))
            raise
        finally:
            del self._awaited[key]
        if isinstance(reply, types.JSONRPCError):
            raise MCPError.from_error_data(reply.error)
        return reply.result

    def _settle(self, key: str, reply: _Reply) -> None:
        """A reply may come after its request was withdrawn."""
        if (awaited := self._awaited.get(key)) and not awaited.done():
            awaited.set_result(reply)

    def _framed(self, message: types.JSONRPCMessage) -> SessionMessage:
        return SessionMessage(message)


class Upstream(Peer):
    """The server, with its tools and the headers that HTTP wants. Other transports ignore those."""

    def __init__(self, streams: Streams) -> None:
        super().__init__(streams)
        self.handshake_version: str | None = None
        self.tools_are_stale = False
        self._tools: dict[str, Json] = {}

    async def tools(self, call: Json) -> dict[str, Json]:
        """By name. A host may have kept its own list, so the gateway cannot count on seeing one go by."""
        if self.tools_are_stale or call["name"] not in self._tools:
            self._tools = await self._list_tools(meta_of(call))
            self.tools_are_stale = False
        return self._tools

    def listed(self, name: str) -> Json | None:
        return self._tools.get(name)

    async def _list_tools(self, meta: Json) -> dict[str, Json]:
        """A cursor is opaque, and may be empty. One that comes again with no new tool is a loop."""
        params: Json = {"_meta": {key: meta[key] for key in _ENVELOPE if key in meta}}
        tools: dict[str, Json] = {}
        cursors: list[Any] = []
        for _ in range(_MAX_PAGES):
            try:
                page = await self.request("tools/list", params)
            except MCPError as error:
                if params.get("cursor") == "" and error.code != types.CONNECTION_CLOSED:
                    return tools  # this server meant it as the end
                raise
            known, cursor = len(tools), page.get("nextCursor")
            tools |= {tool["name"]: tool for tool in page.get("tools") or () if _has_a_name(tool)}
            if cursor is None or (cursor in cursors and len(tools) == known):
                return tools
            cursors.append(cursor)
            params = {**params, "cursor": cursor}
        logger.warning("the server's tools go on past %d pages, and calls to the rest are not checked", _MAX_PAGES)
        return tools

    def _framed(self, message: types.JSONRPCMessage) -> SessionMessage:
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: self.handshake_version} if self.handshake_version else {}
        if isinstance(message, types.JSONRPCRequest) and (version := stated_version(message.params)):
            headers = self._routing(version, message.method, message.params or {})
        return SessionMessage(message, ClientMessageMetadata(headers=headers))

    def _routing(self, version: str, method: str, params: Json) -> dict[str, str]:
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        name = params.get(inbound.NAME_BEARING_METHODS.get(method, ""))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            if method == "tools/call":
                mirrored = inbound.x_mcp_header_map(self._tools.get(name, {}).get("inputSchema"))
                headers |= inbound.mcp_param_headers(mirrored, params.get("arguments") or {})
        return headers
