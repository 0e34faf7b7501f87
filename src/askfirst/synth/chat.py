"""Writes messages and tools in OpenAI's chat form."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from askfirst.core.conversation import Call, Message, Tool
from askfirst.llm.model import Json


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def assistant(text: str, calls: Sequence[Call] = ()) -> Json:
    message: Json = {"role": "assistant", "content": text or (None if calls else "")}
    if calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {
                    "name": valid_name(call.name),
                    "arguments": json.dumps(call.arguments, ensure_ascii=False),
                },
            }
            for call in calls
        ]
    return message


def result(call_id: str | None, text: str) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def history(messages: Iterable[Message]) -> Iterator[Json]:
    """Results follow their calls in order, where a log gives neither an id."""
    unanswered: list[str | None] = []
    for index, message in enumerate(messages):
        if message.role == "assistant":
            calls = [Call(c.name, c.arguments, c.id or f"call_{index}_{n}") for n, c in enumerate(message.calls)]
            unanswered = [call.id for call in calls]
            yield assistant(message.text, calls)
        elif message.role == "tool":
            yield result(message.call_id or (unanswered.pop(0) if unanswered else f"call_{index}"), message.text)
        else:
            yield {"role": message.role, "content": message.text}


def definition(tool: Tool) -> Json:
    parameters = dict(tool.parameters) or {"type": "object", "properties": {}}
    function = {"name": valid_name(tool.name), "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def name_of(tool: Json) -> str:
    return str(tool["function"]["name"])


def valid_name(name: str) -> str:
    """OpenAI refuses names such as `math.factorial`."""
    return re.sub(r"[^\w-]", "_", name)[:64]
