"""Checks the tool calls in the replies that an Anthropic client gets."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("anthropic", "anthropic")

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar, cast

import httpx2
from anthropic import APIRequest, APIResponse, AsyncAPIResponse, AsyncCallNext, CallNext, Middleware

from askfirst.clarifier import Clarifier
from askfirst.integrations._blocking import finish, inline
from askfirst.integrations._http import Wire, checked
from askfirst.integrations._relaying import MEMORY, open_exchange
from askfirst.relay.apis.messages import Messages
from askfirst.relay.events import Json
from askfirst.relay.history import History
from askfirst.relay.history.threads import Thread

__all__ = ["guard"]

_Client = TypeVar("_Client")  # the clients for Bedrock and Vertex share no public base with `Anthropic`
_Response = TypeVar("_Response", APIResponse[Any], AsyncAPIResponse[Any])


def guard(client: _Client, clarifier: Clarifier | None = None, *, max_retries: int = 2) -> _Client:
    """A copy of the client, sync or async, whose replies hold a question in place of calls that may not go ahead."""
    sdk: Any = client
    middleware = _AskFirst(clarifier or Clarifier(), max_retries, sdk.auth_headers)
    return cast(_Client, sdk.with_options(middleware=[middleware, *sdk.middleware]))


class _AskFirst(Middleware):
    def __init__(self, clarifier: Clarifier, max_retries: int, credentials: Mapping[str, str]) -> None:
        self._clarifier, self._max_retries, self._credentials = clarifier, max_retries, credentials

    def handle(self, request: APIRequest, call_next: CallNext) -> APIResponse[Any]:
        return finish(self._handle(request, partial(inline, call_next), Wire(is_async=False)))

    async def handle_async(self, request: APIRequest, call_next: AsyncCallNext) -> AsyncAPIResponse[Any]:
        return await self._handle(request, call_next, Wire(is_async=True))

    async def _handle(
        self, request: APIRequest, send: Callable[[APIRequest], Awaitable[_Response]], wire: Wire
    ) -> _Response:
        async def resend(body: Json) -> httpx2.Response:
            # With the same idempotency key, a gateway would repeat its reply.
            headers = {name: value for name, value in request.headers.items() if name.lower() != "idempotency-key"}
            return (await send(request.copy(body=body, headers=headers))).http_response

        body = request.json if request.path == "/v1/messages" and isinstance(request.json, dict) else {}
        history = Thread(MEMORY.shelf(self._credentials)) if body.get("thread") else History()
        exchange = await open_exchange(Messages(), body, self._clarifier, self._max_retries, history, wire.run)
        response = await send(
            request.copy(body=exchange.request) if exchange and exchange.request is not body else request
        )
        if exchange is None:
            return response
        # The SDK's own middleware replaces a body in this way; it has no public one.
        return type(response)(
            raw=await checked(exchange, response.http_response, resend, wire),
            cast_to=response._cast_to,
            client=response._client,
            stream=request.stream,
            stream_cls=response._stream_cls,
            options=response._options,
            retries_taken=response.retries_taken,
        )
