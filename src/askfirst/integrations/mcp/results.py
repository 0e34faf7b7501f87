"""What the model reads as the result of a call that was stopped, repeated or completed by the user."""

import json

from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.core.decision import Decision
from askfirst.integrations._marks import DECISION_KEY
from askfirst.integrations.mcp.peers import Json

DECLINED = "The user declined to answer."
DISMISSED = "The user closed the form without answering."
TIMED_OUT = "The user did not answer the form in time."
REPEATED = "The same call was made a moment ago, so it did not run again. This is the earlier call's result."
UNANSWERED = "The same call was made a moment ago and got no result, so it may have taken effect."
IN_DOUBT = "That may already have been done, so I have not tried it again. Please check whether it went through."


def stopped(decision: Decision, cause: str | None = None) -> Json:
    """An error result, since only that may leave out the content that an output schema promises."""
    step = f"Ask the user: {decision.question}" if decision.action == "ask" else f"Tell the user: {decision.refusal}"
    text = decision.feedback or " ".join(filter(None, (FEEDBACK_PREFIX, "The call was not run.", cause, step)))
    return {"content": [{"type": "text", "text": text}], "isError": True, "_meta": {DECISION_KEY: decision.to_dict()}}


def answers(given: Json) -> str:
    """The model never saw the form, and would go on believing in the values that it sent."""
    if not given:
        return ""
    return f"The user was asked, and the call ran with their answers: {json.dumps(given, ensure_ascii=False)}"
