"""Drives the relay inside the caller's own process, as the proxy does for a client."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from askfirst.clarifier import Clarifier
from askfirst.clarifier.announcing import announce_unchecked
from askfirst.core.decision import Decision
from askfirst.integrations._blocking import Runner
from askfirst.integrations._verdicts import CallsWithheldError, after_second_look
from askfirst.llm.model import Completion
from askfirst.relay.apis.base import Api, is_error, wants_json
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


def open_exchange(api: Api, request: Json, clarifier: Clarifier, max_retries: int, history: History) -> Exchange | None:
    """None where the reply will hold no call, or cannot be checked."""
    if not api.may_call(request):
        return None
    obstacle = api.obstacle(request)
    announce_unchecked(obstacle)
    return None if obstacle else Exchange(api, request, clarifier, max_retries, history, CURRENT.get())


async def settle(exchange: Exchange, reply: Json, send: Send, run: Runner, shown: str = "") -> Decision:
    """The decision to act on. After a retry, `exchange.request` is what to send next."""
    if not exchange.api.proposal(reply):
        return Decision(action="proceed")

    async def ask(instruction: str) -> Completion:
        return exchange.api.completion(await send(exchange.side_request(reply, instruction)))

    case = await exchange.case(reply, shown)
    verdict = await run(judge_case, exchange.clarifier, case)
    decision = exchange.follow(reply, case, verdict, await after_second_look(verdict, ask, run))
    announce_unchecked(decision.reason)
    if spoken(decision) and wants_json(exchange.request):
        await exchange.final(reply, decision)  # a stored conversation must not be left with an open call
        raise CallsWithheldError(decision)
    return decision


async def relay_events(
    exchange: Exchange, attempt: Callable[[], AsyncGenerator[Event]], send: Send, run: Runner
) -> AsyncGenerator[Event]:
    """One stream for the caller, from as many attempts as it takes."""
    stream = exchange.api.stream()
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


def failure(code: str, message: str) -> Json:
    """An error event that both SDKs raise."""
    return {"type": "error", "error": {"type": "api_error", "code": code, "message": f"askfirst: {message}"}}
