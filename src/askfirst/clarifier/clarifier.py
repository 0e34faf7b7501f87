"""Owns thresholds, the question budget, and what happens when a policy fails."""

import logging
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

from askfirst.clarifier import wording
from askfirst.clarifier.budget import times_asked
from askfirst.clarifier.threshold import STALE, for_policy, stamp, threshold_for, uncalibrated
from askfirst.core.conversation import Conversation
from askfirst.core.decision import BY_RANK, Action, Decision, Finding
from askfirst.core.errors import InputError
from askfirst.core.settings import Settings, Strictness
from askfirst.formats.messages import read_conversation
from askfirst.policies import Assessment, Policy, load_policy, require_known

logger = logging.getLogger("askfirst")

_WHILE_ASKING = 0.7
"""Once the user is to be asked anyway, this share of the threshold is enough to add a gap to the question,
or to have the model take a tool that fits better. It is not enough to decline."""


class Clarifier:
    """Decides whether proposed tool calls may go ahead. One instance can serve many threads."""

    def __init__(self, settings: Settings | None = None, *, policy: str = "grounded") -> None:
        self.settings = for_policy(settings or Settings(), policy)
        self._policy_name = require_known(policy)
        self._policy: Policy | None = None
        self._is_stale = False
        self._lock = threading.Lock()

    @classmethod
    def from_file(cls, path: str | PathLike[str] = "askfirst.toml", *, policy: str = "grounded") -> Self:
        from askfirst.formats.settings import read_settings

        return cls(read_settings(Path(path)), policy=policy)

    def check(self, messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None) -> Decision:
        """Judges the tool calls in the last message. Raises `InputError` only where the input cannot be read.

        `system` is for Anthropic's form, in which the system prompt stands apart from the messages.
        """
        return decide(self, read_conversation(messages, tools, system))

    async def acheck(
        self, messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None
    ) -> Decision:
        """As `check`, in a worker thread, so that the event loop goes on."""
        import asyncio

        return await asyncio.to_thread(self.check, messages, tools, system=system)

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process loads its own policy."""
        return {"settings": self.settings, "policy": self._policy_name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Clarifier.__init__(self, **state)


# The functions below serve the package's own front ends, and are not part of the public interface.


def load(clarifier: Clarifier) -> Policy:
    """Loads the policy now and not at the first check."""
    with clarifier._lock:
        if clarifier._policy is None:
            name, settings = clarifier._policy_name, clarifier.settings
            policy = clarifier._policy = load_policy(name, settings)
            if settings.threshold and settings.calibrated_for:
                clarifier._is_stale = settings.calibrated_for != stamp(name, policy)
        return clarifier._policy


def is_stale(clarifier: Clarifier) -> bool:
    """Whether the checker has changed since its threshold was calibrated."""
    load(clarifier)
    return clarifier._is_stale


def read_ahead(clarifier: Clarifier, conversation: Conversation) -> None:
    with suppress(Exception):  # the check itself reports a failure
        load(clarifier).read_ahead(conversation)


def decide(clarifier: Clarifier, conversation: Conversation) -> Decision:
    """`Clarifier.check` for a conversation that is already read."""
    settings = clarifier.settings
    try:
        policy = load(clarifier)
        decision = conclude(policy.assess(conversation), policy.thresholds, conversation, settings)
    except InputError:
        raise
    except Exception as error:  # a fault here must not take the agent down with it
        return unchecked(_logged(error), settings)
    return replace(decision, notes=(*decision.notes, STALE)) if clarifier._is_stale else decision


def assess(clarifier: Clarifier, conversation: Conversation) -> Assessment:
    """What `decide` would conclude from, before any threshold."""
    try:
        return load(clarifier).assess(conversation)
    except InputError:
        raise
    except Exception as error:
        return Assessment(failure=_logged(error))


def _logged(error: Exception) -> str:
    """The error's own text may quote the conversation, so it is logged only when debugging."""
    reason = f"the policy failed with {type(error).__name__}"
    logger.error(reason, exc_info=logger.isEnabledFor(logging.DEBUG))
    return reason


def conclude(
    assessment: Assessment, thresholds: Mapping[Strictness, float], conversation: Conversation, settings: Settings
) -> Decision:
    if settings.threshold and not conversation.calls:  # it was measured on calls, and says nothing of requests
        settings = uncalibrated(settings)

    def stops(finding: Finding, share: float = 1.0) -> bool:
        return finding.action != "proceed" and finding.risk >= threshold_for(finding.tool, thresholds, settings) * share

    is_asking = any(finding.action == "ask" and stops(finding) for finding in assessment.findings)
    findings = tuple(
        f if stops(f, _WHILE_ASKING if is_asking and _joins_a_question(f) else 1.0) else _let_pass(f)
        for f in assessment.findings
    )
    # The user is not asked for the values of a call that the model is told to replace.
    replaced = {f.call for f in findings if f.rule == "wrong_tool" and f.action == "retry"}
    findings = tuple(f for f in findings if f.call not in replaced or not f.path)
    action: Action = max((finding.action for finding in findings), key=BY_RANK.index, default="proceed")
    decision = Decision(
        action=action,
        risk=max((finding.risk for finding in findings), default=0.0),
        notes=(*assessment.notes, *filter(None, [assessment.failure])),
        findings=tuple(f for f in findings if f.path or f in assessment.findings),
        trace=assessment.trace,
        usage=assessment.usage,
    )
    causes = [finding for finding in findings if finding.action == action]
    if action == "proceed" and assessment.failure:
        failed = unchecked(assessment.failure, settings)
        return replace(failed, findings=decision.findings, trace=decision.trace, usage=decision.usage)
    if action == "proceed":
        return replace(decision, checked=assessment.unchecked is None, reason=assessment.unchecked)
    if action == "retry":
        return replace(decision, feedback=wording.feedback(causes))
    if action == "decline":
        return replace(decision, refusal=wording.refusal(causes))
    if times_asked(conversation, causes) >= settings.max_questions:
        spent = Finding(
            rule="budget_spent", action="decline", state="unfilled", risk=decision.risk, detail="no questions are left"
        )
        return replace(
            decision, action="decline", refusal=wording.giving_up(causes), findings=(*decision.findings, spent)
        )
    missing = tuple(dict.fromkeys(finding.path for finding in causes if finding.path))
    return replace(decision, missing=missing, question=assessment.question or wording.question(causes))


def _joins_a_question(finding: Finding) -> bool:
    return (finding.action == "ask" and bool(finding.path)) or (
        finding.action == "retry" and finding.rule == "wrong_tool"
    )


def _let_pass(finding: Finding) -> Finding:
    if finding.action == "proceed":
        return finding
    detail = "; ".join(filter(None, (finding.detail, "the risk is under the threshold")))
    return replace(finding, action="proceed", state="filled", detail=detail, choices=())


def unchecked(reason: str, settings: Settings) -> Decision:
    refusal = wording.COULD_NOT_CHECK if settings.on_error == "decline" else None
    return Decision(action=settings.on_error, refusal=refusal, checked=False, reason=reason)


def out_of_retries(retry: Decision) -> Decision:
    return replace(retry, action="decline", feedback=None, refusal=wording.COULD_NOT_CORRECT)


@cache
def _default() -> Clarifier:
    return Clarifier()


def check(messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None) -> Decision:
    """`Clarifier.check` with the default settings."""
    return _default().check(messages, tools, system=system)


async def acheck(messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None) -> Decision:
    """`Clarifier.acheck` with the default settings."""
    return await _default().acheck(messages, tools, system=system)
