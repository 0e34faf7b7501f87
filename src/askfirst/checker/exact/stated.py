"""The user's words hold the value, whatever its case, spacing and punctuation."""

from askfirst.checker.lang.text import squeeze
from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_non_answer


def stated(slot: Slot) -> Claim | None:
    if not slot.said or is_non_answer(slot.leaf) or squeeze(slot.said[-1].text) != squeeze(slot.matcher.text):
        return None
    return Claim("supported", "the user said so", slot.said[-1:])
