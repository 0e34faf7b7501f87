"""What every integration does with a decision, whatever its framework."""

import logging

from askfirst.clarifier import Clarifier
from askfirst.clarifier.clarifier import out_of_retries
from askfirst.core.decision import Decision
from askfirst.relay.events import Json
from askfirst.relay.exchange import judge_record, spoken

logger = logging.getLogger("askfirst")


class CallsWithheldError(Exception):
    """The user must be asked or told something, and the reply has to fit a schema. The text is what to say."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        return spoken(self.decision) or ""


def judge(clarifier: Clarifier, record: Json, may_retry: bool) -> Decision:
    """Blocks."""
    decision = judge_record(clarifier, record)
    warn_unchecked(decision.reason)
    return out_of_retries(decision) if decision.action == "retry" and not may_retry else decision


def warn_unchecked(reason: str | None) -> None:
    if reason:
        logger.warning("tool calls are not checked: %s", reason)
