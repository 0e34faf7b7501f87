"""What the page needs beside a decision: the conversation as the checker read it. Not a public interface."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from starlette.requests import Request

from askfirst.checker.findings import HIDDEN
from askfirst.checker.schema.leaves import walk
from askfirst.checker.schema.validation import UnusableSchemaError, Validator
from askfirst.core.conversation import Conversation, Message
from askfirst.core.decision import Decision
from askfirst.core.errors import InputError
from askfirst.formats.labels import logged_decision
from askfirst.formats.logs import Entry
from askfirst.formats.messages import read_record
from askfirst.formats.plain import as_json
from askfirst.relay.events import Json
from askfirst.relay.exchange import Attempt

Hide = Callable[[str], str]
_WORDS = ("question", "feedback", "refusal", "reason", "value", "detail", "text", "choices")
"""The parts of a decision that may quote the conversation."""


def wants_explanation(request: Request) -> bool:
    return "x-askfirst-explain" in request.headers


def explain_attempt(attempt: Attempt) -> Json:
    try:
        return explain(read_record(attempt.record), attempt.decision)
    except InputError:
        return explain(Conversation(()), attempt.decision)


def explain_entry(entry: Entry, today: Decision) -> Json:
    """A line of askfirst's own log is shown with the decision that it holds."""
    try:
        logged = logged_decision(entry)
    except InputError as error:
        return {"fault": str(error)}
    return {**explain(entry.conversation, logged or today, today), "id": str(entry.id), "is_logged": bool(logged)}


def explain(conversation: Conversation, decision: Decision, today: Decision | None = None) -> Json:
    """`today` is left out where it agrees, and where no check was made, since the log then lacks the call."""
    hide = _hider(conversation)
    differs = today is not None and decision.checked and _gist(today) != _gist(decision)
    return {
        **_hidden_in(decision.to_dict(), hide),
        "today": _hidden_in(today.to_dict(), hide) if today and differs else None,
        "transcript": [_shown(message, hide) for message in conversation.messages],
    }


def _gist(decision: Decision) -> tuple[object, ...]:
    return decision.action, decision.checked, set(decision.missing)


def _shown(message: Message, hide: Hide) -> Json:
    """Each argument goes as JSON text, since JavaScript's numbers hold only 15 digits."""
    calls = [
        {"name": call.name, "pairs": [(k, hide(as_json(v))) for k, v in call.arguments.items()], "fault": call.fault}
        for call in message.calls
    ]
    return {"position": message.position, "role": message.role, "text": hide(message.text), "calls": calls}


def _hidden_in(data: Any, hide: Hide, key: str = "") -> Any:
    if isinstance(data, dict):
        return {name: _hidden_in(item, hide, name) for name, item in data.items() if name != "trace"}
    if isinstance(data, list):
        return [_hidden_in(item, hide, key) for item in data]
    return hide(data) if isinstance(data, str) and key in _WORDS else data


def _hider(conversation: Conversation) -> Hide:
    """Each secret becomes as many dots as it has characters, so that the evidence stays in its place."""
    found = set()
    for call in (call for message in conversation.messages for call in message.calls):
        tool = conversation.tool(call.name)
        with suppress(UnusableSchemaError):
            leaves = walk(call.arguments, Validator(tool.parameters if tool else {}))
            found |= {leaf.text for leaf in leaves if leaf.is_secret and leaf.text}
    spellings = sorted(found | {as_json(secret)[1:-1] for secret in found}, key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, spellings)) or "(?!)")
    return lambda text: pattern.sub(lambda secret: HIDDEN[0] * len(secret[0]), text)
