"""Checks the tool calls of an agent of the OpenAI Agents SDK, by wrapping its model."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("openai-agents", "agents")

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any
from weakref import WeakKeyDictionary

import openai
from agents import (
    AgentOutputSchemaBase,
    FunctionTool,
    Handoff,
    Model,
    ModelResponse,
    ModelSettings,
    MultiProvider,
    Tool,
    Trace,
    TResponseInputItem,
    Usage,
    get_current_trace,
)
from agents.items import TResponseStreamEvent
from openai.types.responses import ResponseOutputMessage

from askfirst.clarifier import Clarifier
from askfirst.formats.messages import read_conversation
from askfirst.formats.plain import as_plain
from askfirst.integrations._relaying import Send, open_exchange, relay_events, settle
from askfirst.llm.model import with_room
from askfirst.relay.apis.responses import Responses
from askfirst.relay.delegation import Delegation
from askfirst.relay.events import Event, Json, parse_object
from askfirst.relay.exchange import Exchange
from askfirst.relay.verdict import spoken

__all__ = ["guard"]

_Input = str | list[TResponseInputItem]
_RUNNING: WeakKeyDictionary[Trace, dict[object, Delegation]] = WeakKeyDictionary()


def guard(model: Model | str, clarifier: Clarifier | None = None, *, max_retries: int = 2) -> Model:
    """The model, made to end the run with a question in place of calls that may not go ahead."""
    wrapped = MultiProvider().get_model(model) if isinstance(model, str) else model
    return _GuardedModel(wrapped, clarifier or Clarifier(), max_retries)


class _GuardedModel(Model):
    def __init__(self, wrapped: Model, clarifier: Clarifier, max_retries: int) -> None:
        self._wrapped, self._clarifier, self._max_retries = wrapped, clarifier, max_retries

    async def get_response(
        self, system_instructions: str | None, input: _Input, *args: Any, **kwargs: Any
    ) -> ModelResponse:
        exchange, usage = self._open(system_instructions, input, *args, **kwargs), Usage()
        while True:
            response = await self._wrapped.get_response(system_instructions, input, *args, **kwargs)
            if exchange is None:
                return response
            usage.add(response.usage)
            reply = {"output": response.to_input_items()}
            send = self._sender(system_instructions, *args, **kwargs)
            decision = await settle(exchange, reply, send, asyncio.to_thread)
            if text := spoken(decision):
                (message,) = exchange.api.saying(reply, text)["output"]
                return replace(response, output=[ResponseOutputMessage(**message)], usage=usage)
            if decision.action == "proceed":
                _note_calls(exchange)
                return replace(response, usage=usage) if exchange.retries else response
            input = exchange.request["input"]

    def stream_response(
        self, system_instructions: str | None, input: _Input, *args: Any, **kwargs: Any
    ) -> AsyncIterator[TResponseStreamEvent]:
        exchange = self._open(system_instructions, input, *args, **kwargs)
        if exchange is None:
            return self._wrapped.stream_response(system_instructions, input, *args, **kwargs)

        async def attempt() -> AsyncGenerator[Event]:
            events = self._wrapped.stream_response(system_instructions, exchange.request["input"], *args, **kwargs)
            try:
                async for event in events:
                    yield _SdkEvent(b"", as_plain(event), original=event)
            finally:
                if isinstance(events, AsyncGenerator):
                    await events.aclose()

        send = self._sender(system_instructions, *args, **kwargs)
        return _typed(relay_events(exchange, attempt, send, asyncio.to_thread), exchange)

    def _sender(
        self,
        system_instructions: str | None,
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        *args: Any,
        **kwargs: Any,
    ) -> Send:
        async def send(request: Json) -> Json:
            model = MultiProvider().get_model(request["model"]) if "model" in request else self._wrapped
            room = replace(model_settings, max_tokens=with_room(model_settings.max_tokens))
            response = await model.get_response(
                system_instructions, request["input"], room, tools, None, *args, **kwargs
            )
            usage = {"input_tokens": response.usage.input_tokens, "output_tokens": response.usage.output_tokens}
            return {"output": response.to_input_items(), "usage": usage}

        return send

    def _open(
        self,
        system_instructions: str | None,
        input: _Input,
        model_settings: ModelSettings,
        tools: list[Tool],
        output_schema: AgentOutputSchemaBase | None,
        handoffs: list[Handoff],
        *_: Any,
        **stored: Any,
    ) -> Exchange | None:
        """The SDK speaks the Responses API to every model, so the relay for that serves them all."""
        request = {
            "instructions": system_instructions,
            "input": input if isinstance(input, str) else [as_plain(item) for item in input],
            "tools": [_definition(tool) for tool in tools if isinstance(tool, FunctionTool)],
            "text": {"format": {"type": "json_schema"}} if output_schema and not output_schema.is_plain_text() else {},
            "store": model_settings.store,
            "previous_response_id": stored.get("previous_response_id"),
            "conversation": stored.get("conversation_id"),
            "prompt": stored.get("prompt"),
        }
        return open_exchange(
            _WithHandoffs(handoffs), request, self._clarifier, self._max_retries, _delegation_of(input)
        )

    # The rest is the wrapped model's business.

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("_wrapped"), name)

    def get_default_model_settings(self) -> ModelSettings | None:
        return self._wrapped.get_default_model_settings()

    def get_retry_advice(self, request: Any) -> Any:
        return self._wrapped.get_retry_advice(request)

    def _get_request_settings(self, *args: Any, **kwargs: Any) -> ModelSettings:
        return self._wrapped._get_request_settings(*args, **kwargs)

    async def _cleanup_on_run_end(self, owner: object) -> None:
        await self._wrapped._cleanup_on_run_end(owner)

    async def close(self) -> None:
        await self._wrapped.close()


def _note_calls(exchange: Exchange) -> None:
    """The SDK has no hook around a tool here, but an agent that runs as one is in its caller's trace."""
    if (trace := get_current_trace()) is None or not exchange.attempts:
        return
    record = exchange.attempts[-1].record
    for call in takewhile(lambda item: item.get("type") == "function_call", reversed(record["messages"])):
        delegation = Delegation(record.copy, parse_object(call.get("arguments") or ""), exchange.delegation)
        _RUNNING.setdefault(trace, {})[call.get("call_id")] = delegation


