"""Policies weigh a conversation and report findings. The `Clarifier` turns those into a decision."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding
from askfirst.core.errors import InputError
from askfirst.core.settings import Settings, Strictness

NAMES = ("grounded",)


@dataclass(frozen=True)
class Assessment:
    findings: tuple[Finding, ...] = ()
    """Each with the action that it calls for, should its risk be too high."""
    notes: tuple[str, ...] = ()
    unchecked: str | None = None
    """Why no real check could be made."""


class Policy(Protocol):
    @property
    def thresholds(self) -> Mapping[Strictness, float]:
        """The risk at which each strictness stops a call, on this policy's scale."""

    def assess(self, conversation: Conversation) -> Assessment: ...


def require_known(name: str) -> str:
    if name not in NAMES:
        raise InputError(f"policy must be one of {', '.join(NAMES)}, not {name!r}")
    return name


def load_policy(name: str, settings: Settings) -> Policy:
    """Imports the policy only now, since it brings the heavy libraries with it."""
    from askfirst.policies.grounded.policy import GroundedPolicy

    return {"grounded": GroundedPolicy}[name](settings)
