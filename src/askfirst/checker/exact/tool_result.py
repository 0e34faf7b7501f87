"""A tool returned the value. A result that only repeats what the model passed in does not count."""

from askfirst.checker.model import Claim, Slot


def tool_result(slot: Slot) -> Claim | None:
    found = slot.returned if slot.source != "user" else None
    return Claim("supported", "a tool returned it", [found]) if found else None
