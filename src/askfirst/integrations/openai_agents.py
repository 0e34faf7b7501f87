"""Checks the tool calls of an agent of the OpenAI Agents SDK, by wrapping its model."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("openai-agents", "agents")

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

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
    TResponseInputItem,
    Usage,
)
from agents.items import TResponseStreamEvent
from openai.types.responses import ResponseOutputMessage

from askfirst.clarifier import Clarifier
from askfirst.formats.plain import as_plain
from askfirst.integrations._relaying import open_exchange, relay_events, settle
from askfirst.relay.apis.responses import Responses
from askfirst.relay.events import Event, Json
from askfirst.relay.exchange import Exchange, spoken

__all__ = ["guard"]

_Input = str | list[TResponseInputItem]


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
            decision = await settle(exchange, reply, asyncio.to_thread)
            if text := spoken(decision):
                (message,) = exchange.api.saying(reply, text)["output"]
                return replace(response, output=[ResponseOutputMessage(**message)], usage=usage)
            if decision.action == "proceed":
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

        return _typed(relay_events(exchange, attempt, asyncio.to_thread))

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
        return open_exchange(_WithHandoffs(handoffs), request, self._clarifier, self._max_retries)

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


async def _typed(events: AsyncGenerator[Event]) -> AsyncIterator[TResponseStreamEvent]:
    async with aclosing(events):
        async for event in events:
            yield event.original if isinstance(event, _SdkEvent) else _Envelope.construct(event=event.data).event
