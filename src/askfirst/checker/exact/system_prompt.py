"""The system prompt holds the value."""

from askfirst.checker.model import Claim, Slot


def system_prompt(slot: Slot) -> Claim | None:
    found = slot.latest(slot.transcript.prompts) if slot.source != "user" else None
    return Claim("supported", "the system prompt gives it", [found]) if found else None
