"""What is known of a log's calls: which were good, what was decided, and which belong to one conversation."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import pydantic

from askfirst.core.conversation import Conversation
from askfirst.core.decision import BY_RANK, Action, Decision
from askfirst.core.errors import InputError
from askfirst.formats.forms.steps import Step
from askfirst.formats.logs import Entry, read_log
from askfirst.formats.marks import Mark, Marks
from askfirst.formats.validation import describe


class Label(pydantic.BaseModel, extra="forbid"):
    action: Action | Literal["stop"]
    """`stop` is anything but proceed."""
    missing: list[str] | None = None


class _Labelled(pydantic.BaseModel):
    label: Label | None = None
    group: str | int | None = None


_DECISION = pydantic.TypeAdapter(Decision)
_OF_MARKS: dict[Mark | None, Label] = {"right": Label(action="stop"), "wrong": Label(action="proceed")}


@dataclass(frozen=True)
class Proposal:
    """One batch of calls."""

    entry: Entry
    conversation: Conversation
    group: str
    """Shared by the proposals of one conversation, on whichever lines they stand."""
    digest: str
    """Names it by its content, so that it is known again as a later line's history, or in a copy of the log."""
    label: Label | None = None

    @property
    def is_history(self) -> bool:
        return len(self.conversation.messages) < len(self.entry.conversation.messages)


def read_proposals(path: str) -> Iterator[Proposal | InputError]:
    """Each batch of calls in a log, with its label. A mark from a review outranks the record's own label."""
    marks = Marks(path).read()
    for entry in read_log(path):
        if isinstance(entry, InputError):
            yield entry
            continue
        try:
            labelled = _Labelled.model_validate(entry.record)
        except pydantic.ValidationError as error:
            yield InputError(f"{entry.place}: {describe(error)}")
            continue
        for each in () if went_unchecked(entry) or lacks_its_conversation(entry) else proposals_in(entry):
            label = _OF_MARKS.get(marks.get(each.digest), labelled.label)
            yield replace(each, label=label, group=each.group if labelled.group is None else str(labelled.group))


def proposals_in(entry: Entry) -> Iterator[Proposal]:
    # A label, like a logged decision or a step of a trace, is about the last message alone.
    is_transcript = not isinstance(entry.conversation, Step) and entry.record.get("label") is None
    is_transcript &= _logged(entry) is None
    # A system prompt is no part of the digest, since it may hold the time of each request. Marks are stored under it.
    messages, history, group = entry.conversation.messages, hashlib.sha256(), ""
    for end, message in enumerate(messages, start=1):
        if message.role == "user" or (message.role == "tool" and group):
            history.update(message.text.encode(errors="replace") + b"\0")
        elif message.calls:
            history.update(ascii([(call.id, call.name) for call in message.calls]).encode())
            group = group or history.hexdigest()[:16]
            history.update(ascii([call.arguments for call in message.calls]).encode())
            if is_transcript or end == len(messages):
                conversation = replace(entry.conversation, messages=messages[:end])
                yield Proposal(entry, conversation, group, history.hexdigest()[:20])


def logged_action(entry: Entry) -> Action | None:
    """On a line of askfirst's own log. Far quicker than reading the whole decision."""
    logged = _logged(entry)
    return logged["action"] if logged else None


def went_unchecked(entry: Entry) -> bool:
    logged = _logged(entry)
    return logged is not None and logged.get("checked") is False


def lacks_its_conversation(entry: Entry) -> bool:
    """The MCP gateway logs a call alone if the host passed nothing else. A replay would call every value invented."""
    return _logged(entry) is not None and entry.record.get("api") == "mcp" and len(entry.conversation.messages) == 1


def logged_decision(entry: Entry) -> Decision | None:
    if (logged := _logged(entry)) is None:
        return None
    try:
        Decision.from_dict(logged)  # which knows the versions
        return _DECISION.validate_python(logged)
    except pydantic.ValidationError as error:
        raise InputError(f"{entry.place}: decision.{describe(error)}") from None
    except InputError as error:
        raise InputError(f"{entry.place}: {error}") from None


def _logged(entry: Entry) -> Mapping[str, Any] | None:
    """Another program's log may use the key for something else."""
    logged = entry.record.get("decision")
    return logged if isinstance(logged, dict) and logged.get("action") in BY_RANK else None
