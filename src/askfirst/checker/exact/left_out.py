"""A required value is missing, or is null."""

from askfirst.checker.model import Claim, Slot


def left_out(slot: Slot) -> Claim | None:
    leaf = slot.leaf
    if leaf.is_required and leaf.value is None:
        return Claim("untraced", "it is required, and the call has no value for it")
    return Claim("untraced", "the schema requires it, if only as null or its default") if leaf.is_absent else None
