"""A conversation and its tools, free of any provider's format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]
Schema = Mapping[str, Any]
ToolKind = Literal["function", "text", "built_in"]
"""It takes arguments by a schema; it takes one free text; the provider has defined it, and taught it to the model."""

FEEDBACK_PREFIX = "[askfirst]"
"""Starts the feedback sent to a model, so that a later check never reads it as evidence."""

_LONGEST_QUESTION = 800
ASKING = re.compile(
    r"[?？؟]|\b(?:please (?:tell|specify|clarify|provide|confirm|give|share|enter|choose|select|pick|state)|tell me"
    r"|let me know(?! if)|(?:i|we)(?:'ll| will| also| still| just)* need|d[ií](?:me|game)|ind[ií]\w+me|necesito"
    r"|(?:nenne|sag|gib|gebe)\w* (?:sie )?(?:mir|bitte)|ich (?:brauche|ben[oö]tige))\b"
    r"|(?:알려|말씀해) ?주|请(?:提供|告诉|问|确认)",
    re.IGNORECASE,
)
"""What shows that the assistant asks the user for something."""
_SIGNING_OFF = re.compile(
    r"\b(?:anything else|(?:can|may) i (?:\w+ )?(?:help|assist)|that (?:be all|help)|other questions)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Schema = field(default_factory=dict)
    is_read_only: bool | None = None
    is_destructive: bool | None = None
    """These two are MCP's annotations, where the tool has them."""
    kind: ToolKind = "function"
    namespace: str = ""
    """`name` starts with it, and a dot."""

    @property
    def own_name(self) -> str:
        return self.name[len(self.namespace) + 1 :] if self.namespace else self.name

    @property
    def properties(self) -> Mapping[str, Any]:
        properties = self.parameters.get("properties")
        return properties if isinstance(properties, Mapping) else {}

    @property
    def required(self) -> set[str]:
        names = self.parameters.get("required")
        return set(map(str, names)) if isinstance(names, list | tuple) else set()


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
    trace: Mapping[str, Any] = field(default_factory=dict)
    """That of the decision which the caller kept on this message, under the key `askfirst`."""
    is_outer: bool = False
    """It is from the conversation of the agent that called this one, which this one's model does not see."""
    ran: Call | None = None
    """For the result of a tool that the provider ran itself, the call behind it."""
    is_gap: bool = False
    """It stands for turns that are not here. Its text is their summary, if there is one."""

    @property
    def is_question(self) -> bool:
        """Whether the assistant asks for something that it needs, which "anything else?" does not."""
        if self.role != "assistant" or self.calls or len(self.text) > _LONGEST_QUESTION:
            return False
        return ASKING.search(self.text) is not None and _SIGNING_OFF.search(self.text) is None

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
    def called(self) -> tuple[str, ...]:
        """The tool of each call, for labels. A name that the model made up is not passed on."""
        tools = [Tool(call.name) if self.tools is None else self.tool(call.name) for call in self.calls]
        return tuple(tool.name if tool else "(unknown)" for tool in tools)

    @property
    def history(self) -> tuple[Message, ...]:
        """What was said before the proposed calls."""
        return self.messages[:-1] if self.calls else self.messages

    @property
    def last_question(self) -> Message | None:
        """The assistant's question that the user's latest words answer, if they answer one."""
        spoken = [message for message in self.history if message.role in ("user", "assistant") and message.text]
        before = list(
            dropwhile(lambda message: message.role == "user", dropwhile(lambda m: m.role != "user", reversed(spoken)))
        )
        return before[0] if before and before[0].is_question else None

    def tool(self, name: str) -> Tool | None:
        return find_tool(self.tools or (), name)

    def proposals(self) -> Iterator["Conversation"]:
        """The conversation as it stood at each batch of calls."""
        for end, message in enumerate(self.messages, start=1):
            if message.calls:
                yield replace(self, messages=self.messages[:end])


def find_tool(tools: Sequence[Tool], name: str) -> Tool | None:
    """A name with no namespace will do where only one tool has it."""
    if exact := next((tool for tool in tools if tool.name == name), None):
        return exact
    alike = [tool for tool in tools if tool.namespace and tool.own_name == name]
    return alike[0] if len(alike) == 1 else None
