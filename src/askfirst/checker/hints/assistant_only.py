"""Only the assistant said the value, and the user did not take it up."""

from askfirst.checker.dialogue.signals import signals_of
from askfirst.checker.model import Claim, Slot


def assistant_only(slot: Slot) -> Claim | None:
    if not (mention := slot.latest([source for source in slot.transcript.assistants if source.answer])):
        return None
    is_proposed = "?" in mention.source.passage.folded and not slot.matcher.is_verbatim
    detail = "it could be traced only to the assistant's own words"
    return Claim("untraced", detail, [mention], {**signals_of(slot), "proposed": -float(is_proposed)})
