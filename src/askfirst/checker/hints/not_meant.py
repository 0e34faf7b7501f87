"""The value is a default, or could not be verified, and the reader takes the user to mean another, or none."""

from askfirst.checker.dialogue.consent import is_confirmed
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation

_DETAIL = "it could not be traced to what the user meant"


def not_meant(slot: Slot, support: Claim) -> Claim | None:
    transcript, matcher = slot.transcript, slot.matcher
    if support.rule not in ("default", "unverified") or slot.is_free or not transcript.users:
        return None
    if transcript.attachment or transcript.gap or matcher.supplier == "agent" or matcher.is_calendar:
        return None
    if support.rule == "default":
        rivals = list(filter(_counts_something, slot.rivals(transcript.request))) if matcher.is_amount else []
        return Claim("wrong", _DETAIL, rivals[-1:], {"over_a_default": 1.0}, is_a_hunch=True) if rivals else None
    signals = {"is unverified": 1.0, "unread": float(transcript.is_unread)}
    return None if is_confirmed(slot) else Claim("untraced", _DETAIL, signals=signals, is_a_hunch=True)


def _counts_something(rival: Citation) -> bool:
    """Whether "two people" are seats is for the reader to say."""
    return isinstance(rival.span, Quantity) and bool(rival.span.noun)
