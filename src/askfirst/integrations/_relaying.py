"""Drives the relay inside the caller's own process, as the proxy does for a client."""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from askfirst.clarifier import Clarifier
from askfirst.clarifier.announcing import announce_unchecked
from askfirst.clarifier.clarifier import report
from askfirst.core.decision import Decision
from askfirst.integrations._blocking import Runner
from askfirst.integrations._verdicts import CallsWithheldError, after_second_look
from askfirst.llm.model import Completion
from askfirst.relay.apis.base import Api, Stream, is_error, wants_json
from askfirst.relay.delegation import CURRENT
from askfirst.relay.events import Event, Json
from askfirst.relay.exchange import Exchange
from askfirst.relay.history import History
from askfirst.relay.history.memory import Memory
from askfirst.relay.verdict import judge_case, spoken

Send = Callable[[Json], Awaitable[Json]]
"""Gets the whole reply to a side request, or raises."""
MEMORY = Memory()
"""One for the process, so that a guard that is made anew for each request still knows the earlier turns."""


async def open_exchange(
    api: Api, request: Json, clarifier: Clarifier, max_retries: int, history: History, run: Runner
) -> Exchange | None:
    """None where the reply will hold no call, or cannot be checked."""
    if not api.may_call(request):
        return None
    if obstacle := api.obstacle(request):
        await admit_unchecked(clarifier, api, request, Decision(action="proceed", checked=False, reason=obstacle), run)
        return None
    return Exchange(api, request, clarifier, max_retries, history, CURRENT.get())


async def admit_unchecked(clarifier: Clarifier, api: Api, request: Json, decision: Decision, run: Runner) -> None:
    announce_unchecked(decision.reason)
    await run(report, clarifier, api.record(request), decision, (), time.time_ns(), api=api.path, retries=0)


async def settle(exchange: Exchange, reply: Json, send: Send, run: Runner, shown: str = "") -> Decision:
    """The decision to act on. After a retry, `exchange.request` is what to send next."""
    exchange.decision = None
    if not exchange.api.proposal(reply):
        return Decision(action="proceed")

    async def ask(instruction: str) -> Completion:
        return exchange.api.completion(await send(exchange.side_request(reply, instruction)))

    clarifier, started = exchange.clarifier, time.time_ns()
    context = {"api": exchange.api.path, "retries": exchange.retries}
    case = await exchange.case(reply, shown)
    verdict = await run(judge_case, clarifier, case)
    decision = exchange.decision = exchange.follow(reply, case, verdict, await after_second_look(verdict, ask, run))
    announce_unchecked(decision.reason)
    await run(report, clarifier, case.record, exchange.attempts[-1].decision, verdict.called, started, **context)
    if clarifier.settings.shadow:
        return Decision(action="proceed")
    if spoken(decision) and wants_json(exchange.request):
        await exchange.final(reply, decision)  # a stored conversation must not be left with an open call
        raise CallsWithheldError(decision)
    return decision


async def relay_events(
    exchange: Exchange, attempt: Callable[[], AsyncGenerator[Event]], send: Send, run: Runner
) -> AsyncGenerator[Event]:
    """One stream for the caller, from as many attempts as it takes."""
    stream = exchange.api.stream()
    if exchange.clarifier.settings.shadow:
        async with aclosing(_watched(exchange, stream, attempt, send, run)) as events:
            async for event in events:
                yield event
        return
    while True:
        async with aclosing(attempt()) as events:
            async for event in events:
                if is_error(event):
                    yield event
                    return
                for passed in [] if stream.has_ended else stream.feed(event):
                    yield passed
        if not stream.is_complete:
            yield stream.fail(failure("upstream_cut_off", "the model's stream ended before its reply did"))
            return
        decision = await settle(exchange, stream.reply(), send, run, stream.shown)
        if decision.action != "retry":
            break
        stream.restart()
    for event in await exchange.ending(stream, decision):
        yield event


async def _watched(
    exchange: Exchange, stream: Stream, attempt: Callable[[], AsyncGenerator[Event]], send: Send, run: Runner
) -> AsyncGenerator[Event]:
    """Every event passes as it comes. Only the last waits for the decision, since a caller may stop reading there."""

    async def conclude() -> None:
        await exchange.ending(stream, await settle(exchange, stream.reply(), send, run, stream.shown))

    async with aclosing(attempt()) as events:
        async for event in events:
            if not stream.has_ended:
                stream.feed(event)
                if stream.has_ended and stream.is_complete:
                    await conclude()
            yield event
    if stream.is_complete and not stream.has_ended:
        await conclude()


def failure(code: str, message: str) -> Json:
    """An error event that both SDKs raise."""
    return {"type": "error", "error": {"type": "api_error", "code": code, "message": f"askfirst: {message}"}}
