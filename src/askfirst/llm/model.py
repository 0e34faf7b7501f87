"""The interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Json = dict[str, Any]

ANSWER_TOKENS = 2000
"""Room for the answer to a second look."""


class ModelError(Exception):
    """The model could not be reached, or its reply could not be read. The text quotes no conversation."""


class ModelTimeoutError(ModelError):
    pass


class RefusedPromptError(ModelError):
    """The server will not take this one prompt, as when it is too long. Another may do."""


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Mapping[str, Any]]
    """In OpenAI's chat form, as are the tools."""
    tools: Sequence[Mapping[str, Any]] = ()
    schema: Json | None = None
    """The JSON Schema that the reply should follow, where the model can be held to one."""
    opening: str = ""
    """How the reply should begin, where the model can be started off. The reply includes it."""
    temperature: float = 0.0
    seed: int = 0
    max_tokens: int = 400
    """For the answer. An endpoint is given more, since a reasoning model spends tokens before it."""


@dataclass(frozen=True)
class Completion:
    text: str = ""
    tool_calls: list[Json] = field(default_factory=list)
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def message(self) -> Json:
        calls = {"tool_calls": self.tool_calls} if self.tool_calls else {}
        return {"role": "assistant", "content": self.text or (None if calls else ""), **calls}


class Model(Protocol):
    def complete(self, prompt: Prompt) -> Completion:
        """Safe to call from several threads. Raises `ModelError`."""


def with_room(limit: int | None) -> int | None:
    """An agent's own limit on a reply, raised for the answer to a second look."""
    return limit and max(limit, ANSWER_TOKENS)
