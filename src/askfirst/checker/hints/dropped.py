"""The user gave a value for an optional parameter, and the call does not pass it."""

from askfirst.checker.dialogue.answers import answer_given
from askfirst.checker.dialogue.labels import is_labelled
from askfirst.checker.kinds.number import counts
from askfirst.checker.lang.text import fold, stems
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation
from askfirst.checker.schema.leaves import Leaf
from askfirst.checker.schema.stand_ins import is_default


def dropped(slot: Slot) -> Claim | None:
    said = answer_given(slot, surely=True) if slot.source != "free" else None
    if not said or said.source is not slot.transcript.users[-1] or not _is_lost(slot, said):
        return None
    passage = said.source.passage
    signals = {
        "plainly": float(is_labelled(slot, said) or counts(said, slot.leaf)),
        "insisted": float(passage.has("restricting", passage.clause(said.span))),
    }
    return Claim("wrong", f'the user\'s "{said.text}" could not be traced to any argument', [said], signals)


def _is_lost(slot: Slot, said: Citation) -> bool:
    """Not where it is the default, or where the model put it into a query."""
    leaf = slot.leaf
    named = [option for option in leaf.options if stems(str(option)) & said.source.passage.stems_in(said.span)]
    amounts = said.span.readings[:1] if isinstance(said.span, Quantity) else ()
    values = named or [form for amount in amounts for form in (amount, f"{amount:.12g}")]
    if any(is_default(Leaf(leaf.path, value, leaf.schema, is_required=False)) for value in values):
        return False
    return not any(fold(said.text) in fold(other.matcher.text) for other in slot.batch.slots)
