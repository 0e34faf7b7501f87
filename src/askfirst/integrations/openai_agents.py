"""Checks the tool calls of an agent of the OpenAI Agents SDK, by wrapping its model."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("openai-agents", "agents")

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any
from weakref import WeakKeyDictionary

import openai
from agents import (
    AgentOutputSchemaBase,
    ApplyPatchTool,
    CustomTool,
    FunctionTool,
    Handoff,
    LocalShellTool,
    Model,
    ModelResponse,
    ModelSettings,
    MultiProvider,
    OpenAIResponsesModel,
    ShellTool,
    Tool,
    Trace,
    TResponseInputItem,
    Usage,
    get_current_trace,
)
from agents.items import TResponseStreamEvent
from openai.types.responses import ResponseOutputItem

from askfirst.clarifier import Clarifier
from askfirst.formats.messages import read_conversation
from askfirst.formats.plain import as_plain
from askfirst.integrations._marks import mark
from askfirst.integrations._relaying import MEMORY, Send, relay_events, settle
from askfirst.llm.model import with_room
from askfirst.relay.apis.responses import Responses
from askfirst.relay.apis.responses_items import calls_in
from askfirst.relay.delegation import CURRENT, Delegation
from askfirst.relay.events import Event, Json, parse_object
from askfirst.relay.exchange import Exchange
from askfirst.relay.history import history_of

__all__ = ["guard"]

_Input = str | list[TResponseInputItem]
_BUILT_IN: dict[type, str] = {ShellTool: "shell", LocalShellTool: "local_shell", ApplyPatchTool: "apply_patch"}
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
            try:
                response = await self._wrapped.get_response(
                    system_instructions, exchange.request["input"], *args, **_stored(exchange.request, kwargs)
                )
            except openai.BadRequestError:
                if await exchange.mend():
                    continue
                raise
            usage.add(response.usage)
            reply = {"id": response.response_id, "output": response.to_input_items()}
            send = self._sender(system_instructions, *args, **kwargs)
            decision = await settle(exchange, reply, send, asyncio.to_thread)
            if decision.action == "retry":
                continue
            if decision.action == "proceed":
                _note_calls(exchange)
            if (final := await exchange.final(reply, decision)) is reply:
                _mark(response.output, exchange)
                return response
            output = [_Envelope.construct(item=item).item for item in final["output"]]
            if decision.action == "proceed":  # the SDK keeps private marks on its own items
                output[len(output) - len(response.output) :] = response.output
            _mark(output, exchange)
            return replace(response, output=output, usage=_of_the_last_context(usage, response.usage))

    def stream_response(
        self, system_instructions: str | None, input: _Input, *args: Any, **kwargs: Any
    ) -> AsyncIterator[TResponseStreamEvent]:
        exchange = self._open(system_instructions, input, *args, **kwargs)

        async def attempt() -> AsyncGenerator[Event]:
            request = exchange.request
            events = self._wrapped.stream_response(
                system_instructions, request["input"], *args, **_stored(request, kwargs)
            )
            try:
                async for event in events:
                    yield _SdkEvent(b"", as_plain(event), original=event)
            except openai.BadRequestError:
                if not await exchange.mend():
                    raise
                async with aclosing(attempt()) as mended:
                    async for each in mended:
                        yield each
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
                system_instructions, request["input"], room, tools, None, *args, **_stored(request, kwargs)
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
    ) -> Exchange:
        """The SDK speaks the Responses API to every model, so the relay for that serves them all."""
        request = {
            "instructions": system_instructions,
            "input": input if isinstance(input, str) else [as_plain(item) for item in input],
            "tools": list(map(_definition, tools)),
            "text": {"format": {"type": "json_schema"}} if output_schema and not output_schema.is_plain_text() else {},
            "tool_choice": model_settings.tool_choice,
            "store": model_settings.store,
            "previous_response_id": stored.get("previous_response_id"),
            "conversation": stored.get("conversation_id"),
            "prompt": stored.get("prompt"),
        }
        api, client = _WithHandoffs(handoffs), self._client()
        shelf = MEMORY.shelf(client.auth_headers if client else {})
        history = history_of(api, request, shelf, partial(_fetch, client))
        return Exchange(
            api, request, self._clarifier, self._max_retries, history, _delegation_of(input) or CURRENT.get()
        )

    def _client(self) -> openai.AsyncOpenAI | None:
        """Only this kind of model stores conversations, and it has no public way to its client."""
        return self._wrapped._get_client() if isinstance(self._wrapped, OpenAIResponsesModel) else None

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


def _mark(output: list[ResponseOutputItem], exchange: Exchange) -> None:
    """A field would be sent back to the provider with the item."""
    if output and exchange.decision:
        output[-1]._askfirst = mark(exchange.decision)  # type: ignore[union-attr]


def _of_the_last_context(summed: Usage, last: Usage) -> Usage:
    total, details = last.input_tokens + summed.output_tokens, last.input_tokens_details
    return replace(summed, input_tokens=last.input_tokens, input_tokens_details=details, total_tokens=total)


def _stored(request: Json, given: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments, with the place in a stored conversation that this request goes on from."""
    return given | {
        "previous_response_id": request["previous_response_id"],
        "conversation_id": request.get("conversation"),
    }


async def _fetch(
    client: openai.AsyncOpenAI | None, route: str, query: Mapping[str, str], body: Json | None
) -> Json | None:
    if client is None:
        return None
    try:
        if body is None:
            found = await client.get(route, cast_to=object, options={"params": dict(query)})
        else:
            found = await client.post(route, cast_to=object, body=body)
    except openai.APIError:
        return None
    return found if isinstance(found, dict) else None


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


def _definition(tool: Tool) -> Json:
    if not isinstance(tool, FunctionTool):
        kind = _BUILT_IN.get(type(tool), "custom" if isinstance(tool, CustomTool) else tool.name)
        return {
            "type": kind,
            "name": tool.name if kind == "custom" else kind,
            "description": getattr(tool, "description", ""),
        }
    function = {"name": tool.name, "description": tool.description, "parameters": tool.params_json_schema}
    namespace = tool.qualified_name.removesuffix(tool.name).removesuffix(".")
    return {"type": "namespace", "name": namespace, "tools": [function]} if namespace else function


class _WithHandoffs(Responses):
    """A handoff looks like a call, but does nothing in the world and is not judged."""

    packs_text = False  # the SDK sends whole items, perhaps to a model that is not guarded and takes no long id

    def __init__(self, handoffs: list[Handoff]) -> None:
        self._handoffs = {handoff.tool_name for handoff in handoffs}

    def proposal(self, reply: Json) -> list[Json]:
        items = [item for item in super().proposal(reply) if item.get("name") not in self._handoffs]
        return items if calls_in(items) else []


@dataclass(frozen=True, kw_only=True)
class _SdkEvent(Event):
    """The SDK keeps private marks on its events, so those that the relay leaves alone are passed on themselves."""

    original: TResponseStreamEvent


class _Envelope(openai.BaseModel):
    """Its `construct` picks the class of an event or an item, and forgives missing fields as the SDK does."""

    event: TResponseStreamEvent
    item: ResponseOutputItem


async def _typed(events: AsyncGenerator[Event], exchange: Exchange) -> AsyncIterator[TResponseStreamEvent]:
    async with aclosing(events):
        async for event in events:
            typed = event.original if isinstance(event, _SdkEvent) else _Envelope.construct(event=event.data).event
            if typed.type == "response.completed":
                _note_calls(exchange)
                _mark(typed.response.output, exchange)
            yield typed
