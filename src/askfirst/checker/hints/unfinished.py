"""Text that the model wrote still holds a blank, such as `[Your Name]`."""

from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation
from askfirst.checker.schema.stand_ins import blank_in


def unfinished(slot: Slot, _: Citation | None) -> Claim | None:
    blank = blank_in(slot.matcher.text)
    if not blank or any(source.passage.find(blank) for source in slot.transcript.sources):
        return None
    return Claim("wrong", f"the text still holds the blank {blank}", signals={"blank": 1.0})
