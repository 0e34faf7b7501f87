"""The user's words give the value by a defined conversion: of a number, a unit, a date, a duration or a code."""

from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_non_answer


def reworded(slot: Slot) -> Claim | None:
    if not slot.said or is_non_answer(slot.leaf) or not slot.matcher.is_converted(slot.said[-1]):
        return None
    return Claim("supported", "the user said so in other words", slot.said[-1:])
