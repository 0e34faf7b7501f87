"""Drives the relay inside the caller's own process, as the proxy does for a client."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from askfirst.clarifier import Clarifier
from askfirst.core.decision import Decision
from askfirst.integrations._blocking import Runner
from askfirst.integrations._verdicts import CallsWithheldError, warn_unchecked
from askfirst.relay.apis.base import Api, is_error
from askfirst.relay.events import Event, Json, member
from askfirst.relay.exchange import Exchange, spoken


def open_exchange(api: Api, request: Json, clarifier: Clarifier, max_retries: int) -> Exchange | None:
    """None where the reply will hold no call, or cannot be checked."""
    if not any(request.get(key) for key in ("tools", "functions", "prompt")):
        return None
    obstacle = api.obstacle(request)
    warn_unchecked(obstacle)
    return None if obstacle else Exchange(api, request, clarifier, max_retries)


async def settle(exchange: Exchange, reply: Json, run: Runner) -> Decision:
    """The decision to act on. After a retry, `exchange.request` is what to send next."""
    if not exchange.api.proposal(reply):
        return Decision(action="proceed")
    decision = exchange.follow(reply, await run(exchange.judge, reply))
    warn_unchecked(decision.reason)
    if spoken(decision) and _wants_json(exchange.request):
        raise CallsWithheldError(decision)
    return decision


async def relay_events(
    exchange: Exchange, attempt: Callable[[], AsyncGenerator[Event]], run: Runner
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
        decision = await settle(exchange, stream.reply(), run)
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
