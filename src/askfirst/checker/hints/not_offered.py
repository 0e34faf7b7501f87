"""The user left the choice open among some options, and this is none of them."""

from askfirst.checker.dialogue.answers import offered
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation


def not_offered(slot: Slot, leave: Citation) -> Claim | None:
    options = offered(slot, leave.source)[:8]
    if len(options) < 2:
        return None
    return Claim("wrong", "it could not be traced to the options that were on offer", options, {"outside": 1.0})
