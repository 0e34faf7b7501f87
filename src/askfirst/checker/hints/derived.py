"""The value follows from what was said: a sum, so many days later, a city's country, an item within a range."""

from itertools import pairwise

from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation


def derived(slot: Slot) -> Claim | None:
    grounds = (slot.matcher.derive() or _ends_of_its_range(slot)) if slot.matcher.text else None
    return Claim("supported", "it follows from what was said", grounds) if grounds else None


def _ends_of_its_range(slot: Slot) -> list[Citation] | None:
    """An item or a call between the ends of "C3 through C7", or of "Monday to Friday"."""
    for first, last in pairwise(twin for twin in slot.twins if twin.said):
        low, high = first.said[-1], last.said[-1]
        is_between = first.position < slot.position < last.position and low.source is high.source
        passage = low.source.passage
        if is_between and passage.cue("through").fullmatch(passage.folded, low.span.end, high.span.start):
            return [low, high]
    return None
