"""Nobody gave the value, and the user or a result gave another for this parameter, which the call does not use."""

from askfirst.checker.dialogue.answers import answer_given, other_offer_taken
from askfirst.checker.dialogue.at_hand import in_results
from askfirst.checker.dialogue.evasion import EVADED, evasion
from askfirst.checker.dialogue.labels import same_kind
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.kinds.base import Signals
from askfirst.checker.kinds.number import NumberMatcher
from askfirst.checker.lang.text import squeeze
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation

_SMALL = 12
_DETAIL = "it could not be traced to what the user said"


def mismatch(slot: Slot) -> Claim | None:
    if evasion(slot) > EVADED:
        return None
    if given := answer_given(slot):
        return Claim("wrong", _DETAIL, [given], {"rival": 1.0, **_standing_of(given, slot), **breadth(given.source)})
    if taken := other_offer_taken(slot):
        return Claim("wrong", _DETAIL, [taken], {"rival": 1.0, "named_another": float(bool(slot.leaf.options))})
    if near := _near_miss(slot) or _other_end(slot):
        return Claim("wrong", _DETAIL, [near], {"rival": 1.0})
    if known := in_results(slot):
        return Claim("wrong", "it could not be traced to any tool's result", [known])
    return None


def _standing_of(given: Citation, slot: Slot) -> Signals:
    if not slot.leaf.options:
        return {"relative": -float(slot.matcher.is_amount and given.source.passage.has("relative"))}
    is_an_option = squeeze(given.text) in map(squeeze, map(str, slot.leaf.options)) or given.source.passage.is_glossed
    return {
        "named_another": float(is_an_option and given.source is slot.transcript.users[-1]),
        "loosely": -float(not is_an_option),
    }


def _near_miss(slot: Slot) -> Citation | None:
    """The one amount that is left over, where it is of much the same size."""
    matcher = slot.matcher
    if not isinstance(matcher, NumberMatcher) or matcher.number <= _SMALL or not slot.leaf.is_required:
        return None
    left = list(slot.rivals(slot.transcript.request))
    amount = left[0].span if len(left) == 1 else None
    if not isinstance(amount, Quantity):
        return None
    reach = 1.33 if left[0].source.passage.has("relative") else 1.8
    return left[0] if 1 / reach < amount.readings[0] / matcher.number < reach else None


def _other_end(slot: Slot) -> Citation | None:
    """ "From 8 to 12 October", of which a sibling has taken only one day."""
    ranges = (said for other in same_kind(slot) if other.matcher.is_calendar for said in other.said[-1:])
    return next((c for c in ranges if sum(map(c.span.overlaps, c.source.passage.dates)) == 2), None)
