"""Tells whoever watches of each decision: the log, the application's callback, and its traces."""

import inspect
import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.core.settings import Settings

logger = logging.getLogger("askfirst")

OnDecision = Callable[[Decision, Mapping[str, Any]], object]
"""Gets the decision, and the `messages`, `tools` and `system` that it is about."""


class Watch:
    def __init__(self, settings: Settings, on_decision: OnDecision | None) -> None:
        if inspect.iscoroutinefunction(on_decision) or not (on_decision is None or callable(on_decision)):
            raise InputError("on_decision must be a plain function that takes a decision and its conversation")
        self.on_decision, self._shadow, self.journal = on_decision, settings.shadow, None
        if settings.log:
            from askfirst.journal import Journal

            self.journal = Journal(settings.log)

    def tell(self, record: Mapping[str, Any], decision: Decision, **context: Any) -> bool:
        """False where the log could not be written. Blocks, and never raises, since the agent must go on."""
        if self.on_decision:
            try:
                self.on_decision(decision, record)
            except Exception:
                logger.exception("on_decision failed")
        if self.journal:
            try:
                self.journal.write(record, decision, **context, shadow=self._shadow)
            except Exception as error:  # its own text may quote the conversation
                cause = error.strerror if isinstance(error, OSError) else type(error).__name__
                logger.error("%s: cannot write the log: %s", self.journal.path, cause)
                return False
        return True


def outcome(decision: Decision) -> str:
    return decision.action if decision.checked or decision.action != "proceed" else "not-checked"


def trace_check(decision: Decision, called: Sequence[str], started_ns: int, shadow: bool) -> None:
    """A span in the application's own traces, if it has loaded OpenTelemetry. It holds none of the conversation."""
    if "opentelemetry.trace" not in sys.modules:
        return
    from opentelemetry.trace import get_tracer

    attributes: dict[str, Any] = {
        "askfirst.action": outcome(decision),
        "askfirst.risk": decision.risk,
        "askfirst.shadow": shadow,
        "askfirst.tools": list(called),
        "askfirst.rules": list(dict.fromkeys(each.rule for each in decision.findings if each.action != "proceed")),
    }
    if look := decision.trace.get("second_look"):
        attributes["askfirst.second_look"] = look
    get_tracer("askfirst").start_span("askfirst check", attributes=attributes, start_time=started_ns).end()
