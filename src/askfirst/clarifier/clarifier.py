"""Loads a policy, and takes a conversation through it, and through a second look, to a decision."""

import json
import logging
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from askfirst.clarifier.conclusion import Voice, conclude, let_pass, unchecked
from askfirst.clarifier.names import NameWatch
from askfirst.clarifier.threshold import STALE, for_policy, stamp
from askfirst.clarifier.watching import OnDecision, Watch, trace_check
from askfirst.clarifier.wording import Wording
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision, Finding
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_MESSAGES
from askfirst.core.settings import Settings
from askfirst.formats.messages import read_conversation
from askfirst.formats.plain import as_json
from askfirst.llm import load_model
from askfirst.policies import Assessment, Policy, load_policy, require_known

if TYPE_CHECKING:
    from askfirst.clarifier.second_look import SecondLook

logger = logging.getLogger("askfirst")


class Clarifier:
    """Decides whether proposed tool calls may go ahead. One instance can serve many threads."""

    def __init__(
        self, settings: Settings | None = None, *, policy: str = "grounded", on_decision: OnDecision | None = None
    ) -> None:
        self.settings = for_policy(settings or Settings(), policy)
        self._policy_name = require_known(policy)
        self._policy: Policy | None = None
        self._is_stale = False
        self._names = NameWatch(self.settings)
        self._watch = Watch(self.settings, on_decision)
        self._lock = threading.Lock()

    @classmethod
    def from_file(
        cls,
        path: str | PathLike[str] = "askfirst.toml",
        *,
        policy: str = "grounded",
        on_decision: OnDecision | None = None,
    ) -> Self:
        from askfirst.formats.settings import read_settings

        return cls(read_settings(Path(path)), policy=policy, on_decision=on_decision)

    def check(self, messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None) -> Decision:
        """Judges the tool calls in the last message. Raises `InputError` only where the input cannot be read.

        `system` is for Anthropic's form, in which the system prompt stands apart from the messages.
        """
        started = time.time_ns()
        given = {"system": system, "tools": _listed(tools), "messages": _listed(messages)}
        conversation = read_conversation(**given)
        decision = decide(self, conversation)
        if self.settings.log:  # SDKs' objects become the data that they stand for
            given |= json.loads(as_json({"system": system, "messages": list(given["messages"])}))
        report(self, given, decision, conversation.called, started, api="library")
        return decision

    async def acheck(
        self, messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None
    ) -> Decision:
        """As `check`, in a worker thread, so that the event loop goes on."""
        import asyncio

        return await asyncio.to_thread(self.check, messages, tools, system=system)

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process loads its own policy."""
        return {"settings": self.settings, "policy": self._policy_name, "on_decision": self._watch.on_decision}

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


def take_over_name_warnings(clarifier: Clarifier) -> NameWatch:
    """For a caller that knows when all the tools have been seen."""
    clarifier._names = NameWatch(clarifier.settings, warns=False)
    return clarifier._names


def watch_of(clarifier: Clarifier) -> Watch:
    return clarifier._watch


def report(
    clarifier: Clarifier,
    record: Mapping[str, Any],
    decision: Decision,
    called: Sequence[str],
    started_ns: int,
    **context: Any,
) -> None:
    """Of a decision on live traffic. Blocks."""
    trace_check(decision, called, started_ns, clarifier.settings.shadow)
    clarifier._watch.tell(record, decision, **context)


def _listed(items: Any) -> Any:
    """An iterator can be read only once."""
    return list(islice(items, MAX_MESSAGES + 1)) if isinstance(items, Iterator) else items


def read_ahead(clarifier: Clarifier, conversation: Conversation) -> None:
    with suppress(Exception):  # the check itself reports a failure
        load(clarifier).read_ahead(conversation)


def decide(clarifier: Clarifier, conversation: Conversation) -> Decision:
    """`Clarifier.check` for a conversation that is already read."""
    if has_model := bool(clarifier.settings.model and clarifier.settings.second_look):
        load_model(clarifier.settings)  # a model that cannot be had is an error now, and not at the first doubt
    decision, look = first_look(clarifier, conversation, has_model)
    return look.by_named_model() if look else decision


def first_look(
    clarifier: Clarifier, conversation: Conversation, has_model: bool, shown: str = ""
) -> "tuple[Decision, SecondLook | None]":
    """The local decision, and the second look that it calls for. `shown` is what the user has of this reply."""
    settings = clarifier.settings

    def concluded(assessment: Assessment, voice: Voice | None = None) -> Decision:
        decision = conclude(assessment, load(clarifier).thresholds, conversation, settings, shown, voice)
        return replace(decision, notes=(*decision.notes, STALE)) if clarifier._is_stale else decision

    try:
        assessment = _with_confirmations(_assessed(clarifier, conversation), conversation, settings)
        decision = concluded(assessment)
        if not (has_model and settings.second_look and conversation.calls):
            return decision, None
        from askfirst.clarifier.second_look import SecondLook

        return decision, SecondLook.open(decision, assessment, conversation, shown, concluded)
    except InputError:
        raise
    except Exception as error:  # a fault here must not take the agent down with it
        return unchecked(_logged(error), settings, conversation), None


def _assessed(clarifier: Clarifier, conversation: Conversation) -> Assessment:
    clarifier._names.see(conversation)
    assessment = load(clarifier).assess(conversation)
    findings = tuple(_unless_ignored(each, conversation, clarifier.settings) for each in assessment.findings)
    return replace(assessment, findings=findings)


def _unless_ignored(finding: Finding, conversation: Conversation, settings: Settings) -> Finding:
    """Whatever the policy. A finding on the whole batch stands unless every tool in it ignores the rule."""
    tools = [finding.tool] if finding.tool else [call.name for call in conversation.calls]
    if finding.action == "proceed" or not tools or not all(finding.rule in settings.tool(t).ignore for t in tools):
        return finding
    return replace(let_pass(finding, "the settings switch this rule off"), risk=0.0)


def _with_confirmations(assessment: Assessment, conversation: Conversation, settings: Settings) -> Assessment:
    """Whatever the policy."""
    if not any(settings.tool(call.name).confirm for call in conversation.calls):
        return assessment
    from askfirst.checker.confirmation import unconfirmed

    lacking = unconfirmed(conversation, settings, Wording(settings, conversation).stated)
    return replace(assessment, findings=(*assessment.findings, *lacking))


def assess(clarifier: Clarifier, conversation: Conversation) -> Assessment:
    """What `decide` would conclude from, before any threshold."""
    try:
        return replace(_assessed(clarifier, conversation), inquiry=None)
    except InputError:
        raise
    except Exception as error:
        return Assessment(failure=_logged(error))


def _logged(error: Exception) -> str:
    """The error's own text may quote the conversation, so it is logged only when debugging."""
    reason = f"the policy failed with {type(error).__name__}"
    logger.error(reason, exc_info=logger.isEnabledFor(logging.DEBUG))
    return reason


@cache
def _default() -> Clarifier:
    return Clarifier()


def check(messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None) -> Decision:
    """`Clarifier.check` with the default settings."""
    return _default().check(messages, tools, system=system)


async def acheck(messages: Iterable[Any], tools: Iterable[Any] | None = None, *, system: Any = None) -> Decision:
    """`Clarifier.acheck` with the default settings."""
    return await _default().acheck(messages, tools, system=system)