def _delegation_of(input: _Input) -> Delegation | None:
    """The running call that this input came from. A call has ended once some agent's input holds it."""
    running = _RUNNING.get(trace, {}) if (trace := get_current_trace()) else {}
    items: list[Json] = [{"role": "user", "content": input}] if isinstance(input, str) else list(map(as_plain, input))
    for item in items if running else ():
        running.pop(item.get("call_id"), None)
    told = [item for item in items if item.get("role") == "user"] if running else []
    said = [message.text for message in read_conversation(told).messages] if told else []
    return next((each for each in running.values() if any(_holds(said, text) for text in each.texts)), None)


def _holds(messages: list[str], text: str) -> bool:
    """With `parameters`, the SDK hands the arguments on as JSON."""
    forms = (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    return any(form in message for form in forms for message in messages)


def _definition(tool: FunctionTool) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.params_json_schema}


class _WithHandoffs(Responses):
    """A handoff looks like a call, but does nothing in the world and is not judged."""

    def __init__(self, handoffs: list[Handoff]) -> None:
        self._handoffs = {handoff.tool_name for handoff in handoffs}

    def proposal(self, reply: Json) -> list[Json]:
        return [call for call in super().proposal(reply) if call.get("name") not in self._handoffs]


@dataclass(frozen=True, kw_only=True)
class _SdkEvent(Event):
    """The SDK keeps private marks on its events, so those that the relay leaves alone are passed on themselves."""

    original: TResponseStreamEvent


class _Envelope(openai.BaseModel):
    """Its `construct` picks an event's class, and forgives missing fields as the SDK does."""

    event: TResponseStreamEvent


async def _typed(events: AsyncGenerator[Event], exchange: Exchange) -> AsyncIterator[TResponseStreamEvent]:
    async with aclosing(events):
        async for event in events:
            if event.type == "response.completed":
                _note_calls(exchange)
            yield event.original if isinstance(event, _SdkEvent) else _Envelope.construct(event=event.data).event
