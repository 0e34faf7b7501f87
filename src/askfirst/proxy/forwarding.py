"""Carries one request to the upstream and its reply back, driving the relay on the way."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass

import aiohttp
from starlette.requests import Request

from askfirst.clarifier.conclusion import unchecked
from askfirst.core.decision import Decision, Usage
from askfirst.core.limits import MAX_RECORD_ITEMS, count_items
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.explain import explain_attempt, wants_explanation
from askfirst.proxy.looking import look_again
from askfirst.proxy.outlet import Outlet
from askfirst.proxy.service import Service, outcome
from askfirst.proxy.upstream import Upstream, chunks, cut_off, returned_headers, whole
from askfirst.relay.apis import api_at
from askfirst.relay.apis.base import Api, Stream, is_error
from askfirst.relay.events import Event, EventParser, Json, parse_object
from askfirst.relay.exchange import Attempt, Exchange
from askfirst.relay.verdict import spoken

_READ_AHEAD_DELAY = 0.025
"""A reply that comes sooner than this is not made to share the interpreter with reading ahead."""


@dataclass
class Forwarding:
    service: Service
    upstream: Upstream
    request: Request
    path: str
    outlet: Outlet
    stream: Stream | None = None
    _afterwards: Callable[[], Awaitable[None]] | None = None

    async def run(self, body: bytes) -> None:
        try:
            api = api_at(self.path) if self.request.method == "POST" else None
            await (self._guard(api, body) if api else self._pass_through(body))
        except ProxyError as error:
            self.service.metrics.errors.labels(error.code).inc()
            if not self.outlet.has_started:
                raise
            if self.stream:
                await self.outlet.write(self.stream.fail(error.body()).raw, last=True)
            # Otherwise the body is left unfinished, and the server drops the connection.
        finally:
            if self._afterwards:
                self.service.in_background(self._afterwards())

    async def _guard(self, api: Api, body: bytes) -> None:
        is_too_full = len(body) > MAX_RECORD_ITEMS and count_items(body) > MAX_RECORD_ITEMS
        payload = None if is_too_full else parse_object(body)
        if payload is None:
            if self.service.config.shadow:
                return await self._pass_through(body)
            if is_too_full:
                limit = f"{MAX_RECORD_ITEMS:,} JSON values"
                raise ProxyError(413, "request_too_large", f"the body is over the limit of {limit}")
            raise ProxyError(400, "invalid_json", "the body must be a JSON object, not compressed or deeply nested")
        self.service.metrics.requests.labels(api.path).inc()
        if not any(payload.get(key) for key in ("tools", "functions", "prompt")):
            return await self._unchecked(api, payload, body)
        if reason := api.obstacle(payload):
            await self._note(api, payload, Decision(action="proceed", checked=False, reason=reason))
            return await self._unchecked(api, payload, body)
        exchange = Exchange(api, payload, self.service.clarifier, self.service.config.max_retries)
        reading = asyncio.get_running_loop().call_later(_READ_AHEAD_DELAY, self.service.read_ahead, exchange)
        try:
            while await self._attempt(exchange, body):
                body = json.dumps(exchange.request).encode()
        finally:
            reading.cancel()
        return None

    async def _note(self, api: Api, payload: Json, decision: Decision, retries: int = 0) -> None:
        """Records that a reply is not checked."""
        await self.service.record(api, Attempt(api.record(payload), decision), retries)
        self._label(decision, retries)

    async def _unchecked(self, api: Api, payload: Json, body: bytes) -> None:
        """A provider that stored a call which the proxy withheld refuses to go on until that call has a result."""
        async with self.upstream.send(self.request, self.path, body) as response:
            path = api.stored_path(payload) if response.status == 400 and not self.service.config.shadow else None
            if not path or not (mended := api.mend(payload, await self._fetch(path))):
                return await self._copy(response, api.stream())
        return await self._pass_through(json.dumps(mended).encode(), api.stream())

    async def _fetch(self, path: str) -> Json:
        async with self.upstream.send(self.request, path, b"", method="GET") as response:
            return parse_object(await whole(response)) or {}

    async def _pass_through(self, body: bytes, stream: Stream | None = None) -> None:
        async with self.upstream.send(self.request, self.path, body) as response:
            await self._copy(response, stream)

    async def _copy(self, response: aiohttp.ClientResponse, stream: Stream | None) -> None:
        self._take_head(response)
        if stream and _is_stream(response):
            await self._copy_events(response, stream)
        elif self.request.method == "HEAD":
            await self.outlet.write(b"")  # so that no length of 0 is claimed
        elif response.content.is_eof():
            self.outlet.keep(await response.read())
        else:
            async for chunk in response.content.iter_any():
                await self.outlet.write(chunk)
        await self.outlet.write(b"", last=True)

    async def _copy_events(self, response: aiohttp.ClientResponse, stream: Stream) -> None:
        """By whole events, so that an error can still be told if the stream breaks."""
        self.stream, may_end = stream, self.service.config.shadow
        async for events in _events(response):
            await self.outlet.write(_joined(events))
            for event in events:
                stream.feed(event)
                may_end = may_end or stream.is_complete or is_error(event)
        if not may_end:
            raise cut_off()

    async def _attempt(self, exchange: Exchange, body: bytes) -> bool:
        """Whether the model is to be asked again."""
        async with self.upstream.send(self.request, self.path, body, is_new=exchange.retries > 0) as response:
            if not self.outlet.has_started:
                self._take_head(response)
            if _is_stream(response, is_expected=exchange.request.get("stream") is True):
                self.stream = self.stream or exchange.api.stream()
                return await self._streamed(exchange, response, self.stream)
            raw = await whole(response)
        if self.stream and self.outlet.has_started:
            raise _failed_retry(response.status, raw)
        self.outlet.discard()
        if response.status >= 300 or (reply := parse_object(raw)) is None:
            await self._unread(exchange, response)
        else:
            decision = await self._decide(exchange, reply)
            if decision and decision.action == "retry":
                return True
            final = exchange.final(reply, decision)
            if wants_explanation(self.request):
                final = final | {"askfirst": [explain_attempt(attempt) for attempt in exchange.attempts]}
            raw = raw if final is reply else json.dumps(final).encode()
        await self.outlet.write(raw, last=True)
        return False

    async def _unread(self, exchange: Exchange, response: aiohttp.ClientResponse) -> None:
        """An error goes to the client as it came. Anything else might bring it a call that was never checked."""
        shadow = self.service.config.shadow
        if response.status < 300:
            decision = unchecked("the upstream's reply could not be read", self.service.clarifier.settings)
            await self._note(exchange.api, exchange.request, decision, exchange.retries)
            if decision.action != "proceed" and not shadow:
                raise ProxyError(502, "upstream_unreadable", "the upstream's reply is not a JSON object")
        elif response.status < 400 and not shadow:
            raise ProxyError(502, "upstream_redirect", "the upstream redirects; set --upstream to its final address")

    async def _streamed(self, exchange: Exchange, response: aiohttp.ClientResponse, stream: Stream) -> bool:
        shadow, last = self.service.config.shadow, b""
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
        if text := spoken(decision):
            self.outlet.keep(_joined(stream.say(text, exchange.earlier_usage)))
        elif not shadow:
            self.outlet.keep(_joined(stream.release(exchange.earlier_usage)))
        await self.outlet.write(b"", last=True)
        return False

    async def _decide(self, exchange: Exchange, reply: Json) -> Decision | None:
        """The decision to act on: None for a reply with no call, and in shadow."""
        if not exchange.api.proposal(reply):
            self.outlet.labels.pop("action", None)
            return None
        started = time.perf_counter()
        shadow, shown = self.service.config.shadow, self.stream.shown if self.stream else ""
        verdict = await self.service.run(exchange.judge, reply, shown)
        self.service.metrics.check_seconds.observe(time.perf_counter() - started)

        async def complete() -> None:
            if verdict.look:
                carriage = (self.service, self.upstream, self.request, self.path)
                exchange.amend(await look_again(verdict.look, exchange, reply, *carriage))
            await self.service.record(exchange.api, exchange.attempts[-1], exchange.retries)

        if shadow and verdict.look:
            self._afterwards = complete
        else:
            await complete()
        decision = verdict.decision if shadow else exchange.follow(reply, verdict)
        self._label(decision, exchange.retries)
        if (spent := sum((each.decision.usage for each in exchange.attempts), Usage())).calls:
            self.outlet.labels["tokens"] = f"prompt={spent.prompt_tokens}, completion={spent.completion_tokens}"
        return None if shadow else decision

    def _label(self, decision: Decision, retries: int) -> None:
        self.outlet.labels["shadow" if self.service.config.shadow else "action"] = outcome(decision)
        if retries:
            self.outlet.labels["retries"] = str(retries)

    def _take_head(self, response: aiohttp.ClientResponse) -> None:
        self.outlet.status, self.outlet.headers = response.status, returned_headers(response)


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
