"""Passes every message between a host and a server as it is, and holds only tool calls.

The two agree on a protocol revision with each other, so features that the gateway has never heard of still work.
"""

import logging

import anyio
from mcp import MCPError, types

from askfirst.clarifier import Clarifier
from askfirst.integrations.mcp.calls import Calls
from askfirst.integrations.mcp.notes import with_room
from askfirst.integrations.mcp.peers import Json, Peer, Streams, Upstream

_LAST_REPLY_SECONDS = 0.5
"""For the held calls to pass on what the server said last, or that it has gone."""

logger = logging.getLogger("askfirst")


class Relay:
    def __init__(
        self, host: Streams, server: Streams, clarifier: Clarifier, form_timeout: float, repeat_window: float
    ) -> None:
        self.has_lost_server = False
        self._host, self._server = Peer(host), Upstream(server)
        self._calls = Calls(self._host, self._server, clarifier, form_timeout, repeat_window)
        self._held: dict[types.RequestId, anyio.CancelScope] = {}
        self._listings: set[types.RequestId | None] = set()
        self._handshake: types.RequestId | None = None

    async def run(self) -> None:
        """Until either end goes."""
        async with anyio.create_task_group() as self._tasks:
            self._tasks.start_soon(self._from_server)
            await self._from_host()
            self._tasks.cancel_scope.cancel()

    async def _from_host(self) -> None:
        async for message in self._host.messages():
            match message:
                case types.JSONRPCRequest(method="tools/call"):
                    self._held[message.id] = scope = anyio.CancelScope()
                    self._tasks.start_soon(self._answer, message.id, message.params or {}, scope)
                    continue
                case types.JSONRPCNotification(method="tools/call"):
                    continue  # not valid MCP, and a lax server would run it unchecked
                case types.JSONRPCNotification(
                    method="notifications/cancelled", params={"requestId": int() | str() as key}
                ) if key in self._held:
                    self._held[key].cancel()
                    continue
                case types.JSONRPCRequest(method="initialize"):
                    self._handshake = message.id
                    self._calls.handshake_capabilities = (message.params or {}).get("capabilities")
                case types.JSONRPCRequest(method="tools/list"):
                    self._server.tools_are_stale = True  # a call must not be held to an older schema than the model saw
                    self._listings.add(message.id)
            await self._server.send(message)

    async def _from_server(self) -> None:
        async for message in self._server.messages():
            match message:
                case types.JSONRPCResponse(result={"protocolVersion": str(version)}) if message.id == self._handshake:
                    self._server.handshake_version = version
                case types.JSONRPCResponse() | types.JSONRPCError() if message.id in self._listings:
                    self._listings.remove(message.id)
                    if isinstance(message, types.JSONRPCResponse):
                        message.result = with_room(message.result)
                case types.JSONRPCNotification(method="notifications/tools/list_changed"):
                    self._server.tools_are_stale = True
            await self._host.send(message)
        self.has_lost_server = True
        self._tasks.cancel_scope.deadline = anyio.current_time() + _LAST_REPLY_SECONDS

    async def _answer(self, key: types.RequestId, call: Json, scope: anyio.CancelScope) -> None:
        with scope:
            reply: types.JSONRPCMessage
            try:
                reply = types.JSONRPCResponse(jsonrpc="2.0", id=key, result=await self._calls.answer(call))
            except MCPError as error:
                reply = types.JSONRPCError(jsonrpc="2.0", id=key, error=error.error)
            except Exception as error:  # one call must not end the connection, and the error's text may quote it
                reason = f"the gateway failed with {type(error).__name__}"
                logger.error(reason, exc_info=logger.isEnabledFor(logging.DEBUG))
                fault = types.ErrorData(code=types.INTERNAL_ERROR, message=f"askfirst: {reason}")
                reply = types.JSONRPCError(jsonrpc="2.0", id=key, error=fault)
            finally:
                self._held.pop(key, None)
            await self._host.send(reply)
