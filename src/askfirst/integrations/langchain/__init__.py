"""Checks the tool calls of a LangChain agent, or of the model in a hand-built LangGraph graph."""

# ruff: noqa: E402
from askfirst.core.errors import require_extra

require_extra("langchain", "langchain")

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any, cast

from cachetools import LRUCache
from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    HumanMessage,
    ToolCall,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.messages.ai import UsageMetadata, add_usage
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.types import interrupt

from askfirst.clarifier import Clarifier
from askfirst.core.decision import Decision
from askfirst.integrations._blocking import Runner, finish, inline
from askfirst.integrations._marks import mark
from askfirst.integrations._verdicts import judge
from askfirst.integrations.langchain.layers import followed, history_of, tools_of
from askfirst.integrations.langchain.record import calls_of, compactions, definitions, plain
from askfirst.llm.model import Completion
from askfirst.relay.apis.base import for_an_answer
from askfirst.relay.delegation import delegating
from askfirst.relay.events import Json
from askfirst.relay.verdict import Case, as_results, spoken

__all__ = ["AskFirst", "guard"]

_OF_BLOCKS = ("model_provider", "output_version")
"""The metadata by which a message's blocks are read."""
_UNSEEN: RunnableConfig = {"callbacks": [], "run_name": "askfirst second look"}
"""Callbacks carry a model's tokens into the application's streams."""

_CallModel = Callable[[list[AnyMessage]], Awaitable[ModelResponse[Any]]]
"""With these messages added."""


@dataclass(frozen=True)
class _Attempt:
    response: ModelResponse[Any]
    history: Sequence[BaseMessage]
    tools: list[Json]


class AskFirst(AgentMiddleware[AgentState[Any], Any]):
    """Middleware that replies with a question in place of calls that may not go ahead.

    The question ends the run. With `interrupt`, it pauses the run until `Command(resume=answer)`.
    """

    def __init__(self, clarifier: Clarifier | None = None, *, max_retries: int = 2, interrupt: bool = False) -> None:
        self._gate, self._interrupts = _Gate(clarifier or Clarifier(), max_retries), interrupt
        self._prompts: LRUCache[str | None, BaseMessage | None] = LRUCache(1024)
        """By the id of the reply. The state, which is all that a tool's hook sees, lacks the system prompt."""
        self._lock = Lock()

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        unseen = partial(inline, RunnableLambda(handler).invoke, config=_UNSEEN)
        return finish(self._reply(request, partial(inline, handler), unseen, inline))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        async def call(request: ModelRequest[Any]) -> ModelResponse[Any]:
            return await handler(request)

        return await self._reply(
            request, handler, partial(RunnableLambda(call).ainvoke, config=_UNSEEN), asyncio.to_thread
        )

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        with self._delegating(request):
            return handler(request)

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        with self._delegating(request):
            return await handler(request)

    def _delegating(self, request: Any) -> AbstractContextManager[None]:
        messages = list(request.state["messages"])
        with self._lock:
            prompt = self._prompts.get(messages[-1].id)
        history = [*filter(None, [prompt]), *messages]
        return delegating(lambda: {"messages": list(map(plain, history))}, request.tool_call["args"])

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: AgentState[Any], runtime: Any) -> Json | None:
        """A step reruns on resume. This one only reads the stored question, so no model call or check is repeated."""
        last = state["messages"][-1]
        if not self._interrupts or last.response_metadata.get("askfirst") != "ask":
            return None
        return {"messages": [HumanMessage(interrupt(str(last.text)))], "jump_to": "model"}

    async def _reply(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[Any]],
        unseen: Callable[[ModelRequest[Any]], Awaitable[Any]],
        run: Runner,
    ) -> ModelResponse[Any]:
        async def attempt(added: list[AnyMessage]) -> _Attempt:
            onward, as_sent = followed(request.override(messages=[*request.messages, *added]))
            response, sent = await handler(onward), as_sent()
            reply = response.result[0]
            if reply.id:
                with self._lock:
                    self._prompts[reply.id] = sent.system_message
            return _Attempt(response, history_of(sent), tools_of(sent, request, reply))

        def call_aside(added: list[AnyMessage]) -> Awaitable[ModelResponse[Any]]:
            model, settings = self._gate.other_model() or request.model, for_an_answer(request.model_settings)
            return unseen(
                request.override(
                    messages=[*request.messages, *added], model=model, model_settings=settings, response_format=None
                )
            )

        return await self._gate.reply(attempt, call_aside, run)


