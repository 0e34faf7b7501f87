"""From a policy's findings to a decision: the thresholds, the question budget and the words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from askfirst.clarifier.budget import times_asked, times_reworded
from askfirst.clarifier.feedback import feedback
from askfirst.clarifier.threshold import threshold_for, uncalibrated
from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import Conversation, Message, Tool
from askfirst.core.decision import BY_RANK, SECOND_LOOK, UNCONFIRMED, Action, Decision, Finding
from askfirst.core.settings import Settings, Strictness
from askfirst.policies import Assessment

_WHILE_ASKING = 0.7
"""Once the user is to be asked anyway, this share of the threshold is enough to add a gap to the question,
or to have the model take a tool that fits better. It is not enough to decline."""


@dataclass(frozen=True)
class Voice:
    """What the agent's model would say to the user."""

    action: Action
    text: str
    times_asked: int | None
    """For the same thing, by its own count."""


def conclude(
    assessment: Assessment,
    thresholds: Mapping[Strictness, float],
    conversation: Conversation,
    settings: Settings,
    shown: str = "",
    voice: Voice | None = None,
) -> Decision:
    """`shown` is the text of this reply that the user already has."""
    if settings.threshold and not conversation.calls:  # it was measured on calls, and says nothing of requests
        settings = uncalibrated(settings)
    findings = _judged(assessment.findings, thresholds, settings)
    action: Action = max((finding.action for finding in findings), key=BY_RANK.index, default="proceed")
    decision = Decision(
        action=action,
        risk=max((finding.risk for finding in findings), default=0.0),
        notes=(*assessment.notes, *filter(None, [assessment.failure])),
        findings=tuple(f for f in findings if f.path or f in assessment.findings),
        trace=assessment.trace,
        usage=assessment.usage,
    )
    if action == "proceed" and assessment.failure:
        failed = unchecked(assessment.failure, settings, conversation)
        return replace(failed, findings=decision.findings, trace=decision.trace, usage=decision.usage)
    if action == "proceed":
        return replace(decision, checked=assessment.unchecked is None, reason=assessment.unchecked)
    causes = [finding for finding in findings if finding.action == action]
    if action == "retry":
        return replace(decision, feedback=feedback(causes))
    wording = Wording(settings, conversation)
    # A yes counts only for values that were stated, so that question is never left to a model.
    voice = voice if voice and voice.action == action and causes[0].rule != UNCONFIRMED else None
    if action == "decline":
        return replace(decision, refusal=voice.text if voice else wording.after(shown, wording.refusal(causes)))
    asked = times_asked(conversation, causes, wording)
    if voice:
        asked = max(asked, times_reworded(conversation, findings, voice.text, voice.times_asked, wording))
    if asked >= settings.max_questions and causes[0].rule != UNCONFIRMED:
        spent = Finding(
            rule="budget_spent", action="decline", state="unfilled", risk=decision.risk, detail="no questions are left"
        )
        refusal = wording.after(shown, wording.giving_up(causes))
        return replace(decision, action="decline", refusal=refusal, findings=(*decision.findings, spent))
    missing = tuple(dict.fromkeys(finding.path for finding in causes if finding.path))
    question = voice.text if voice else assessment.question or wording.question(causes)
    return replace(decision, missing=missing, question=question)


def _judged(
    findings: tuple[Finding, ...], thresholds: Mapping[Strictness, float], settings: Settings
) -> tuple[Finding, ...]:
    """Each finding keeps its action only where its risk stops the call."""

    def stops(finding: Finding, share: float = 1.0) -> bool:
        is_over = finding.risk >= threshold_for(finding.tool, thresholds, settings) * share
        return finding.action != "proceed" and (is_over or finding.rule in (SECOND_LOOK, UNCONFIRMED))

    # Only a call that is otherwise right is put to the user to confirm.
    if any(stops(finding) and finding.rule != UNCONFIRMED for finding in findings):
        findings = tuple(finding for finding in findings if finding.rule != UNCONFIRMED)
    is_asking = any(f.action == "ask" and f.rule != UNCONFIRMED and stops(f) for f in findings)
    findings = tuple(
        f if stops(f, _WHILE_ASKING if is_asking and _joins_a_question(f) else 1.0) else let_pass(f) for f in findings
    )
    # The user is not asked for the values of a call that the model is told to replace.
    replaced = {f.call for f in findings if f.rule == "wrong_tool" and f.action == "retry"}
    return tuple(f for f in findings if f.call not in replaced or not f.path)


def _joins_a_question(finding: Finding) -> bool:
    return (finding.action == "ask" and bool(finding.path)) or (
        finding.action == "retry" and finding.rule == "wrong_tool"
    )


def let_pass(finding: Finding, why: str = "the risk is under the threshold") -> Finding:
    if finding.action == "proceed":
        return finding
    detail = "; ".join(filter(None, (finding.detail, why)))
    return replace(finding, action="proceed", state="filled", detail=detail, choices=())


def unchecked(reason: str, settings: Settings, conversation: Conversation | None = None) -> Decision:
    """A call that needs the user's yes never goes ahead unchecked. Nor, by default, does one that may do harm."""
    must_confirm = conversation and any(settings.tool(call.name).confirm for call in conversation.calls)
    is_risky = settings.on_error == "by-effect" and _may_be_final(conversation, settings)
    if not (must_confirm or is_risky or settings.on_error == "decline"):
        return Decision(action="proceed", checked=False, reason=reason)
    try:
        wording = Wording(settings, conversation)
    except Exception:  # to tell the language is the checker's work too
        wording = Wording(settings)
    return Decision(action="decline", refusal=wording.say("could_not_check"), checked=False, reason=reason)


def unread(reason: str, settings: Settings) -> Decision:
    """For a reply that is not JSON. No client can take a call from it, so by default it passes."""
    return unchecked(reason, settings, Conversation((Message("assistant"),)))


def _may_be_final(conversation: Conversation | None, settings: Settings) -> bool:
    """So may calls that cannot be seen, or whose effect cannot be worked out."""
    if conversation is None:
        return True
    try:
        from askfirst.checker.effects import effect_of

        calls = conversation.calls
        return any(effect_of(conversation.tool(c.name) or Tool(c.name), c, settings).is_final for c in calls)
    except Exception:
        return True


def out_of_retries(retry: Decision, apology: str) -> Decision:
    return replace(retry, action="decline", feedback=None, refusal=apology)
