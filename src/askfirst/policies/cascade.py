"""The grounded policy first, and a model only for the findings of which it is unsure."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding
from askfirst.core.settings import Settings, Strictness
from askfirst.llm import load_model
from askfirst.llm.forms import AsWord, Text
from askfirst.llm.model import ModelError
from askfirst.llm.wording import as_data, fill
from askfirst.policies.base import Assessment, Policy
from askfirst.policies.grounded import GroundedPolicy
from askfirst.policies.prompted import Choice
from askfirst.policies.reasoning import Sitting, as_question

UNSURE = (0.4, 0.9)
_MOST_OPINIONS = 4


def _yes_or_no(value: Any) -> Any:
    return ("yes" if value else "no") if isinstance(value, bool) else value


class Opinion(BaseModel):
    reason: Text
    verdict: Annotated[Literal["yes", "no"], AsWord, BeforeValidator(_yes_or_no)]


class Cascade(Policy):
    uses_model = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        load_model(settings)
        self.grounded = GroundedPolicy(settings)

    @property
    def thresholds(self) -> Mapping[Strictness, float]:
        return self.grounded.thresholds

    @property
    def state(self) -> object:
        return self.grounded.state

    def read_ahead(self, conversation: Conversation) -> None:
        self.grounded.read_ahead(conversation)

    def assess(self, conversation: Conversation) -> Assessment:
        first = self.grounded.assess(conversation)
        doubts = in_doubt(first)
        if not doubts:
            return first
        sitting, settled, opinions, question, failure = (
            Sitting(self.settings, conversation),
            {},
            [],
            first.question,
            None,
        )
        try:
            for doubt in doubts:
                if doubt.call is None:
                    choice = sitting.about(fill("do_not_guess"), Choice, max_tokens=120)
                    is_fine, reason, question = (
                        choice.move == "answer",
                        "",
                        as_question(choice.question, conversation) or question,
                    )
                else:
                    opinion = sitting.about(fill("second_opinion", doubt=_put(doubt)), Opinion, max_tokens=150)
                    is_fine, reason = opinion.verdict == "yes", opinion.reason
                settled[doubt] = _approved(doubt) if is_fine else replace(doubt, risk=1.0)
                opinions.append(
                    {"tool": doubt.tool, "path": doubt.path, "risk": doubt.risk, "is_fine": is_fine, "reason": reason}
                )
        except ModelError as error:
            failure = str(error)
        findings = tuple(settled.get(finding, finding) for finding in first.findings)
        return replace(
            first,
            findings=findings,
            question=question,
            failure=failure,
            trace={**first.trace, "opinions": opinions},
            usage=sitting.usage,
        )


def in_doubt(assessment: Assessment) -> list[Finding]:
    """None where some finding is sure to stop the call anyway."""
    stops = sorted((finding for finding in assessment.findings if finding.action != "proceed"), key=lambda f: -f.risk)
    if stops and stops[0].risk >= UNSURE[1]:
        return []
    return [finding for finding in stops if finding.risk >= UNSURE[0]][:_MOST_OPINIONS]


def _put(doubt: Finding) -> str:
    if not doubt.path:
        return fill("second_opinion_tool", tool=as_data(doubt.tool))
    return fill(
        "second_opinion_value",
        value=str(doubt.value).replace("<", "\\u003c"),
        label=as_data(doubt.label),
        tool=as_data(doubt.tool),
    )


def _approved(doubt: Finding) -> Finding:
    return replace(
        doubt,
        action="proceed",
        state="filled",
        rule="model_approved",
        risk=0.0,
        detail="a model found it sound",
        evidence=(),
        choices=(),
    )
