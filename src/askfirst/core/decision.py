"""What a check returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Self

from askfirst.core.conversation import Role
from askfirst.core.errors import InputError

Action = Literal["proceed", "retry", "ask", "decline"]
SlotState = Literal["unfilled", "filled", "conflict"]

BY_RANK: tuple[Action, ...] = ("proceed", "retry", "ask", "decline")
FORMAT_VERSION = 1
SECOND_LOOK, UNCONFIRMED = "second_look", "unconfirmed"
"""The rules of findings that stop a call whatever the threshold."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Characters `start` to `end` of the text of one message."""

    message: int | None
    """Index in the messages given; None for a system prompt that was given apart."""
    role: Role
    start: int
    end: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The verdict on one argument or, where `path` is empty, on a call as a whole."""

    call: int | None = None
    """Index among the proposed calls."""
    tool: str = ""
    path: str = ""
    label: str = ""
    """The argument's name in plain words."""
    value: str | None = None
    """The proposed value as JSON text; None where it was left out."""
    state: SlotState = "filled"
    action: Action = "proceed"
    rule: str
    risk: float = 0.0
    detail: str = ""
    evidence: tuple[Evidence, ...] = ()
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What a decision cost in calls to a language model."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in asdict(self).items()})


@dataclass(frozen=True, kw_only=True)
class Decision:
    """One verdict on all the proposed calls."""

    action: Action
    missing: tuple[str, ...] = ()
    """For `ask`: the paths of the arguments asked for."""
    question: str | None = None
    """For `ask`: what to say to the user."""
    feedback: str | None = None
    """For `retry`: what to give the model as the result of each call."""
    refusal: str | None = None
    """For `decline`: what to say to the user."""
    risk: float = 0.0
    checked: bool = True
    reason: str | None = None
    """Why the check could not be made, where `checked` is false."""
    notes: tuple[str, ...] = ()
    """What limited a check that was made, such as the reader being off."""
    findings: tuple[Finding, ...] = ()
    trace: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """What each step of the policy made of the conversation, as JSON data."""
    usage: Usage = Usage()

    def to_dict(self) -> dict[str, Any]:
        """The decision as plain JSON data."""
        return {**_with_lists(asdict(self)), "version": FORMAT_VERSION}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Reads what `to_dict` or `askfirst check --json` wrote."""
        if not isinstance(data, Mapping):
            raise InputError(f"not a decision: expected an object, not {type(data).__name__}")
        if data.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"decision format {data['version']!r} needs a newer askfirst")
        if data.get("action") not in BY_RANK:
            raise InputError(f"not a decision: action must be one of {', '.join(BY_RANK)}")
        try:
            findings = tuple(_finding(finding) for finding in data.get("findings", ()))
            usage = Usage(**_fields_of(Usage, data.get("usage", {})))
            return cls(**{**_fields_of(cls, data), "findings": findings, "usage": usage})
        except (TypeError, AttributeError) as error:
            raise InputError(f"not a decision: {error}") from None


def _finding(data: Mapping[str, Any]) -> Finding:
    evidence = tuple(Evidence(**_fields_of(Evidence, item)) for item in data.get("evidence", ()))
    return Finding(**{**_fields_of(Finding, data), "evidence": evidence})


def _fields_of(cls: Any, data: Mapping[str, Any]) -> dict[str, Any]:
    known = {each.name: data[each.name] for each in fields(cls) if each.name in data}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in known.items()}


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, tuple) else value
