"""Gives tools to a chat template that knows none. The result is saved with the tokenizer, so it travels."""

import logging
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from askfirst.core.errors import InputError
from askfirst.llm.model import Json
from askfirst.llm.rendering import TemplateRefusalError, render

_DESCRIBE = "{{%- set _describe_parameters = {} -%}}\n"
_MARK = "quokka"
_HELLO = {"role": "user", "content": "Hello"}


def teach_tools(tokenizer: Any, *, compact: bool, replace: bool = False) -> None:
    if not _shows(tokenizer, [{"role": "user", "content": _MARK}]):
        raise InputError("the model's chat template does not render messages of plain text")
    setting = _DESCRIBE.format("false" if compact else "true")
    is_taught = str(tokenizer.chat_template).startswith(tuple(map(_DESCRIBE.format, ("true", "false"))))
    if (replace and not is_taught) or not _renders_tools(tokenizer):
        # Some templates refuse a system message, and some drop it.
        role = "system" if _shows(tokenizer, [{"role": "system", "content": _MARK}, _HELLO]) else "user"
        prelude = files(__package__).joinpath("tools_prelude.jinja").read_text("utf-8").rstrip()
        # The empty expression keeps the prelude from trimming white space that opens the model's own template.
        parts = (setting, f"{{%- set _system_role = '{role}' -%}}\n", prelude, "{{ '' }}")
        tokenizer.chat_template = "".join(parts) + tokenizer.get_chat_template()
    elif compact and not str(tokenizer.chat_template).startswith(setting):
        logging.getLogger(__name__).warning("--compact-tools has no effect: this model's template already lists tools")


def _renders_tools(tokenizer: Any) -> bool:
    """Some templates list tools but drop calls, and would teach a model to say nothing in their place."""
    schema = {"type": "object", "properties": {"word": {"type": "string", "description": "Any."}}, "required": ["word"]}
    tool = {"type": "function", "function": {"name": "say", "description": _MARK, "parameters": schema}}
    call = {"id": "call00001", "function": {"name": "say", "arguments": {"word": _MARK}}}
    called: list[Json] = [_HELLO, {"role": "assistant", "tool_calls": [call]}]
    return _shows(tokenizer, [_HELLO], [tool]) and _shows(tokenizer, called)


def _shows(tokenizer: Any, messages: Sequence[Json], tools: Sequence[Json] = ()) -> bool:
    try:
        return _MARK in render(tokenizer, messages, tools, open_reply=False)
    except TemplateRefusalError:
        return False
