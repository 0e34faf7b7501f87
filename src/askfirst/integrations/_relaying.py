"""Drives the relay inside the caller's own process, as the proxy does for a client."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from askfirst.clarifier import Clarifier
from askfirst.core.decision import Decision
from askfirst.integrations._blocking import Runner
from askfirst.integrations._verdicts import CallsWithheldError, after_second_look, warn_unchecked
from askfirst.llm.model import Completion
from askfirst.relay.apis.base import Api, is_error
from askfirst.relay.delegation import CURRENT, Delegation
from askfirst.relay.events import Event, Json, member
from askfirst.relay.exchange import Exchange
from askfirst.relay.verdict import spoken

Send = Callable[[Json], Awaitable[Json]]
"""Gets the whole reply to a side request, or raises."""


def open_exchange(
    api: Api, request: Json, clarifier: Clarifier, max_retries: int, delegation: Delegation | None = None
) -> Exchange | None:
    """None where the reply will hold no call, or cannot be checked."""
    if not any(request.get(key) for key in ("tools", "functions", "prompt")):
        return None
    obstacle = api.obstacle(request)
    warn_unchecked(obstacle)
    return None if obstacle else Exchange(api, request, clarifier, max_retries, delegation or CURRENT.get())


async def settle(exchange: Exchange, reply: Json, send: Send, run: Runner, shown: str = "") -> Decision:
    """The decision to act on. After a retry, `exchange.request` is what to send next."""
    if not exchange.api.proposal(reply):
        return Decision(action="proceed")

    async def ask(instruction: str) -> Completion:
        return exchange.api.completion(await send(exchange.side_request(reply, instruction)))

    verdict = await run(exchange.judge, reply, shown)
    exchange.amend(await after_second_look(verdict, ask, run))
    decision = exchange.follow(reply, verdict)
    if spoken(decision) and _wants_json(exchange.request):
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
    text = spoken(decision)
    for event in stream.say(text, exchange.earlier_usage) if text else stream.release(exchange.earlier_usage):
        yield event


def failure(code: str, message: str) -> Json:
    """An error event that both SDKs raise."""
    return {"type": "error", "error": {"type": "api_error", "code": code, "message": f"askfirst: {message}"}}


def _wants_json(request: Json) -> bool:
    formats = (
        member(request, "response_format"),
        member(member(request, "text"), "format"),
        member(member(request, "output_config"), "format"),
        member(request, "output_format"),
    )
    return any(each.get("type") in ("json_schema", "json_object") for each in formats)
