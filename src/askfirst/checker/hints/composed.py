"""The model is meant to write the value: a message, a query, a command, a plan, or anything set as `free`."""

from askfirst.checker.model import Claim, Slot


def composed(slot: Slot) -> Claim | None:
    if slot.source == "free" or slot.matcher.is_composed or (slot.effect.is_aside and slot.source is None):
        return Claim("supported", "the model is meant to write it")
    return None
