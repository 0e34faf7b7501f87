"""What a user may configure, in code or in `askfirst.toml`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path
from typing import Any, Literal, get_args
from zoneinfo import ZoneInfo

from askfirst.core.decision import Finding
from askfirst.core.errors import InputError
from askfirst.core.rules import require_ignorable
from askfirst.core.templates import require_phrases

Strictness = Literal["lenient", "balanced", "strict"]
OnError = Literal["by-effect", "proceed", "decline"]
AgentPart = Literal["perceiver", "forecaster", "tracker", "conflict"]
ValueSource = Literal["user", "context", "system", "free"]
Stakes = Literal["read", "write", "final"]

_WILDCARD = re.compile(r"[*?]|\[.+?\]")


@dataclass(frozen=True, kw_only=True)
class ParameterRule:
    source: ValueSource | None = None
    """`user`: only the user may supply it. `context`: any message may, or else the user is asked.
    `system`: the model must look it up. `free`: the model chooses it."""
    label: str | None = None
    """What questions call it."""

    def __post_init__(self) -> None:
        _require_one_of("source", self.source, (*get_args(ValueSource), None))


@dataclass(frozen=True, kw_only=True)
class ToolRule:
    skip: bool = False
    strictness: Strictness | None = None
    parameters: Mapping[str, ParameterRule] = field(default_factory=dict)
    """By path, without array indices: `patient.name`, `items.sku`."""
    effect: Stakes | None = None
    """What the tool does, where its annotations and its words mislead. `final` cannot be taken back."""
    confirm: bool | None = None
    """Whether each call needs the user's yes to it, with its values. False overrides a glob's true."""
    ignore: tuple[str, ...] = ()
    """The rules that are switched off for this tool."""

    def __post_init__(self) -> None:
        _require_one_of("strictness", self.strictness, (*get_args(Strictness), None))
        _require_one_of("effect", self.effect, (*get_args(Stakes), None))
        _require_one_of("confirm", self.confirm, (True, False, None))
        _require_rules("parameters", self.parameters, ParameterRule)
        if not isinstance(self.ignore, tuple | list) or not all(isinstance(rule, str) for rule in self.ignore):
            raise InputError(f"ignore must be a list of rule names, not {self.ignore!r}")
        for rule in self.ignore:
            require_ignorable(rule)
        object.__setattr__(self, "ignore", tuple(self.ignore))

    def parameter(self, path: str) -> ParameterRule:
        """The rule for a path. A source set on an object covers all that is inside it."""
        parts = re.sub(r"\[\d+\]", "", path).split(".")
        rules = [self.parameters.get(".".join(parts[:end])) for end in range(len(parts), 0, -1)]
        source = next((rule.source for rule in rules if rule and rule.source), None)
        return ParameterRule(source=source, label=rules[0].label if rules[0] else None)


@dataclass(frozen=True, kw_only=True)
class Settings:
    strictness: Strictness = "balanced"
    max_questions: int = 3
    """How often the user may be asked for one value before the call is declined."""
    now: datetime | date | None = None
    """The clock for relative dates, where the system prompt gives none."""
    timezone: str | None = None
    encoder: bool | str | Path = True
    """True for the default from the model hub, False for none, or a folder."""
    on_error: OnError = "by-effect"
    """What becomes of calls when the check itself fails. `by-effect` declines those that cannot be taken back."""
    tools: Mapping[str, ToolRule] = field(default_factory=dict)
    """By a tool's name, with or without its namespace, or by a glob such as `orders.*`."""
    model: str | None = None
    """For the second look, in place of the agent's own, and for the policies that use one: a name at `base_url`,
    `hf:NAME_OR_FOLDER` to run it in this process, or `recorded:FOLDER`."""
    base_url: str | None = None
    model_timeout: float = 120
    cache: str | Path | None = None
    """A folder in which to keep the model's replies."""
    without: tuple[AgentPart, ...] = ()
    """The parts of `clarify-agent` to remove, for ablation."""
    threshold: float | None = None
    """The risk at which a call is stopped, in place of `strictness`. A tool's own strictness still holds."""
    calibrated_for: str | None = None
    """The policy, and the state of it, for which `askfirst calibrate` chose the threshold."""
    second_look: bool = True
    """Whether doubts are put to a model, where one is at hand."""
    wording: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By language, the phrases to use in place of the shipped ones."""
    shadow: bool = False
    """Whether the proxy and the integrations only record their decisions, and let every call go ahead."""
    log: str | Path | None = None
    """A file to which each decision is appended, with its conversation."""

    def __post_init__(self) -> None:
        for part in self.without:
            _require_one_of("without", part, get_args(AgentPart))
        if self.base_url is not None and not self.base_url.startswith(("http://", "https://")):
            raise InputError("base_url must be a URL such as http://127.0.0.1:8901/v1")
        if not self.model_timeout > 0:
            raise InputError(f"model_timeout must be more than 0 seconds, not {self.model_timeout!r}")
        if self.threshold is not None and not (isinstance(self.threshold, int | float) and 0 < self.threshold <= 1):
            raise InputError(f"threshold must be more than 0 and at most 1, not {self.threshold!r}")
        if not isinstance(self.calibrated_for, str | None):
            raise InputError(f"calibrated_for must be as askfirst calibrate wrote it, not {self.calibrated_for!r}")
        _require_one_of("strictness", self.strictness, get_args(Strictness))
        _require_one_of("on_error", self.on_error, get_args(OnError))
        _require_rules("tools", self.tools, ToolRule)
        _require_one_of("second_look", self.second_look, (True, False))
        _require_one_of("shadow", self.shadow, (True, False))
        if not isinstance(self.log, str | Path | None) or self.log == "":
            raise InputError(f"log must be the name of a file, not {self.log!r}")
        require_phrases(self.wording)
        if not isinstance(self.max_questions, int) or self.max_questions < 0:
            raise InputError(f"max_questions must be a whole number, 0 or more, not {self.max_questions!r}")
        if not isinstance(self.encoder, bool | str | Path) or self.encoder == "":
            raise InputError(f"encoder must be true, false or a folder, not {self.encoder!r}")
        if not isinstance(self.now, date | None):
            raise InputError(f"now must be a date or a datetime, not {self.now!r}")
        if self.timezone is not None:
            try:
                ZoneInfo(self.timezone)
            except (KeyError, TypeError, ValueError, OSError):
                raise InputError(f"timezone must be a name like 'Europe/Oslo', not {self.timezone!r}") from None

    def tool(self, name: str) -> ToolRule:
        """All that is set for this tool. Each setting comes from the closest name or glob that has it."""
        keys = [key for key in self.tools if names_tool(key, name)]
        keys.sort(key=lambda key: (key != name, is_glob(key), -len(_WILDCARD.sub("", key))))
        return reduce(_filled_in, (self.tools[key] for key in keys)) if keys else _NO_RULE

    def ignores(self, finding: Finding) -> bool:
        return finding.rule in self.tool(finding.tool).ignore


def is_glob(key: str) -> bool:
    return _WILDCARD.search(key) is not None


def names_tool(key: str, name: str) -> bool:
    """Whether a name or a glob of the settings stands for this tool. `lookup` stands for `orders.lookup` too."""
    spellings = (name, name.partition(".")[2] or name)
    return key in spellings or (is_glob(key) and any(fnmatchcase(each, key) for each in spellings))


def _filled_in(close: ToolRule, wide: ToolRule) -> ToolRule:
    """`skip` is not handed down: whoever sets something for a tool means it to be checked."""
    parameters = {**wide.parameters, **close.parameters}
    for path in close.parameters.keys() & wide.parameters.keys():
        own, other = close.parameters[path], wide.parameters[path]
        parameters[path] = ParameterRule(source=own.source or other.source, label=own.label or other.label)
    return ToolRule(
        skip=close.skip,
        strictness=close.strictness or wide.strictness,
        parameters=parameters,
        effect=close.effect or wide.effect,
        confirm=wide.confirm if close.confirm is None else close.confirm,
        ignore=tuple(dict.fromkeys((*close.ignore, *wide.ignore))),
    )


def _require_rules(name: str, rules: Any, kind: type) -> None:
    if not isinstance(rules, Mapping) or not all(isinstance(rule, kind) for rule in rules.values()):
        raise InputError(f"{name} must map each name to a {kind.__name__}")


def _require_one_of(name: str, value: Any, allowed: tuple[Any, ...]) -> None:
    if value not in allowed:
        options = ", ".join(repr(option) for option in allowed if option is not None)
        raise InputError(f"{name} must be one of {options}, not {value!r}")


_NO_RULE = ToolRule()
