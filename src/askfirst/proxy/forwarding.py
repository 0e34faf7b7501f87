"""Carries one request to the upstream and its reply back, driving the relay on the way."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial

import aiohttp

from askfirst.clarifier.announcing import announce_unchecked
from askfirst.clarifier.conclusion import unread
from askfirst.clarifier.watching import outcome
from askfirst.core.decision import Decision
from askfirst.core.limits import MAX_RECORD_ITEMS, count_items
from askfirst.proxy.access import unpacked
from askfirst.proxy.desk import Desk
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.explain import explain_attempt, wants_explanation
from askfirst.proxy.looking import answer_to
from askfirst.proxy.outlet import Outlet
from askfirst.proxy.service import Service
from askfirst.proxy.upstream import Line, chunks, cut_off, returned_headers, whole
from askfirst.relay.apis import api_at
from askfirst.relay.apis.base import Api, Stream, is_error
from askfirst.relay.events import Event, EventParser, Json, parse_object
from askfirst.relay.exchange import Attempt, Exchange
from askfirst.relay.history import history_of

_READ_AHEAD_DELAY = 0.025
"""A reply that comes sooner than this is not made to share the interpreter with reading ahead."""


@dataclass
class Forwarding:
    service: Service
    line: Line
    outlet: Outlet
    stream: Stream | None = None
    _size: int = 0
    _pings: asyncio.Task[None] | None = None
    _afterwards: Callable[[], Awaitable[object]] | None = None

    async def run(self, body: bytes) -> None:
        try:
            api = api_at(self.line.path) if self.line.request.method == "POST" else None
            await (self._guard(api, body) if api else self._pass_through(body))
        except ProxyError as error:
            self.service.metrics.errors.labels(error.code).inc()
            if not self.outlet.has_started:
                raise
            if self.stream:
                await self.outlet.write(self.stream.fail(error.body()).raw, last=True)
            # Otherwise the body is left unfinished, and the server drops the connection.
        finally:
            if self._pings:
                self._pings.cancel()
            if self._afterwards:
                self.service.in_background(self._afterwards())

    async def _guard(self, api: Api, sent: bytes) -> None:
        service, headers = self.service, self.line.request.headers
        try:
            body = unpacked(sent, headers.get("content-encoding", "").lower(), service.config.max_body_bytes)
            payload = _parsed(body)
        except ProxyError as error:
            if not service.shadow:
                raise
            announce_unchecked(str(error))
            return await self._pass_through(sent)
        self.line.is_unpacked, self._size = True, len(body)
        service.metrics.requests.labels(api.path).inc()
        if not api.may_call(payload):
            return await self._pass_through(body, api.stream())
        history = history_of(api, payload, service.memory.shelf(headers), self.line.fetch)
        exchange = Exchange(api, payload, service.clarifier, service.config.max_retries, history)
        body = body if exchange.request is payload else json.dumps(exchange.request).encode()
        if reason := api.obstacle(payload):
            await self._note(exchange, Decision(action="proceed", checked=False, reason=reason))
            return await self._pass_through(body, api.stream())
        ahead = partial(service.read_ahead, len(body), api.record(payload))
        reading = asyncio.get_running_loop().call_later(_READ_AHEAD_DELAY, ahead) if payload.get("tools") else None
        try:
            while await self._attempt(exchange, body):
                body = json.dumps(exchange.request).encode()
        finally:
            if reading:
                reading.cancel()
        return None

    async def _note(self, exchange: Exchange, decision: Decision) -> None:
        """Records that a reply is not checked."""
        attempt = Attempt(exchange.api.record(exchange.request), decision)
        await self.service.record(self._size, exchange.api, attempt, exchange.retries, time.time_ns())
        self._label(decision, exchange.retries)

    async def _pass_through(self, body: bytes, stream: Stream | None = None) -> None:
        async with self.line.send(body) as response:
            await self._copy(response, stream)

    async def _copy(self, response: aiohttp.ClientResponse, stream: Stream | None) -> None:
        self._take_head(response)
        if stream and _is_stream(response):
            await self._copy_events(response, stream)
        elif self.line.request.method == "HEAD":
            await self.outlet.write(b"")  # so that no length of 0 is claimed
        elif response.content.is_eof():
            self.outlet.keep(await response.read())
        else:
            async for chunk in response.content.iter_any():
                await self.outlet.write(chunk)
        await self.outlet.write(b"", last=True)

    async def _copy_events(self, response: aiohttp.ClientResponse, stream: Stream) -> None:
        """By whole events, so that an error can still be told if the stream breaks."""
        self.stream, may_end = stream, self.service.shadow
        async for events in _events(response):
            await self.outlet.write(_joined(events))
            for event in events:
                stream.feed(event)
                may_end = may_end or stream.is_complete or is_error(event)
        if not may_end:
            raise cut_off()

    async def _attempt(self, exchange: Exchange, body: bytes) -> bool:
        """Whether the model is to be asked again."""
        async with self.line.send(body, is_new=exchange.is_resent) as response:
            if not self.outlet.has_started and (not self.stream or response.status == 200):
                self._take_head(response)
            if _is_stream(response, is_expected=exchange.request.get("stream") is True):
                return await self._streamed(exchange, response, self.stream or self._open_stream(exchange.api))
            raw = await whole(response)
        if self._pings:
            self._pings.cancel()
        if self.outlet.has_started:
            raise _failed_retry(response.status, raw)
        self._take_head(response)
        self.outlet.discard()
        reply = final = parse_object(raw)
        if response.status == 400 and reply and not self.service.shadow:
            if await exchange.mend():
                return True
            final = exchange.history.refusal(exchange.request, reply)
        elif response.status >= 300 or reply is None:
            await self._unread(exchange, response)
        else:
            decision = await self._decide(exchange, reply)
            if decision and decision.action == "retry":
                return True
            final = await exchange.final(reply, decision)
            if wants_explanation(self.line.request):
                final = final | {"askfirst": [explain_attempt(attempt) for attempt in exchange.attempts]}
        await self.outlet.write(raw if final is reply else json.dumps(final).encode(), last=True)
        return False

    def _open_stream(self, api: Api) -> Stream:
        self.stream = api.stream()
        if not self.service.shadow:
            self._pings = asyncio.create_task(self.outlet.keep_alive(self.stream.ping))
        return self.stream

    async def _unread(self, exchange: Exchange, response: aiohttp.ClientResponse) -> None:
        """An error goes to the client as it came. Anything else might bring it a call that was never checked."""
        shadow = self.service.shadow
        if response.status < 300:
            decision = unread("the upstream's reply could not be read", self.service.clarifier.settings)
            await self._note(exchange, decision)
            if decision.action != "proceed" and not shadow:
                raise ProxyError(502, "upstream_unreadable", "the upstream's reply is not a JSON object")
        elif response.status < 400 and not shadow:
            raise ProxyError(502, "upstream_redirect", "the upstream redirects; set --upstream to its final address")

    async def _streamed(self, exchange: Exchange, response: aiohttp.ClientResponse, stream: Stream) -> bool:
        shadow, last = self.service.shadow, b""
        async for events in _events(response):
            passed: list[Event] = []
            for event in events:
                if is_error(event):
                    await self.outlet.write(_joined([*passed, event]), last=True)
                    return False
                let_through = stream.feed(event)
                passed += [event] if shadow else let_through
                if stream.has_ended:
                    break
            if stream.has_ended:
                last = _joined(passed)  # a client may hang up on the last event, so it waits for the decision
                break
            if passed and (shadow or stream.has_content or self.outlet.has_started):
                await self.outlet.write(_joined(passed))
            else:
                self.outlet.keep(_joined(passed))
        if not stream.is_complete and not shadow:
            raise cut_off()
        self.outlet.keep(last)
        if stream.has_content and stream.held and not shadow:
            await self.outlet.write(b"")
        decision = await self._decide(exchange, stream.reply())
        if decision and decision.action == "retry":
            stream.restart()
            return True
        ending = await exchange.ending(stream, decision)
        await self.outlet.write(b"" if shadow else _joined(ending), last=True)
        return False

    async def _decide(self, exchange: Exchange, reply: Json) -> Decision | None:
        """The decision to act on: None for a reply with no call, and in shadow."""
        if not exchange.api.proposal(reply):
            self.outlet.labels.pop("action", None)
            return None
        service, retries = self.service, exchange.retries
        case = await exchange.case(reply, self.stream.shown if self.stream else "")
        # Stored turns and the calls themselves are not in the request.
        size, started = len(json.dumps(case.record)), time.time_ns()
        verdict, question = await service.lanes.run(size, Desk.judge, case)
        service.metrics.check_seconds.observe(max(time.time_ns() - started, 0) / 1e9)

        async def conclude() -> Decision:
            decision = verdict.decision
            if question:
                answer = await answer_to(question, exchange, reply, self.line)
                decision = await service.lanes.run(size, Desk.settle, case, verdict, answer)
            followed = exchange.follow(reply, case, verdict, decision)
            await service.record(size, exchange.api, exchange.attempts[-1], retries, started)
            return followed

        if service.shadow and question:
            self._afterwards, decision = conclude, verdict.decision
        else:
            decision = await conclude()
        self._label(decision, exchange.retries)
        if (spent := exchange.spent).prompt_tokens or spent.calls:
            self.outlet.labels["tokens"] = f"prompt={spent.prompt_tokens}, completion={spent.completion_tokens}"
        return None if service.shadow else decision

    def _label(self, decision: Decision, retries: int) -> None:
        self.outlet.labels["shadow" if self.service.shadow else "action"] = outcome(decision)
        if retries:
            self.outlet.labels["retries"] = str(retries)

    def _take_head(self, response: aiohttp.ClientResponse) -> None:
        self.outlet.status, self.outlet.headers = response.status, returned_headers(response)


def _parsed(body: bytes) -> Json:
    if len(body) > MAX_RECORD_ITEMS and count_items(body) > MAX_RECORD_ITEMS:
        raise ProxyError(413, "request_too_large", f"the body is over the limit of {MAX_RECORD_ITEMS:,} JSON values")
    if (payload := parse_object(body)) is None:
        raise ProxyError(400, "invalid_json", "the body must be a JSON object, and not deeply nested")
    return payload


def _is_stream(response: aiohttp.ClientResponse, is_expected: bool = False) -> bool:
    """The SDKs read events whatever the label says, and some servers give a wrong one."""
    kind = response.content_type
    return response.status == 200 and (kind == "text/event-stream" or (is_expected and kind != "application/json"))


def _joined(events: Iterable[Event]) -> bytes:
    return b"".join(event.raw for event in events)


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[list[Event]]:
    parser = EventParser()
    async for chunk in chunks(response):
        yield parser.feed(chunk)
    yield parser.close()


def _failed_retry(status: int, raw: bytes) -> ProxyError:
    """The stream to the client has begun, so the upstream's status can only be told inside it."""
    return ProxyError(
        502, "upstream_error", f"the upstream answered a retry with {status}: {raw[:500].decode(errors='replace')}"
    )
