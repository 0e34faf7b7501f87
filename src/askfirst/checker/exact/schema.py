"""The value breaks the tool's schema, or the tool has no such parameter."""

from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_default


def schema(slot: Slot) -> Claim | None:
    leaf = slot.leaf
    if not leaf.is_declared:
        return Claim("wrong", "the tool has no such parameter")
    # Models send null for an optional value, and schemas list defaults that their own rules forbid.
    if not slot.proposal.violations or leaf.value is None or is_default(leaf):
        return None
    own = (each for each in slot.proposal.violations if each.path == leaf.path and each.keyword != "required")
    return next((Claim("wrong", each.message) for each in own), None)
