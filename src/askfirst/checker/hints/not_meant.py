"""The rules let the value pass, but the reader takes the user to mean another value, or none."""

from askfirst.checker.dialogue.consent import is_confirmed, is_qualified
from askfirst.checker.dialogue.rows import own_row
from askfirst.checker.model import Claim, Slot, Stance
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.transcript import Citation

_GUESSED = ("paraphrased", "delegated", "accepted_offer", "unverified")
_DETAIL = "it could not be traced to what the user meant"


def not_meant(slot: Slot, support: Claim) -> Claim | None:
    transcript, matcher = slot.transcript, slot.matcher
    if slot.is_free or not transcript.users or transcript.attachment or transcript.gap:
        return None
    if matcher.supplier == "agent" or matcher.is_calendar:
        return None
    if support.rule == "default":
        rivals = list(filter(_counts_something, slot.rivals(transcript.request))) if matcher.is_amount else []
        return Claim("wrong", _DETAIL, rivals[-1:], {"over_a_default": 1.0}, is_a_hunch=True) if rivals else None
    is_stated = support.rule in ("stated", "reworded")
    is_listed = support.rule == "tool_result" and slot.returned and own_row(slot, slot.returned.source)
    if not (is_stated or is_listed or support.rule in _GUESSED) or is_confirmed(slot):
        return None
    signals = {
        f"is {support.rule}": 1.0,
        "rival": float(is_stated and any(slot.rivals(transcript.request))),
        "qualified": float(any(map(is_qualified, transcript.request))),
        "unread": float(transcript.is_unread),
        "one_of_many": -float(bool(slot.twins)),
    }
    if is_stated and not (signals["rival"] or signals["qualified"] or signals["unread"]):
        return None
    stance: Stance = "untraced" if support.rule == "unverified" else "wrong"
    return Claim(stance, _DETAIL, signals=signals, is_a_hunch=True)


def _counts_something(rival: Citation) -> bool:
    """Whether "two people" are seats is for the reader to say."""
    return isinstance(rival.span, Quantity) and bool(rival.span.noun)
