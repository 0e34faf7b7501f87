"""Fills the prompts, which are files. A conversation goes in as JSON, so that its words stay data."""

import json
from collections.abc import Iterable
from importlib.resources import files
from string import Template
from typing import Any

from askfirst.core import caches
from askfirst.core.conversation import Conversation, Message, Tool

_LONGEST_TEXT = 4000
_RECENT_MESSAGES = 40


def fill(name: str, /, **fields: object) -> str:
    return Template(source(f"{name}.md")).substitute(fields).strip()


@caches.table([each.name for each in files(__package__).joinpath("prompts").iterdir()])
def source(file_name: str) -> str:
    return files(__package__).joinpath("prompts", file_name).read_text("utf-8")


def as_data(value: Any) -> str:
    """Escapes `<` too, so that a user cannot write a tag or one of a model's special tokens."""
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")


def show_conversation(conversation: Conversation, is_whole: bool = False) -> str:
    """Unless it is to be whole, the middle of a long one and the ends of long messages are left out."""
    messages = [message for message in conversation.messages if not message.is_feedback]
    kept = messages if is_whole else [*messages[:-_RECENT_MESSAGES][:2], *messages[-_RECENT_MESSAGES:]]
    lines = [line for message in kept for line in _lines(message, message is messages[-1], is_whole)]
    tools = f"The assistant's tools:\n{show_tools(conversation.tools)}\n\n" if conversation.tools else ""
    return f"{tools}The conversation:\n" + "\n".join(lines)


def show_tools(tools: Iterable[Tool]) -> str:
    return "\n".join(
        as_data({"name": tool.name, "description": tool.description, "parameters": tool.parameters}) for tool in tools
    )


def _lines(message: Message, is_last: bool, is_whole: bool) -> Iterable[str]:
    if text := message.text:
        kept = text if is_whole or len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
        yield f"{message.role}: {as_data(kept)}"
    for call in message.calls:
        yield f"assistant {'wants to call' if is_last else 'called'}: {as_data({call.name: dict(call.arguments)})}"
