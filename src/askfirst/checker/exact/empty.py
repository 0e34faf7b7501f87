"""An optional value is null or blank, or a list or an object is empty."""

from askfirst.checker.model import Claim, Slot


def empty(slot: Slot) -> Claim | None:
    is_empty = not slot.leaf.text and not (slot.leaf.is_required and isinstance(slot.leaf.value, str))
    return Claim("supported", "no value is needed") if is_empty else None
