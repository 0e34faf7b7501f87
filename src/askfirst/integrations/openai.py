"""Checks the tool calls in the replies that an OpenAI client gets."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("openai", "openai")

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import httpx2
from openai import AsyncOpenAI, OpenAI

from askfirst.clarifier import Clarifier
from askfirst.core.errors import InputError
from askfirst.integrations._blocking import finish, inline
from askfirst.integrations._http import Wire, checked
from askfirst.integrations._relaying import MEMORY, open_exchange
from askfirst.relay.apis.chat import Chat
from askfirst.relay.apis.responses import Responses
from askfirst.relay.events import Json, parse_object
from askfirst.relay.history import history_of

__all__ = ["guard"]

_Client = TypeVar("_Client", bound=OpenAI | AsyncOpenAI)
_Send = Callable[[httpx2.Request], Awaitable[httpx2.Response]]
_APIS = (Chat(), Responses())


def guard(client: _Client, clarifier: Clarifier | None = None, *, max_retries: int = 2) -> _Client:
    """A copy of the client, sync or async, whose replies hold a question in place of calls that may not go ahead."""
    # The SDK has no middleware, so the copy gets an HTTP client that sends through the original one.
    sdk: Any = client
    inner = sdk._client
    if not isinstance(inner, httpx2.Client | httpx2.AsyncClient):
        raise InputError(f"the client's http_client must come from httpx2, not {type(inner).__module__}")
    outer: Any = (httpx2.AsyncClient if isinstance(inner, httpx2.AsyncClient) else httpx2.Client)(
        transport=_Transport(inner, clarifier or Clarifier(), max_retries),
        timeout=inner.timeout,
        follow_redirects=inner.follow_redirects,
    )
    outer.build_request = inner.build_request  # with its headers, parameters and cookies
    guarded: _Client = sdk.with_options(http_client=outer)
    return guarded


class _Transport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    def __init__(self, inner: Any, clarifier: Clarifier, max_retries: int) -> None:
        self._inner, self._clarifier, self._max_retries = inner, clarifier, max_retries
        self._send = partial(inner.send, stream=True, follow_redirects=False)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        return finish(self._handle(request, partial(inline, self._send), Wire(is_async=False)))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return await self._handle(request, self._send, Wire(is_async=True))

    def close(self) -> None:
        self._inner.close()

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _handle(self, request: httpx2.Request, send: _Send, wire: Wire) -> httpx2.Response:
        def resend(body: Json) -> Awaitable[httpx2.Response]:
            return send(_like(request, "POST", request.url, body))

        async def fetch(route: str, query: Mapping[str, str], body: Json | None) -> Json | None:
            url = request.url.copy_with(path=f"{request.url.path.rpartition('/')[0]}/{route}").copy_merge_params(query)
            with suppress(httpx2.HTTPError):
                response = await send(_like(request, "GET" if body is None else "POST", url, body))
                found = parse_object(await wire.read(response))
                return found if response.is_success else None
            return None

        api = next((api for api in _APIS if request.url.path.endswith(f"/{api.path}")), None)
        if api is None or request.method != "POST":
            return await send(request)
        body = parse_object(request.content) or {}
        history = history_of(api, body, MEMORY.shelf(request.headers), fetch)
        exchange = await open_exchange(api, body, self._clarifier, self._max_retries, history, wire.run)
        outgoing = exchange.request if exchange else history.outgoing(body)
        response = await (send(request) if outgoing is body else resend(outgoing))
        return await checked(exchange, response, resend, wire) if exchange else response


def _like(request: httpx2.Request, method: str, url: httpx2.URL, body: Json | None = None) -> httpx2.Request:
    """A new request must not share an idempotency key, or the provider would repeat its reply."""
    headers = [item for item in request.headers.multi_items() if item[0] not in ("content-length", "idempotency-key")]
    return httpx2.Request(method, url, headers=headers, json=body, extensions=request.extensions)
