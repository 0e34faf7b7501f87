"""The user asked for "two more", or for "me and two friends", and the call sets the total to just two."""

from askfirst.checker.dialogue.consent import is_confirmed
from askfirst.checker.kinds.number import NumberMatcher
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation

_SETTING = ("update", "set", "change", "modify", "scale")


def increment(slot: Slot, own: Citation) -> Claim | None:
    matcher, detail = slot.matcher, "it could not be traced as the total"
    if (
        not isinstance(matcher, NumberMatcher)
        or is_confirmed(slot)
        or slot.leaf.mentions("add\\w*|extra|delta|increase|by")
    ):
        return None
    company = matcher.party(matcher.number + 1)
    if company and 0 <= own.span.start - company.span.end < 2 and not matcher.party(matcher.number):
        return Claim("wrong", detail, [own], {"added": 1.0})
    is_added = own.follows("increment_before") or own.precedes("increment_after")
    standing = matcher.standing()[-1:] if is_added and slot.effect.verb in _SETTING else []
    return next((Claim("wrong", detail, [own, cited], {"added": 1.0}) for amount, cited in standing if amount), None)
