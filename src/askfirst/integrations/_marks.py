"""The decision on a reply, in whichever place the reply's framework has for such things."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from askfirst.core.decision import Decision
from askfirst.relay.events import Json

DECISION_KEY, SHADOW_KEY = "askfirst/decision", "askfirst/shadow"
_PLACES = ("response_metadata", "metadata", "meta", "model_extra")
"""Those of LangChain, Pydantic AI, MCP and the SDKs."""


def decision_of(reply: Any) -> Decision | None:
    """The decision on a reply from a guarded model, or on a stream that has ended. None if it proposed no call."""
    places = [getattr(reply, name, None) for name in _PLACES]
    # An SDK's stream has only its HTTP response to keep it in, and the Agents SDK's reply only its items.
    places += [getattr(getattr(reply, name, None), "extensions", None) for name in ("response", "_response")]
    output = getattr(reply, "output", None)
    places += [getattr(item, "_askfirst", None) for item in output] if isinstance(output, list) else []
    marks = (place.get(key) for place in places if isinstance(place, Mapping) for key in (DECISION_KEY, SHADOW_KEY))
    return next(map(Decision.from_dict, filter(None, marks)), None)


def mark(decision: Decision | None) -> Json:
    """Applications pass replies on to their users, so evidence keeps its place but not its words."""
    if decision is None:
        return {}
    findings = tuple(
        replace(finding, evidence=tuple(replace(each, text="") for each in finding.evidence))
        for finding in decision.findings
    )
    return {DECISION_KEY: replace(decision, findings=findings, trace={}).to_dict()}
