"""The value is from one row of a result, and the user's words point to another."""

from askfirst.checker.dialogue.rows import mismatch_of
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation


def wrong_row(slot: Slot, found: Citation) -> Claim | None:
    mismatch = mismatch_of(slot, found)
    if not mismatch or mismatch.open_among:
        return None
    return Claim(
        "wrong", "it could not be traced to the row that the user described", [mismatch.words], mismatch.signals
    )
