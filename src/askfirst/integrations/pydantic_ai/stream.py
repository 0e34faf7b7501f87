"""A streamed reply that holds its actions back until they have been judged."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from pydantic_ai.messages import (
    CompactionPart,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
)
from pydantic_ai.models import StreamedResponse
from pydantic_ai.usage import RequestUsage

from askfirst.integrations.pydantic_ai.actions import Actions


@dataclass
class GuardedStream(StreamedResponse):
    """Passes parts on until the first call, and the rest once it has been judged."""

    _stream: StreamedResponse
    _actions: Actions
    _settle: Callable[[ModelResponse, str], Awaitable[ModelResponse]]
    _is_shadow: bool
    _passed: int = field(default=0, init=False)
    _final: ModelResponse | None = field(default=None, init=False)

    async def _get_event_iterator(self) -> AsyncIterator[ModelResponseStreamEvent]:
        is_holding = False
        holds_text = self._actions.may_be_in_text and self.model_request_parameters.allow_text_output
        async for event in self._stream:
            self.provider_response_id = self._stream.provider_response_id
            if isinstance(event, PartStartEvent):
                is_action = self._actions.is_call(event.part) or (holds_text and isinstance(event.part, TextPart))
                is_holding = is_holding or (is_action and not self._is_shadow)
                self._passed = self._passed if is_holding else max(self._passed, event.index + 1)
            if isinstance(event, PartStartEvent | PartDeltaEvent) and event.index < self._passed:
                self._parts_manager.apply_event(event)
                yield event
        if self._stream.cancelled:
            return
        first = self._stream.get()
        passed, rest = first.parts[: self._passed], first.parts[self._passed :]
        final = await self._settle(first, "".join(part.content for part in passed if isinstance(part, TextPart)))
        opening = []
        if final is not first:
            opening = [part for part in final.parts if isinstance(part, CompactionPart)]
            # Providers refuse thinking that is parted from the call that it led to.
            passed = [TextPart(part.content) for part in passed if isinstance(part, TextPart)]
            rest = [
                replace(p, content=f"\n\n{p.content}") if passed and type(p) is TextPart else p
                for p in final.parts
                if p not in opening
            ]
        for part in rest:
            yield self._parts_manager.handle_part(vendor_part_id=None, part=part)
        self._final = replace(final, parts=[*opening, *passed, *rest])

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
