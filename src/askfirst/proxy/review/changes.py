"""The two kinds of setting that a review proposes."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding
from askfirst.core.errors import InputError
from askfirst.core.rules import IGNORABLE
from askfirst.core.settings import ParameterRule, Settings, ToolRule, is_glob
from askfirst.formats.settings_edits import with_values

_WRONGLY_WRITTEN = ("malformed", "schema", "left_out")
"""Rules that hold whoever chooses the value."""


@dataclass(frozen=True)
class Change:
    """For one tool, leaves a parameter to the model or, where none is named, switches a rule off."""

    tool: str
    parameter: str = ""
    rule: str = ""

    def __post_init__(self) -> None:
        if not self.tool or is_glob(self.tool) or not (self.parameter or self.rule in IGNORABLE):
            raise InputError("a change needs the name of one tool, and a parameter or a rule")

    def lifts(self, cause: Finding) -> bool:
        is_about = _bare(cause.path) == self.parameter if self.parameter else cause.rule == self.rule
        return is_about and cause.tool in ("", self.tool)


def remedies(cause: Finding, conversation: Conversation, settings: Settings) -> Iterator[Change]:
    """The narrowest for this finding. None undoes a `source` or a `confirm` that the team has set."""
    tools = [cause.tool] if cause.tool else [call.name for call in conversation.calls]
    # A model can call a tool "*", and that must not become a setting for all tools.
    for tool in (each for each in tools if each and each.isprintable() and not is_glob(each)):
        source = settings.tool(tool).parameter(cause.path).source if cause.path else None
        if source not in (None, "free") or cause.rule not in IGNORABLE or cause.rule == "malformed":
            continue
        is_untraced = cause.state == "unfilled" and cause.value is not None and cause.rule not in _WRONGLY_WRITTEN
        if is_untraced and cause.path and cause.path.isprintable() and not source:
            yield Change(tool, parameter=_bare(cause.path))
        else:
            yield Change(tool, rule=cause.rule)


def applied(settings: Settings, changes: Iterable[Change]) -> Settings:
    tools = dict(settings.tools)
    for change in changes:
        own = tools.get(change.tool, ToolRule())
        if change.parameter:
            freed = replace(own.parameters.get(change.parameter, ParameterRule()), source="free")
            tools[change.tool] = replace(own, parameters={**own.parameters, change.parameter: freed})
        else:
            tools[change.tool] = replace(own, ignore=tuple(dict.fromkeys((*own.ignore, change.rule))))
    return replace(settings, tools=tools)


def written_into(text: str, changes: Sequence[Change]) -> str:
    """As `applied`, for the text of a settings file."""
    for change in sorted(changes, key=lambda each: (each.tool, each.parameter, each.rule)):
        keys, own = ("tools", change.tool), tomllib.loads(text).get("tools", {}).get(change.tool, {})
        edit: tuple[tuple[str, ...], Any]
        if change.parameter:
            edit = (*keys, "parameters", change.parameter, "source"), "free"
        else:
            edit = (*keys, "ignore"), list(dict.fromkeys((*own.get("ignore", ()), change.rule)))
        text = with_values(text, [edit])
    return text


def _bare(path: str) -> str:
    return re.sub(r"\[\d+\]", "", path)
