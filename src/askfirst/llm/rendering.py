"""Turns messages into the text that a local model reads. Training and inference both go through `render`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from askfirst.llm.model import Json, Prompt
from askfirst.llm.parsing import read_object
from askfirst.llm.wording import fill, source

_PLAIN_KEYS = {"type", "title", "description", "format"}
_PLAIN_TYPES = ("string", "number", "integer", "boolean")


class TemplateRefusalError(Exception):
    """The chat template would not render the messages."""


def knows_tools(tokenizer: Any) -> bool:
    return "tools" in str(tokenizer.chat_template)


def render(
    tokenizer: Any, messages: Iterable[Mapping[str, Any]], tools: Sequence[Mapping[str, Any]], *, open_reply: bool
) -> str:
    turns = [_for_template(message) for message in messages]
    try:
        return str(
            tokenizer.apply_chat_template(
                turns, tools=list(tools) or None, add_generation_prompt=open_reply, tokenize=False
            )
        )
    except Exception as error:  # a template is a program, and fails in ways of its own
        raise TemplateRefusalError(str(error)) from None


def render_prompt(tokenizer: Any, prompt: Prompt) -> str:
    if prompt.tools and not knows_tools(tokenizer):
        return render(tokenizer, _with_tools_as_text(prompt), (), open_reply=True)
    return render(tokenizer, prompt.messages, prompt.tools, open_reply=True)


def _parsed_calls(message: Mapping[str, Any]) -> list[Json]:
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    return [{"name": f["name"], "arguments": _as_object(f["arguments"])} for f in functions]


def _as_object(arguments: str | Json) -> Json:
    return (read_object(arguments) or {}) if isinstance(arguments, str) else arguments


def _for_template(message: Mapping[str, Any]) -> Json:
    """Chat templates take arguments as objects, and content as text."""
    pairs = zip(message.get("tool_calls") or (), _parsed_calls(message), strict=True)
    calls = [{**call, "type": "function", "function": function} for call, function in pairs]
    rest = {key: value for key, value in message.items() if key != "tool_calls"}
    return {**rest, "content": message.get("content") or "", **({"tool_calls": calls} if calls else {})}


def _compact(function: Mapping[str, Any]) -> Json:
    """Shown a whole schema, a small model sends the schema back as its arguments."""
    schema = function.get("parameters") or {}
    properties = schema.get("properties", {})
    if not all(
        isinstance(each, dict) and each.keys() <= _PLAIN_KEYS and each.get("type") in _PLAIN_TYPES
        for each in properties.values()
    ):
        return dict(function)
    types = {
        name: each["type"] + " (optional)" * (name not in schema.get("required", ()))
        for name, each in properties.items()
    }
    return {"name": function["name"], "description": function.get("description", ""), "parameters": types}


def _with_tools_as_text(prompt: Prompt) -> list[Json]:
    """For a model whose template knows nothing of tools. A worked example teaches it the form better than a rule."""
    example = json.loads(source("tool_example.json"))
    listed = "\n".join(map(json.dumps, (example["tool"], *(_compact(tool["function"]) for tool in prompt.tools))))
    system = [message["content"] for message in prompt.messages if message["role"] == "system"]
    turns = [{"role": "system", "content": "\n".join([*system, fill("tool_use", tools=listed)])}]
    for message in (*example["messages"], *prompt.messages):
        if message["role"] == "tool":
            turns.append({"role": "user", "content": fill("tool_result", result=message["content"])})
        elif calls := _parsed_calls(message):
            turns.append(
                {
                    "role": "assistant",
                    "content": "".join(f"<tool_call>{json.dumps(call)}</tool_call>" for call in calls),
                }
            )
        elif message["role"] != "system":
            turns.append(dict(message))
    return turns
