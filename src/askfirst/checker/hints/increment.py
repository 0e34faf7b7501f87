"""The user asked for so many more, and the call sets the total to just that many."""

from askfirst.checker.dialogue.consent import is_confirmed
from askfirst.checker.kinds.number import NumberMatcher
from askfirst.checker.model import Claim, Slot
from askfirst.checker.reading.transcript import Citation


def increment(slot: Slot, own: Citation) -> Claim | None:
    matcher = slot.matcher
    if not isinstance(matcher, NumberMatcher) or slot.effect.verb not in ("update", "set", "change", "modify", "scale"):
        return None
    if is_confirmed(slot):
        return None
    is_added = own.follows("increment_before") or own.precedes("increment_after")
    if not is_added or slot.leaf.mentions("add\\w*|extra|delta|increase|by") or not (standing := matcher.standing()):
        return None
    if not standing[-1][0]:
        return None  # so many more than none
    return Claim("wrong", "it could not be traced as a new total", [own, standing[-1][1]], {"added": 1.0})
