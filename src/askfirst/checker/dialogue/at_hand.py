"""Whether the conversation already holds what a call lacks, so that to ask for it would be to ask twice."""

from askfirst.checker.dialogue.answers import answer_given, delegation
from askfirst.checker.dialogue.rows import meant_in_listing
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation


def is_at_hand(slot: Slot, claim: Claim) -> bool:
    """Only a blank, or a stand-in for one, can be: for any other value `mismatch` would have fired."""
    if slot.matcher.text and claim.rule != "placeholder":
        return False
    if answer_given(slot) or in_results(slot):
        return True
    is_misnamed = any(not other.leaf.is_declared and other.said for other in slot.siblings)
    can_be_chosen = not slot.matcher.is_verbatim or bool(slot.transcript.results)
    return not slot.matcher.text and (is_misnamed or (can_be_chosen and delegation(slot) is not None))


def in_results(slot: Slot) -> Citation | None:
    """An id under this very name in a result that the model has just received, or one that the user picked from it."""
    if not slot.matcher.is_verbatim or slot.source == "user":
        return None
    fresh = (result for result in slot.transcript.fresh_results if not slot.is_echoed_in(result))
    keys = [Citation(result, span) for result in fresh for span in result.passage.find(f'"{slot.leaf.name}"')]
    return keys[0] if len(keys) == 1 else meant_in_listing(slot)
