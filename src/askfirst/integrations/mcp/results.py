"""What the model reads as the result of a call that was stopped, or that the user completed."""

import json

from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.core.decision import Decision
from askfirst.integrations.mcp.peers import Json

DECISION_KEY = "askfirst/decision"

DECLINED = "The user declined to answer."
DISMISSED = "The user closed the form without answering."
TIMED_OUT = "The user did not answer the form in time."


def stopped(decision: Decision, cause: str | None = None) -> Json:
    """An error result, since only that may leave out the content that an output schema promises."""
    step = f"Ask the user: {decision.question}" if decision.action == "ask" else f"Tell the user: {decision.refusal}"
    text = decision.feedback or " ".join(filter(None, (FEEDBACK_PREFIX, "The call was not run.", cause, step)))
    return {"content": [_text(text)], "isError": True, "_meta": {DECISION_KEY: decision.to_dict()}}


def with_answers(result: Json, given: Json) -> Json:
    """The model never saw the form, and would go on believing in the values that it sent."""
    if not given or not isinstance(result.get("content"), list):
        return result
    note = f"The user was asked, and the call ran with their answers: {json.dumps(given, ensure_ascii=False)}"
    return {**result, "content": [*result["content"], _text(note)]}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
