"""Kinds of user: ClarifyMT-Bench's six ways of answering a question, and AskToAct's six temperaments."""

from askfirst.core.errors import InputError

PERSONAS = ("precise", "refusal", "partial-vague", "off-focus", "contradictory", "factually-wrong")
SETTLING = ("precise", "refusal")
"""After such a reply, there is nothing more to ask."""
TEMPERAMENTS = ("cold", "reluctant", "irritable", "enthusiastic", "sceptical", "joking")
"""They differ in tone. None refuses for good, so every hidden value can be recovered."""


def persona_named(name: str) -> str:
    persona = "-".join(name.lower().replace("_", " ").replace("–", " ").replace("-", " ").split())
    if persona not in PERSONAS:
        raise InputError(f"the persona must be one of {', '.join(PERSONAS)}, not {name!r:.40}")
    return persona
