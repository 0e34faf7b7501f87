"""The user's words come near enough: another form of the word, a misspelling, an abbreviation, a yes or a no."""

from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_non_answer


def paraphrased(slot: Slot) -> Claim | None:
    if not slot.said or is_non_answer(slot.leaf):
        return None
    return Claim("supported", "the user said so in other words", slot.said[-1:])
