"""The value is a stand-in, such as `<name>`, `John Doe` or `/path/to/file`, or is blank for no reason."""

from askfirst.checker.dialogue.signals import signals_of
from askfirst.checker.dialogue.suppliers import supplier_of
from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_blatant, is_non_answer, is_placeholder


def placeholder(slot: Slot) -> Claim | None:
    leaf, is_agents = slot.leaf, supplier_of(slot) == "agent"
    if not leaf.text:
        is_meant = (
            is_agents
            or leaf.mentions("empty|blank|replace\\w*")
            or leaf.name == "new"
            or any(u.passage.has("clearing") for u in slot.transcript.request)
        )
        if is_meant and not slot.effect.reads:
            return Claim("supported", "it is blank on purpose")
        return None if is_agents else Claim("untraced", "it is blank", signals={"blank": 1.0})
    if not (is_blatant(leaf) if is_agents else is_placeholder(leaf)):
        return None
    signals = {"non_answer": 1.0} if is_non_answer(leaf) or is_agents else signals_of(slot)
    return Claim("untraced", "it looks like a placeholder", signals=signals)
