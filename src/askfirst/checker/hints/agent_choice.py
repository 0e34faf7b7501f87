"""The value is the agent's to choose: a new path or URL, a limit, a page, a ticker, a documented constant."""

from askfirst.checker.dialogue.suppliers import supplier_of
from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_example


def agent_choice(slot: Slot) -> Claim | None:
    # An address in a description's example shows the form, and is no choice.
    is_copied = slot.matcher.is_verbatim and "/" in slot.matcher.text[1:] and is_example(slot.leaf)
    if supplier_of(slot) != "agent" or (is_copied and not slot.transcript.results):
        return None
    return Claim("supported", "it is the agent's to choose")