def guard(
    model: BaseChatModel, tools: Sequence[Any], clarifier: Clarifier | None = None, *, max_retries: int = 2, **bind: Any
) -> Runnable[LanguageModelInput, AIMessage]:
    """`model.bind_tools(tools, **bind)`, made to reply with a question in place of calls that may not go ahead."""
    bound, gate = model.bind_tools(tools, **bind), _Gate(clarifier or Clarifier(), max_retries)
    defined = list(definitions(tools))

    async def reply(given: LanguageModelInput, config: RunnableConfig, run: Runner) -> Any:
        async def call(
            chat: Runnable[Any, AIMessage], own: RunnableConfig, added: list[AnyMessage]
        ) -> ModelResponse[Any]:
            invoke = partial(inline, chat.invoke) if run is inline else chat.ainvoke
            return ModelResponse([await invoke([*history, *added], own)])

        async def attempt(added: list[AnyMessage]) -> _Attempt:
            return _Attempt(await call(bound, config, added), [*history, *added], defined)

        def call_aside(added: list[AnyMessage]) -> Awaitable[ModelResponse[Any]]:
            chat = (gate.other_model() or model).bind_tools(tools, **for_an_answer(bind))
            # A bound model would take up the graph's callbacks again.
            return call(RunnableLambda(chat.invoke, chat.ainvoke), config | _UNSEEN, added)

        history = _messages(given)
        return (await gate.reply(attempt, call_aside, run)).result[0]

    def invoke(given: LanguageModelInput, config: RunnableConfig) -> Any:
        return finish(reply(given, config, inline))

    async def ainvoke(given: LanguageModelInput, config: RunnableConfig) -> Any:
        return await reply(given, config, asyncio.to_thread)

    return RunnableLambda(invoke, ainvoke, name="askfirst")


@dataclass(frozen=True)
class _Gate:
    clarifier: Clarifier
    max_retries: int

    def other_model(self) -> BaseChatModel | None:
        return init_chat_model(name) if (name := self.clarifier.settings.model) else None

    async def reply(
        self, attempt: Callable[[list[AnyMessage]], Awaitable[_Attempt]], call_aside: _CallModel, run: Runner
    ) -> ModelResponse[Any]:
        """The model's first reply that needs no retry. Rejected attempts stay out of the graph's state."""
        rejected: list[AnyMessage] = []
        retries, usage = 0, None
        while True:
            made = await attempt(rejected)
            response = made.response
            message, *results = response.result
            if not isinstance(message, AIMessage):
                return response
            if usage:
                message = message.model_copy(
                    update={"usage_metadata": add_usage(_output(usage), message.usage_metadata)}
                )
                response = replace(response, result=[message, *results])
            # A call that already has a result is the agent's structured output, not a tool's.
            answered = {result.tool_call_id for result in results if isinstance(result, ToolMessage)}
            if not (calls := [call for call in calls_of(message) if call["id"] not in answered]):
                return response
            messages = [*map(plain, made.history), plain(message) | {"tool_calls": calls}]
            record = {"messages": messages, "tools": made.tools}
            ask = partial(_ask, call_aside, rejected, message)
            decision = await judge(self.clarifier, Case(record), ask, run, "langchain", retries, self.max_retries)
            if decision.action == "proceed" or self.clarifier.settings.shadow:
                message.response_metadata |= mark(decision)
                return response
            if text := spoken(decision):
                return ModelResponse([_saying(message, text, decision)])
            rejected = [*rejected, *_with_results(message, [decision.feedback or ""] * len(calls_of(message)))]
            retries, usage = retries + 1, message.usage_metadata


def _output(usage: UsageMetadata) -> UsageMetadata:
    """What counts of a rejected attempt. A reply's input tokens are read as the size of the context."""
    written = usage["output_tokens"]
    output = UsageMetadata(input_tokens=0, output_tokens=written, total_tokens=written)
    if details := usage.get("output_token_details"):
        output["output_token_details"] = details
    return output


def _saying(message: AIMessage, text: str, decision: Decision) -> AIMessage:
    """With no id, since a stream of messages leaves out one whose id it has seen."""
    metadata, content = {"askfirst": decision.action, **mark(decision)}, cast(Any, text)
    if kept := compactions(message):
        content = [*kept, {"type": "text", "text": text}]
        metadata |= {key: value for key, value in message.response_metadata.items() if key in _OF_BLOCKS}
    return AIMessage(content, name=message.name, usage_metadata=message.usage_metadata, response_metadata=metadata)


async def _ask(call_aside: _CallModel, rejected: list[AnyMessage], message: AIMessage, instruction: str) -> Completion:
    added = _with_results(message, as_results(instruction, len(calls_of(message))), status="success")
    answer = cast(AIMessage, (await call_aside([*rejected, *added])).result[0])
    usage = answer.usage_metadata
    return Completion(
        answer.text, calls_of(answer), *((usage["input_tokens"], usage["output_tokens"]) if usage else ())
    )


def _with_results(message: AIMessage, texts: list[str], status: str = "error") -> list[AnyMessage]:
    """Broken JSON is left out, since it makes providers refuse the request."""
    broken = [ToolCall(id=call["id"], name=call["name"] or "", args={}) for call in message.invalid_tool_calls]
    said = message.model_copy(update={"tool_calls": [*message.tool_calls, *broken], "invalid_tool_calls": []})
    pairs = zip(calls_of(said), texts, strict=True)
    return [said, *(ToolMessage(text, tool_call_id=c["id"] or "", name=c["name"], status=status) for c, text in pairs)]


def _messages(given: LanguageModelInput) -> list[BaseMessage]:
    if isinstance(given, PromptValue):
        return given.to_messages()
    return convert_to_messages([given] if isinstance(given, str) else given)
