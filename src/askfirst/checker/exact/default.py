"""The value is the parameter's default, or its only option."""

from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_default


def default(slot: Slot) -> Claim | None:
    return Claim("supported", "it is the default") if slot.source != "user" and is_default(slot.leaf) else None
