"""The Planner in code, and the limit that also binds a model that plans."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from askfirst.llm.forms import AsWord
from askfirst.policies.clarify_agent.slots import Slot, is_complete

_SYNONYMS = {
    "partial_vague": "vague",
    "partial": "vague",
    "wrong": "factually_wrong",
    "off_topic": "off_focus",
    "refusing": "refusal",
}


def _persona(value: Any) -> Any:
    return _SYNONYMS.get(value, value) if isinstance(value, str) else value


PersonaName = Literal["precise", "refusal", "vague", "off_focus", "contradictory", "factually_wrong"]
Persona = Annotated[PersonaName, BeforeValidator(_persona), AsWord]


def wants_to_ask(slots: list[Slot] | None, persona: PersonaName | None, is_reply: bool, has_schema: bool) -> bool:
    """`slots` or `persona` is None where its module was removed."""
    is_unclear = persona not in ("precise", "refusal", None)
    if slots is None:
        return is_unclear
    # A schema says exactly what is needed. In open talk the slots are a guess, so an unclear reply counts too.
    return not is_complete(slots) or (is_unclear and is_reply and not has_schema)


def would_badger(persona: PersonaName | None, is_reply: bool, has_schema: bool) -> bool:
    """A precise reply ends the asking, unless a tool still lacks a value that it cannot run without."""
    return is_reply and (persona == "refusal" or (persona == "precise" and not has_schema))
