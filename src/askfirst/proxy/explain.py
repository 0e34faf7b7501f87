"""What the page needs beside a decision: the conversation as the checker read it. Not a public interface."""

from starlette.requests import Request

from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.messages import read_record
from askfirst.relay.events import Json
from askfirst.relay.exchange import Attempt


def wants_explanation(request: Request) -> bool:
    return "x-askfirst-explain" in request.headers


def explain_attempt(attempt: Attempt) -> Json:
    try:
        return explain(read_record(attempt.record), attempt.decision)
    except InputError:
        return explain(Conversation(()), attempt.decision)


def explain(conversation: Conversation, decision: Decision) -> Json:
    transcript = [
        {
            "position": message.position,
            "role": message.role,
            "text": message.text,
            "calls": [{"name": call.name, "arguments": call.arguments, "fault": call.fault} for call in message.calls],
        }
        for message in conversation.messages
    ]
    return {**decision.to_dict(), "transcript": transcript}
