"""Checks the tool calls of a Pydantic AI agent."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("pydantic-ai", "pydantic_ai")

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, cast

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse, infer_model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.output import OutputContext
from pydantic_ai.settings import ModelSettings
from pydantic_core import to_jsonable_python

from askfirst.clarifier import Clarifier
from askfirst.integrations._marks import mark
from askfirst.integrations._verdicts import CallsWithheldError, judge
from askfirst.integrations.pydantic_ai.actions import Actions
from askfirst.integrations.pydantic_ai.record import plain
from askfirst.integrations.pydantic_ai.stream import GuardedStream
from askfirst.integrations.pydantic_ai.usage import after, as_rejected
from askfirst.llm.model import Completion
from askfirst.relay.apis.base import for_an_answer, replayable
from askfirst.relay.delegation import delegating
from askfirst.relay.events import Json
from askfirst.relay.verdict import Case, as_results, spoken

__all__ = ["AskFirst"]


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
        with _delegating(ctx, call.args_as_dict()):
            return await handler(args)

    async def wrap_output_process(
        self,
        ctx: RunContext[Any],
        *,
        output_context: OutputContext,
        output: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        """An output function is the framework's way to hand over to another agent."""
        if not output_context.has_function:
            return await handler(output)
        with _delegating(ctx, to_jsonable_python(output, bytes_mode="base64", serialize_unknown=True)):
            return await handler(output)


def _delegating(ctx: RunContext[Any], arguments: Any) -> AbstractContextManager[None]:
    def record() -> Json:
        told = [each.instructions for each in messages if isinstance(each, ModelRequest) and each.instructions]
        return {"system": told[-1:], "messages": plain(messages, {})}

    messages = list(ctx.messages)
    return delegating(record, arguments)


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

        actions, response = Actions(model_request_parameters), await send(messages)
        return await self._settle(messages, model_settings, actions, response, send)

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        rest = (model_settings, model_request_parameters, run_context)
        actions = Actions(model_request_parameters)

        async def send(messages: list[ModelMessage]) -> ModelResponse:
            async with self.wrapped.request_stream(messages, *rest) as stream:
                async for _ in stream:
                    pass
                return stream.get()

        def settle(response: ModelResponse, shown: str) -> Awaitable[ModelResponse]:
            return self._settle(messages, model_settings, actions, response, send, shown)

        async with self.wrapped.request_stream(messages, *rest) as stream:
            yield GuardedStream(
                stream.model_request_parameters, stream, actions, settle, self._clarifier.settings.shadow
            )

    async def _settle(
        self,
        messages: list[ModelMessage],
        settings: ModelSettings | None,
        actions: Actions,
        response: ModelResponse,
        send: Callable[[list[ModelMessage]], Awaitable[ModelResponse]],
        shown: str = "",
    ) -> ModelResponse:
        """The response itself if its calls may go ahead; otherwise a corrected one, or words for the user."""
        # Feedback on an output in text goes to the model as the user's turn, and must not be judged as one.
        judged, parameters, retries = messages, actions.parameters, 0
        started, shadow = messages[-1].timestamp or response.timestamp, self._clarifier.settings.shadow
        while (proposal := actions.proposal(response)).tool_calls:
            record = actions.record([*judged, proposal])
            ask = partial(self._ask, messages, response, settings, parameters)
            case = Case(record, shown)
            decision = await judge(
                self._clarifier, case, ask, asyncio.to_thread, "pydantic-ai", retries, self._max_retries
            )
            if decision.action != "retry" or shadow:
                response.metadata = (response.metadata or {}) | mark(decision)
            if decision.action == "proceed" or shadow:
                break
            if text := spoken(decision):
                output = self.prepare_request(settings, parameters)[1]
                if not output.allow_text_output or output.output_mode in ("native", "prompted"):
                    raise CallsWithheldError(decision)
                kept = [part for part in response.parts if isinstance(part, CompactionPart)]
                # Without its id, no later request goes on from the provider's copy, which holds the calls.
                return replace(response, parts=[*kept, TextPart(text)], finish_reason="stop", provider_response_id=None)
            messages = [*messages, *_with_results(response, decision.feedback or "")]
            judged = [*judged, *_with_results(proposal, decision.feedback or "")]
            attempt, started = as_rejected(response, started), datetime.now(UTC)
            response, retries = after(response, attempt, await send(messages)), retries + 1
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
        added = _with_results(response, instruction, is_a_look=True)
        answer = await model.request(
            [*messages, *added], cast(ModelSettings, for_an_answer(dict(settings or {}))), in_words
        )
        calls = [{"name": call.tool_name} for call in answer.tool_calls]
        return Completion(answer.text or "", calls, answer.usage.input_tokens, answer.usage.output_tokens)


def _with_results(response: ModelResponse, text: str, is_a_look: bool = False) -> list[ModelMessage]:
    """An output in text has no call to answer."""
    calls = response.tool_calls
    texts = as_results(text, len(calls)) if is_a_look else [text] * len(calls)
    parts = [replace(p, args=replayable(p.args)) if isinstance(p, ToolCallPart) else p for p in response.parts]
    results = [ToolReturnPart(c.tool_name, each, c.tool_call_id) for c, each in zip(calls, texts, strict=False)]
    return [replace(response, parts=parts), ModelRequest(results if calls else [UserPromptPart(text)])]
