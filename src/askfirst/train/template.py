"""Gives tools to a chat template that knows none. The result is saved with the tokenizer, so it travels."""

import logging
from importlib.resources import files
from typing import Any

from askfirst.llm.rendering import TemplateRefusalError, knows_tools, render

_DESCRIBE = "{{%- set _describe_parameters = {} -%}}\n"


def teach_tools(tokenizer: Any, *, compact: bool) -> None:
    setting = _DESCRIBE.format("false" if compact else "true")
    if not knows_tools(tokenizer):
        role = f"{{%- set _system_role = '{_system_role(tokenizer)}' -%}}\n"
        prelude = files(__package__).joinpath("tools_prelude.jinja").read_text("utf-8").rstrip()
        # The empty expression keeps the prelude from trimming white space that opens the model's own template.
        tokenizer.chat_template = setting + role + prelude + "{{ '' }}" + tokenizer.get_chat_template()
    elif compact and not str(tokenizer.chat_template).startswith(setting):
        logging.getLogger(__name__).warning("--compact-tools has no effect: this model's template already lists tools")


def _system_role(tokenizer: Any) -> str:
    """Some templates refuse a system message, and some drop it."""
    probe = [{"role": "system", "content": "Tools:"}, {"role": "user", "content": "Hello"}]
    try:
        return "system" if "Tools:" in render(tokenizer, probe, (), open_reply=True) else "user"
    except TemplateRefusalError:
        return "user"
