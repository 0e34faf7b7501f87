"""Checks an HTTP response before an SDK parses it, so that every helper of the SDK sees the checked reply."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, suppress
from functools import partial

import httpx2

from askfirst.clarifier.conclusion import unread
from askfirst.integrations._blocking import Runner, finish, inline
from askfirst.integrations._marks import DECISION_KEY, mark
from askfirst.integrations._relaying import admit_unchecked, failure, relay_events, settle
from askfirst.integrations._verdicts import CallsWithheldError
from askfirst.llm.model import ModelError
from askfirst.relay.events import Event, EventParser, Json, parse_object
from askfirst.relay.exchange import Exchange

Resend = Callable[[Json], Awaitable[httpx2.Response]]


class Wire:
    """Reads responses for a sync or an async client."""

    def __init__(self, *, is_async: bool) -> None:
        self.is_async = is_async
        self.run: Runner = asyncio.to_thread if is_async else inline

    async def read(self, response: httpx2.Response) -> bytes:
        try:
            return await response.aread() if self.is_async else response.read()
        finally:
            await self.close(response)

    async def events(self, response: httpx2.Response) -> AsyncGenerator[Event]:
        parser = EventParser()
        async with aclosing(self._chunks(response)) as chunks:
            async for chunk in chunks:
                for event in parser.feed(chunk):
                    yield event
        for event in parser.close():
            yield event

    async def close(self, response: httpx2.Response) -> None:
        if not response.is_closed:
            await (response.aclose() if self.is_async else inline(response.close))

    async def _chunks(self, response: httpx2.Response) -> AsyncGenerator[bytes]:
        if self.is_async:
            async for chunk in response.aiter_bytes():
                yield chunk
        else:
            for chunk in response.iter_bytes():
                yield chunk


async def checked(exchange: Exchange, response: httpx2.Response, resend: Resend, wire: Wire) -> httpx2.Response:
    """The response that the SDK gets in place of the model's. An error goes to it as it came."""
    if response.status_code == 400 and not exchange.clarifier.settings.shadow:
        body = await wire.read(response)
        if not await exchange.mend():
            refusal = exchange.history.refusal(exchange.request, error := parse_object(body) or {})
            return _like(response, httpx2.ByteStream(body if refusal is error else json.dumps(refusal).encode()))
        response = await resend(exchange.request)
    if response.is_success and exchange.request.get("stream"):
        stream = _CheckedStream(exchange, response, resend, wire)
        stream.marks = (streaming := _like(response, stream)).extensions
        return streaming
    while response.is_success:
        body = await wire.read(response)
        if (reply := parse_object(body)) is None:
            await _admit_unread(exchange, wire)
            return _like(response, httpx2.ByteStream(body))
        decision = await settle(exchange, reply, partial(_side_reply, resend, wire), wire.run)
        if decision.action != "retry":
            final = await exchange.final(reply, decision) | mark(exchange.decision)
            return _like(response, httpx2.ByteStream(body if final == reply else json.dumps(final).encode()))
        response = await resend(exchange.request)
    return response


async def _side_reply(resend: Resend, wire: Wire, request: Json) -> Json:
    response = await resend(request)
    if (reply := parse_object(await wire.read(response))) is None or not response.is_success:
        raise ModelError(f"the side request was answered with {response.status_code}")
    return reply


async def _admit_unread(exchange: Exchange, wire: Wire) -> None:
    decision = unread("the model's reply is not a JSON object", exchange.clarifier.settings)
    await admit_unchecked(exchange.clarifier, exchange.api, exchange.request, decision, wire.run)
    if decision.action != "proceed" and not exchange.clarifier.settings.shadow:
        raise CallsWithheldError(decision)


def _like(response: httpx2.Response, body: httpx2.SyncByteStream) -> httpx2.Response:
    """The new body is decoded, and of another length."""
    headers = [item for item in response.headers.multi_items() if item[0] not in ("content-encoding", "content-length")]
    return httpx2.Response(
        response.status_code, headers=headers, stream=body, request=response.request, extensions=response.extensions
    )


class _CheckedStream(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    def __init__(self, exchange: Exchange, response: httpx2.Response, resend: Resend, wire: Wire) -> None:
        self._exchange, self._response, self._resend, self._wire = exchange, response, resend, wire
        self._events = relay_events(exchange, self._attempt, partial(_side_reply, resend, wire), wire.run)
        self.marks: Json = {}

    async def _attempt(self) -> AsyncGenerator[Event]:
        if self._exchange.retries:
            self._response = await self._resend(self._exchange.request)
        if not self._response.is_success:
            # The caller's stream has begun, so the status can only be told inside it.
            body = (await self._wire.read(self._response))[:500].decode(errors="replace")
            yield Event.of(failure("upstream_error", f"a retry was answered with {self._response.status_code}: {body}"))
            return
        async with aclosing(self._wire.events(self._response)) as events:
            async for event in events:
                yield event

    async def _next(self) -> bytes:
        event, decision = await anext(self._events), self._exchange.decision
        if decision and not self.marks.get(DECISION_KEY):
            self.marks.update(mark(decision))
        return event.raw

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with suppress(StopAsyncIteration):
            while True:
                yield await self._next()

    def __iter__(self) -> Iterator[bytes]:
        with suppress(StopAsyncIteration):
            while True:
                yield finish(self._next())

    async def aclose(self) -> None:
        await self._wire.close(self._response)

    def close(self) -> None:
        finish(self.aclose())
