"""The user left the choice to the model: "you pick". That never covers an id."""

from askfirst.checker.dialogue.answers import delegation, offered
from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_placeholder


def delegated(slot: Slot) -> Claim | None:
    if not slot.matcher.text or not (leave := delegation(slot)):
        return None
    is_made_up = slot.leaf.is_named("pin|password|passcode") and not slot.effect.reads
    cannot_be_chosen = (slot.matcher.is_verbatim and not is_made_up) or is_placeholder(slot.leaf)
    if cannot_be_chosen and len(offered(slot, leave.source)) < 2:
        return None
    return Claim("supported", "the user left it to the model", [leave])
