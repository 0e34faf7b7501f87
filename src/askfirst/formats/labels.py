"""What a log says of its calls: which were good, and which belong to one conversation."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import pydantic

from askfirst.core.conversation import Conversation
from askfirst.core.decision import Action
from askfirst.core.errors import InputError
from askfirst.formats.logs import Entry, read_log
from askfirst.formats.validation import describe


class Label(pydantic.BaseModel, extra="forbid"):
    action: Action | Literal["stop"]
    """`stop` is anything but proceed."""
    missing: list[str] | None = None


class _Marks(pydantic.BaseModel):
    label: Label | None = None
    group: str | int | None = None


@dataclass(frozen=True)
class Proposal:
    place: str
    conversation: Conversation
    is_good: bool
    group: str
    """Shared by the proposals of one conversation, on whichever lines they stand."""
    digest: str
    """Tells a proposal that a later line repeats as history."""


def read_proposals(path: str) -> Iterator[Proposal | InputError]:
    """Each batch of calls in a log. One with no label is taken to be good."""
    for entry in read_log(path):
        if isinstance(entry, InputError):
            yield entry
            continue
        try:
            marks = _Marks.model_validate(entry.record)
        except pydantic.ValidationError as error:
            yield InputError(f"{entry.place}: {describe(error)}")
        else:
            yield from _proposals(entry, marks)


def _proposals(entry: Entry, marks: _Marks) -> Iterator[Proposal]:
    messages, group = entry.conversation.messages, "" if marks.group is None else str(marks.group)
    # A label, like the decision on a line of the proxy's log, is about the last message alone.
    is_transcript = marks.label is None and "decision" not in entry.record
    is_good = marks.label is None or marks.label.action == "proceed"
    # Only the user's words and the calls identify it: a system prompt may hold the time of each request.
    history = hashlib.sha256()
    for end, message in enumerate(messages, start=1):
        if message.role == "user":
            history.update(ascii(message.text).encode())
        elif message.calls:
            history.update(ascii([(call.id, call.name) for call in message.calls]).encode())
            group = group or history.hexdigest()[:16]
            history.update(ascii([call.arguments for call in message.calls]).encode())
            if is_transcript or end == len(messages):
                conversation = replace(entry.conversation, messages=messages[:end])
                yield Proposal(entry.place, conversation, is_good, group, history.hexdigest()[:16])
