"""Checks the tool calls of a Pydantic AI agent."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("pydantic-ai", "pydantic_ai")

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any, cast

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    BaseToolReturnPart,
    CachePoint,
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    SystemPromptPart,
    TextContent,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse, infer_model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from askfirst.clarifier import Clarifier
from askfirst.integrations._verdicts import CallsWithheldError, judge
from askfirst.llm.model import Completion
from askfirst.relay.apis.base import for_an_answer, replayable
from askfirst.relay.delegation import delegating
from askfirst.relay.events import Json
from askfirst.relay.verdict import as_results, spoken

__all__ = ["AskFirst"]

_FRAMEWORK_TOOLS = ("tool-search", "capability-load")


class AskFirst(AbstractCapability[Any]):
    """A capability that ends the run with a question in place of calls that may not go ahead."""

    def __init__(self, clarifier: Clarifier | None = None, *, max_retries: int = 2) -> None:
        self._clarifier, self._max_retries = clarifier or Clarifier(), max_retries

    @classmethod
    def get_serialization_name(cls) -> None:
        """A clarifier cannot be written in an agent spec."""

    def get_wrapper_model(self, model: Model) -> Model:
        """The tool hooks see one call at a time, and the hook after a request cannot change what was streamed."""
        return _GuardedModel(model, self._clarifier, self._max_retries)

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, args: Any, handler: Callable[[Any], Awaitable[Any]], **_: Any
    ) -> Any:
        def record() -> Json:
            told = [each.instructions for each in messages if isinstance(each, ModelRequest) and each.instructions]
            return {"system": told[-1:], "messages": [plain for each in messages for plain in _plain(each)]}

        messages = list(ctx.messages)
        with delegating(record, call.args_as_dict()):
            return await handler(args)


class _GuardedModel(WrapperModel):
    def __init__(self, wrapped: Model, clarifier: Clarifier, max_retries: int) -> None:
        super().__init__(wrapped)
        self._clarifier, self._max_retries = clarifier, max_retries

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        def send(messages: list[ModelMessage]) -> Awaitable[ModelResponse]:
            return self.wrapped.request(messages, model_settings, model_request_parameters)

        return await self._settle(messages, model_settings, model_request_parameters, await send(messages), send)

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        rest = (model_settings, model_request_parameters, run_context)

        async def send(messages: list[ModelMessage]) -> ModelResponse:
            async with self.wrapped.request_stream(messages, *rest) as stream:
                async for _ in stream:
                    pass
                return stream.get()

        def settle(response: ModelResponse, shown: str) -> Awaitable[ModelResponse]:
            return self._settle(messages, model_settings, model_request_parameters, response, send, shown)

        async with self.wrapped.request_stream(messages, *rest) as stream:
            yield _GuardedStream(model_request_parameters, stream, settle)

    async def _settle(
        self,
        messages: list[ModelMessage],
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
        response: ModelResponse,
        send: Callable[[list[ModelMessage]], Awaitable[ModelResponse]],
        shown: str = "",
    ) -> ModelResponse:
        """The response itself if its calls may go ahead; otherwise a corrected one, or words for the user."""
        retries = 0
        while calls := [part for part in response.parts if _is_action(part, parameters)]:
            record = _record([*messages, replace(response, parts=calls)], parameters)
            ask = partial(self._ask, messages, response, settings, parameters)
            decision = await judge(self._clarifier, record, ask, asyncio.to_thread, retries < self._max_retries, shown)
            if decision.action == "proceed":
                break
            if text := spoken(decision):
                output = self.prepare_request(settings, parameters)[1]
                if not output.allow_text_output or output.output_mode in ("native", "prompted"):
                    raise CallsWithheldError(decision)
                # Without its id, no later request goes on from the provider's copy, which holds the calls.
                return replace(response, parts=[TextPart(text)], finish_reason="stop", provider_response_id=None)
            messages = [*messages, *_with_results(response, [decision.feedback or ""] * len(response.tool_calls))]
            corrected = await send(messages)
            response, retries = replace(corrected, usage=response.usage + corrected.usage), retries + 1
        return response

    async def _ask(
        self,
        messages: list[ModelMessage],
        response: ModelResponse,
        settings: ModelSettings | None,
        parameters: ModelRequestParameters,
        instruction: str,
    ) -> Completion:
        model = infer_model(name) if (name := self._clarifier.settings.model) else self.wrapped
        in_words = replace(parameters, allow_text_output=True)
        if parameters.output_mode in ("native", "prompted"):
            in_words = replace(in_words, output_mode="text", output_object=None)
        added = _with_results(response, as_results(instruction, len(response.tool_calls)))
        answer = await model.request(
            [*messages, *added], cast(ModelSettings, for_an_answer(dict(settings or {}))), in_words
        )
        calls = [{"name": call.tool_name} for call in answer.tool_calls]
        return Completion(answer.text or "", calls, answer.usage.input_tokens, answer.usage.output_tokens)


@dataclass
class _GuardedStream(StreamedResponse):
    """Passes parts on until the first call, and the rest once it has been judged."""

    _stream: StreamedResponse
    _settle: Callable[[ModelResponse, str], Awaitable[ModelResponse]]
    _passed: int = field(default=0, init=False)
    _final: ModelResponse | None = field(default=None, init=False)

    async def _get_event_iterator(self) -> AsyncIterator[ModelResponseStreamEvent]:
        is_holding = False
        async for event in self._stream:
            self.provider_response_id = self._stream.provider_response_id
            if isinstance(event, PartStartEvent):
                is_holding = is_holding or _is_action(event.part, self.model_request_parameters)
                self._passed = self._passed if is_holding else max(self._passed, event.index + 1)
            if isinstance(event, PartStartEvent | PartDeltaEvent) and event.index < self._passed:
                self._parts_manager.apply_event(event)
                yield event
        if self._stream.cancelled:
            return
        first = self._stream.get()
        passed, rest = first.parts[: self._passed], first.parts[self._passed :]
        final = await self._settle(first, "".join(part.content for part in passed if isinstance(part, TextPart)))
        if final is not first:
            # Providers refuse thinking that is parted from the call that it led to.
            passed = [TextPart(part.content) for part in passed if isinstance(part, TextPart)]
            rest = [
                replace(p, content=f"\n\n{p.content}") if passed and type(p) is TextPart else p for p in final.parts
            ]
        for part in rest:
            yield self._parts_manager.handle_part(vendor_part_id=None, part=part)
        self._final = replace(final, parts=[*passed, *rest])

    def get(self) -> ModelResponse:
        if self._final:
            return self._final
        so_far = replace(self._stream.get(), parts=self._parts_manager.get_parts())
        return replace(so_far, state="interrupted" if self._stream.cancelled else "incomplete")

    async def close_stream(self) -> None:
        await self._stream.cancel()

    @property
    def usage(self) -> RequestUsage:
        return self._final.usage if self._final else self._stream.usage

    @property
    def model_name(self) -> str:
        return self._stream.model_name

    @property
    def provider_name(self) -> str | None:
        return self._stream.provider_name

    @property
    def provider_url(self) -> str | None:
        return self._stream.provider_url

    @property
    def timestamp(self) -> datetime:
        return self._stream.timestamp


def _is_action(part: object, parameters: ModelRequestParameters) -> bool:
    """The run's output, and the framework's search for tools, also come as calls."""
    if not isinstance(part, ToolCallPart):
        return False
    tool = parameters.tool_defs.get(part.tool_name)
    return tool is None or (tool.kind != "output" and tool.tool_kind not in _FRAMEWORK_TOOLS)


def _with_results(response: ModelResponse, texts: list[str]) -> list[ModelMessage]:
    parts = [replace(p, args=replayable(p.args)) if isinstance(p, ToolCallPart) else p for p in response.parts]
    results = [
        ToolReturnPart(c.tool_name, text, c.tool_call_id) for c, text in zip(response.tool_calls, texts, strict=True)
    ]
    return [replace(response, parts=parts), ModelRequest(results)]


def _record(messages: list[ModelMessage], parameters: ModelRequestParameters) -> Json:
    return {
        "system": [part.content for part in parameters.instruction_parts or ()],
        "messages": [plain for message in messages for plain in _plain(message)],
        "tools": [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters_json_schema}
            for tool in parameters.function_tools
        ],
    }


def _plain(message: ModelMessage) -> Iterator[Json]:
    for part in message.parts:
        if isinstance(part, SystemPromptPart):
            yield {"role": "system", "content": part.content}
        elif isinstance(part, UserPromptPart):
            items = [part.content] if isinstance(part.content, str) else part.content
            yield {"role": "user", "content": [_content(item) for item in items if not isinstance(item, CachePoint)]}
        elif isinstance(part, CompactionPart):  # all that is left of earlier turns; encrypted, it reads as a file
            yield {"role": "user", "content": [_content(part.content)]}
        elif isinstance(part, BaseToolReturnPart):
            content = part.model_response_str(wrap_if_error=False)
            yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": content}
    if isinstance(message, ModelResponse):
        calls = [{"id": c.tool_call_id, "name": c.tool_name, "arguments": c.args} for c in message.tool_calls]
        yield {"role": "assistant", "content": message.text, "tool_calls": calls}


def _content(item: object) -> Json:
    text = item.content if isinstance(item, TextContent) else item
    return {"type": "text", "text": text} if isinstance(text, str) else {"type": "file"}
