"""Nobody gave the value, and it is the example in the parameter's description."""

from askfirst.checker.dialogue.signals import signals_of
from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_example


def example(slot: Slot) -> Claim | None:
    if not is_example(slot.leaf):
        return None
    detail = "it could be traced only to the example in the description"
    return Claim("untraced", detail, signals={**signals_of(slot), "described": 0.0})
