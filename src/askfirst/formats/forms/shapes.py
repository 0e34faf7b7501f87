"""What the forms share: the native shapes that they are turned into, and ways to look into loose JSON."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

WITHHELD = (None, "", "<elided>", "__REDACTED__")
"""What instrumentations write in the place of content that they were not asked to record."""


@dataclass(frozen=True)
class Exchange:
    """One request to a model, and its reply."""

    request: Json
    """A native record."""
    reply: list[Any]
    run: str | None = None
    """The trace or session that it belongs to."""
    reply_id: str | None = None
    """By which a later request may refer to it."""


@dataclass(frozen=True)
class ToolRun:
    """What a tracer keeps of a tool at work."""

    name: str
    arguments: Any
    """None where they were not recorded."""
    result: Any
    id: str | None
    end: str = ""
    """Sorts by time."""

    @classmethod
    def of(cls, name: Any, arguments: Any, returned: Any, call_id: Any, end: Any = "") -> "ToolRun":
        """LangChain gives the id within the tool's message."""
        call_id = call_id or first(returned, "tool_call_id", "kwargs/tool_call_id", "data/tool_call_id")
        return cls(str(name), arguments, returned, str(call_id) if call_id else None, str(end))


@dataclass(frozen=True)
class Prompt:
    """What a whole agent was asked, where that is kept as plain text."""

    text: str

    @classmethod
    def of(cls, given: Any) -> "Prompt | None":
        words = first(given, "input", "prompt", "question", "query", "task") or parsed(given)
        return cls(words) if isinstance(words, str) and words not in WITHHELD else None


Traced = Exchange | ToolRun | Prompt | None
"""What one span, observation or run adds to its trace."""


def text(words: Any) -> Json:
    return {"type": "text", "text": words}


def call(name: Any, arguments: Any, call_id: Any) -> Json:
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(content: Any, call_id: Any) -> Json:
    return {"type": "tool_result", "tool_use_id": call_id, "content": content}


def attachment() -> Json:
    return {"type": "file", "file": {}}


def record(messages: Any, tools: Any = None, system: Any = None) -> Json:
    return {"messages": messages} | ({} if tools is None else {"tools": tools}) | ({"system": system} if system else {})


def parsed(value: Any) -> Any:
    """Exports hold JSON inside strings, at times twice over. Other text stays as it is."""
    with suppress(ValueError, RecursionError):
        while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
            value = json.loads(value)
    return value


def first(item: Any, *paths: str) -> Any:
    """The first of these that is set. A slash goes down a level, into JSON within a string too."""
    for path in paths:
        found = item
        for key in path.split("/"):
            found = parsed(found)
            found = found.get(key) if isinstance(found, Mapping) else None
        if found is not None:
            return found
    return None


def listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def described(value: Any) -> str:
    """Names a shape for an error, and none of the text in it."""
    if not isinstance(value, Mapping):
        return {str: "a string", list: "a list", type(None): "null"}.get(type(value), f"a {type(value).__name__}")
    if isinstance(kind := value.get("type"), str):
        return f"an object of type {kind!r:.40}"
    keys = ", ".join(f"{key!r:.30}" for key in list(value)[:6])
    return f"an object with {keys}{', ...' * (len(value) > 6)}" if value else "an empty object"
