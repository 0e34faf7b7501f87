"""What a call does: it reads, it writes, or it cannot be taken back."""

import shlex
from dataclasses import replace

from askfirst.checker.effects.model import Effect
from askfirst.checker.effects.patch import of_patch
from askfirst.checker.effects.shell import of_command
from askfirst.checker.effects.sql import is_sql, of_sql
from askfirst.checker.effects.verbs import listed, of_name, of_words
from askfirst.checker.lang.text import words
from askfirst.core.conversation import Call, Tool
from askfirst.core.settings import Settings

__all__ = ["Effect", "effect_of", "only_reports"]

_COMMANDS = frozenset(("command", "commands", "cmd", "script"))
_SHELLS = frozenset("bash shell sh zsh terminal console cmd command commands exec powershell ssh cli".split())
_QUERIES = frozenset(("sql", "query", "statement"))
_SELECTORS = ("tool_name", "toolName", "tool", "action", "operation", "command", "method")
"""A tool that does many things is told which by one of these."""


def effect_of(tool: Tool, call: Call, settings: Settings) -> Effect:
    """The settings decide, then a parsed script, then MCP's annotations, then the tool's words."""
    effect = _of_providers_tool(tool, call) or _of_script(tool, call)
    effect = effect or _annotated(tool, _of_selector(call) or of_words(tool.own_name, tool.description))
    stakes = settings.tool(tool.name).effect
    return replace(effect, stakes=stakes, is_aside=False) if stakes else effect


def only_reports(tool: Tool | None, call: Call, settings: Settings) -> bool:
    """Whether the tool may be no more than a form for the model's answer, as in extraction."""
    rule = settings.tool(call.name)
    if tool is None or tool.kind != "function" or rule.confirm or rule.effect:
        return False
    effect = effect_of(tool, call, settings)
    return effect.is_aside or (not (effect.script or effect.is_final) and effect.verb in {"", *listed("reporting")})


def _of_providers_tool(tool: Tool, call: Call) -> Effect | None:
    if tool.kind == "built_in" and tool.name in listed("agents_own"):
        return Effect("read", is_aside=True)
    return of_patch(call.arguments) if "patch" in tool.name else None


def _of_script(tool: Tool, call: Call) -> Effect | None:
    is_a_search = words(tool.name)[:1] == ["search"] or words(tool.name)[-1:] == ["search"]
    for name, value in call.arguments.items():
        head = "".join(words(name)[-1:])
        is_text = tool.kind == "text"
        if (head in _QUERIES or is_text) and isinstance(value, str) and not is_a_search and is_sql(value):
            return of_sql(value)
        if (head in _COMMANDS or is_text) and isinstance(value, str | list) and _is_a_shell(tool, name):
            joined = "\n".join if head == "commands" else shlex.join
            return of_command(value if isinstance(value, str) else joined(map(str, value)))
    return None


def _is_a_shell(tool: Tool, parameter: str) -> bool:
    has_options = "enum" in str(tool.properties.get(parameter))[:2000]
    return not has_options and not _SHELLS.isdisjoint(words(f"{tool.own_name} {tool.description[:120]}"))


def _of_selector(call: Call) -> Effect | None:
    chosen = (call.arguments.get(name) for name in _SELECTORS)
    return next(filter(None, (of_name(each) for each in chosen if isinstance(each, str) and " " not in each)), None)


def _annotated(tool: Tool, effect: Effect) -> Effect:
    """MCP calls a tool not destructive if it only adds, which a payment or a message still does for good."""
    if tool.is_read_only:
        return replace(effect, stakes="read", deed=None)
    if tool.is_destructive:
        return replace(effect, stakes="final")
    is_denied = (tool.is_destructive is False and effect.deed == "end") or (tool.is_read_only is False and effect.reads)
    return replace(effect, stakes="write", deed=None) if is_denied else effect
