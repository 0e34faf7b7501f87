"""ClarifyMT-Bench's six ways of answering a question."""

from askfirst.core.errors import InputError

PERSONAS = ("precise", "refusal", "partial-vague", "off-focus", "contradictory", "factually-wrong")
SETTLING = ("precise", "refusal")
"""After such a reply, there is nothing more to ask."""


def persona_named(name: str) -> str:
    persona = "-".join(name.lower().replace("_", " ").replace("–", " ").replace("-", " ").split())
    if persona not in PERSONAS:
        raise InputError(f"the persona must be one of {', '.join(PERSONAS)}, not {name!r:.40}")
    return persona
