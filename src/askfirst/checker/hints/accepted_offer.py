"""The assistant put the value forward, and the user took it up."""

from askfirst.checker.dialogue.answers import offer_taken
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import whole


def accepted_offer(slot: Slot) -> Claim | None:
    if not (offer := offer_taken(slot)):
        return None
    return Claim("supported", "the user took up this offer", [offer, whole(offer.source.answer or offer.source)])
