"""A conversation and its tools, free of any provider's format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]
Schema = Mapping[str, Any]

FEEDBACK_PREFIX = "[askfirst]"
"""Starts the feedback sent to a model, so that a later check never reads it as evidence."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Schema = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    id: str | None = None
    fault: str | None = None
    """Why the arguments could not be read, if they could not."""


@dataclass(frozen=True)
class Message:
    role: Role
    text: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str | None = None
    """For a tool result, the call that it answers."""
    position: int | None = None
    """Index in the caller's own list; None for a system prompt that was given apart."""
    has_attachment: bool = False

    @property
    def is_feedback(self) -> bool:
        return self.role == "tool" and self.text.startswith(FEEDBACK_PREFIX)


@dataclass(frozen=True)
class Conversation:
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] | None = None
    """None when the tools are not known, which differs from there being none."""

    @property
    def calls(self) -> tuple[Call, ...]:
        """The calls that await a decision."""
        return self.messages[-1].calls

    @property
    def history(self) -> tuple[Message, ...]:
        """What was said before the proposed calls."""
        return self.messages[:-1] if self.calls else self.messages

    def tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools or () if tool.name == name), None)

    def proposals(self) -> Iterator["Conversation"]:
        """The conversation as it stood at each batch of calls."""
        for end, message in enumerate(self.messages, start=1):
            if message.calls:
                yield replace(self, messages=self.messages[:end])
