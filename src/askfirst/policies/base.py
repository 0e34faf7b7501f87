"""What a policy is, and what it reports."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding, Usage
from askfirst.core.settings import Settings, Strictness

if TYPE_CHECKING:
    from askfirst.checker.pipeline import Inquiry


@dataclass(frozen=True)
class Assessment:
    findings: tuple[Finding, ...] = ()
    """Each with the action that it calls for, should its risk be too high."""
    notes: tuple[str, ...] = ()
    unchecked: str | None = None
    """Why no real check could be made."""
    failure: str | None = None
    """Why the policy failed, which the `on_error` setting then answers for."""
    question: str | None = None
    """The policy's own wording, should the user be asked."""
    trace: Mapping[str, Any] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    inquiry: "Inquiry | None" = field(default=None, compare=False, repr=False)
    """The checker's work, from which a second look goes on."""


class Policy(ABC):
    uses_model = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def thresholds(self) -> Mapping[Strictness, float]:
        """The risk at which each strictness stops a call, on this policy's scale."""
        return {"lenient": 0.75, "balanced": 0.5, "strict": 0.25}

    @property
    def state(self) -> object:
        """What its risks depend on beside the settings. A calibration holds only while this stays the same."""
        return sorted(self.thresholds.items())

    @abstractmethod
    def assess(self, conversation: Conversation) -> Assessment: ...

    def read_ahead(self, conversation: Conversation) -> None:  # noqa: B027
        """Does what it can of a coming check, where that is free."""


def about_request(rule: str, risk: float, detail: str = "") -> Finding:
    """A finding that the request as a whole may need a question."""
    return Finding(rule=rule, action="ask", state="unfilled", risk=risk, detail=detail)
