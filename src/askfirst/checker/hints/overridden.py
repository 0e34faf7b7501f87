"""The value is a default or the agent's own choice, and the user gave another."""

from askfirst.checker.dialogue.answers import answer_given
from askfirst.checker.dialogue.labels import is_labelled
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation


def overridden(slot: Slot, _: Citation | None) -> Claim | None:
    is_a_step = slot.matcher.supplier == "agent" and (slot.matcher.is_verbatim or slot.transcript.fresh_results)
    if is_a_step or not (given := answer_given(slot, surely=True)):
        return None
    signals = {"rival": 1.0, "labelled": float(is_labelled(slot, given))}
    return Claim("wrong", "it could not be traced to what the user said", [given], signals)
