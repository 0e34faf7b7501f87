"""Slots, and the Tracker that carries their states over the turns."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from askfirst.checker.lang.text import squeeze, stems
from askfirst.checker.schema.leaves import show_path, walk
from askfirst.checker.schema.validation import UnusableSchemaError, Validator
from askfirst.core.conversation import Conversation, Message, Tool
from askfirst.core.decision import SlotState
from askfirst.llm.forms import AsWord, Text

_SYNONYMS = {"missing": "unfilled", "empty": "unfilled", "conflicting": "conflict"}


def _state(value: Any) -> Any:
    return _SYNONYMS.get(value, value) if isinstance(value, str) else value


State = Annotated[SlotState, BeforeValidator(_state), AsWord]


class Sighting(BaseModel):
    """A slot as the Perceiver saw it."""

    name: Text
    earlier: Text = ""
    latest: Text = ""
    state: State


class Slot(BaseModel):
    name: Text
    value: Text = ""
    state: State


def required_slots(tool: Tool) -> dict[str, str]:
    """The paths that the schema requires, each with a short description."""
    try:
        leaves = walk({}, Validator(tool.parameters))
    except UnusableSchemaError:
        return {}
    return {show_path(leaf.path): leaf.summary for leaf in leaves if leaf.is_required}


def track(sightings: Iterable[Sighting], conversation: Conversation) -> list[Slot]:
    """A value stays filled until it is replaced. Words that nobody but the assistant said fill nothing."""
    heard = " ".join(m.text for m in conversation.history if m.role != "assistant" or _was_answered(m, conversation))
    known, letters = stems(heard), squeeze(heard)
    slots = []
    for seen in sightings:
        values = [
            text
            for text in (seen.earlier, seen.latest)
            if text and (squeeze(text) in letters or (stems(text) and stems(text) <= known))
        ]
        # Where the last message has words for the slot and they are called vague, the earlier value no longer stands.
        is_reopened = seen.state == "unfilled" and seen.latest in values
        state: SlotState = (
            "unfilled" if not values or is_reopened else "conflict" if seen.state == "conflict" else "filled"
        )
        slots.append(
            Slot(name=seen.name, value=" / ".join(values) if state == "conflict" else "".join(values[-1:]), state=state)
        )
    return slots


def _was_answered(message: Message, conversation: Conversation) -> bool:
    """An option that the assistant put to the user may be the one that they took."""
    return "?" in message.text and message is not conversation.history[-1]


def untracked(sightings: Iterable[Sighting]) -> list[Slot]:
    """Without a Tracker, only the last message counts."""
    return [Slot(name=s.name, value=s.latest, state=s.state if s.latest else "unfilled") for s in sightings]


def by_schema(slots: list[Slot], required: Iterable[str]) -> list[Slot]:
    """Exactly the required slots, under the schema's names. One that the model passed over is unfilled."""
    named = {squeeze(slot.name): slot for slot in slots}
    unfilled = Slot(name="", state="unfilled")
    return [named.get(squeeze(path), unfilled).model_copy(update={"name": path}) for path in required]


def is_complete(slots: Iterable[Slot]) -> bool:
    """Required Slot Completion: each one filled, and none in conflict."""
    return all(slot.state == "filled" for slot in slots)
