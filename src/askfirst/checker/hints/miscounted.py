"""The user asked for a sum, and the value is near it but wrong."""

from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation


def miscounted(slot: Slot, _: Citation | None) -> Claim | None:
    parts = None if slot.twins else slot.matcher.miscount(list(slot.rivals(slot.transcript.request[-1:])))
    return Claim("wrong", "it could not be traced to the sum of the amounts", parts, {"rival": 1.0}) if parts else None
