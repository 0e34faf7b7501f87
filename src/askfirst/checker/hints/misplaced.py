"""The user gave the value, but for another parameter, call or item."""

from askfirst.checker.dialogue.placement import borrowing, is_crossed, is_inverted, is_mispaired, is_swapped
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation


def misplaced(slot: Slot, own: Citation) -> Claim | None:
    if slot.matcher.is_yes_or_no or slot.matcher.supplier == "agent" or own.source.role != "user":
        return None
    detail = "it could not be traced to what the user said for this parameter"
    swaps = (("swapped", is_swapped), ("crossed", is_crossed), ("inverted", is_inverted), ("mispaired", is_mispaired))
    if way := next((name for name, holds in swaps if holds(slot, own)), None):
        return Claim("wrong", detail, [own], {"changed_places": 1.0, way: 1.0})
    if signals := borrowing(slot, own):
        return Claim("wrong" if signals.get("rival") else "untraced", detail, [own], signals)
    return None
