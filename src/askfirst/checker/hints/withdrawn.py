"""The user said the value, and then took it back without giving another."""

from itertools import islice

from askfirst.checker.dialogue.answers import offer_taken
from askfirst.checker.dialogue.consent import has_agreed
from askfirst.checker.dialogue.labels import is_asked_in, subject_of
from askfirst.checker.dialogue.rejections import (
    counter_offer,
    is_disputable,
    is_for_several,
    is_read_back,
    is_rejected,
    may_be_revised,
    rejection_of,
    replacement_of,
    since,
)
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang import parts_of
from askfirst.checker.lang.text import Span, ends_asking, stems
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.passage import read
from askfirst.checker.parsing.transcript import Citation, whole

_ELSE = {
    "person": stems("person name recipient assignee payee user contact"),
    "place": stems("place location address city destination"),
}
_HINT = 0.25
_MAX_CLAUSES = 6


def withdrawn(slot: Slot, own: Citation) -> Claim | None:
    if slot.matcher.is_yes_or_no or is_for_several(slot) or not may_be_revised(slot, own):
        return None
    detail, is_item = "the user seems to have taken it back", isinstance(slot.leaf.path[-1], int)
    if is_item and own.source.role == "user" and (own.follows("excepted_before") or own.precedes("excepted_after")):
        return Claim("wrong", detail, [own], {"excepted": 1.0})
    if replacement_of(slot, own):
        return None
    if rejected := rejection_of(slot, own):
        return Claim("untraced", detail, [rejected], {"rejected": 1.0})
    if called_for := _call_for_another(slot, own):
        signals = {"called_for_another": 1.0, "same_message": -float(called_for.source is own.source)}
        return Claim("untraced", detail, [called_for], signals | breadth(called_for.source))
    against = _turned_down(slot, own)
    return Claim("untraced", detail, [whole(slot.transcript.users[-1])], against) if against else None


def _call_for_another(slot: Slot, own: Citation) -> Citation | None:
    """ "It has to be a different day", after the value was last said."""
    for user in since(slot, own):
        passage = user.passage
        if user not in slot.transcript.request or not (user.prompt or passage.has("correction")):
            continue
        if any(said.source is user and is_rejected(said) for other in slot.siblings for said in other.said):
            continue
        for found in islice(passage.cue("another").finditer(passage.folded), 20):
            citation, parts = Citation(user, Span(*found.span())), parts_of(found)
            thing = next((_ELSE[p] for p in parts if p in _ELSE), None) or read(parts["thing"], passage.language).stems
            is_objecting = "maybe" not in parts or (is_read_back(slot, user) and not has_agreed(slot.transcript))
            if citation.order > own.order and thing & subject_of(slot) and (is_objecting or passage.has("correction")):
                return citation
    return None


def _turned_down(slot: Slot, own: Citation) -> Signals | None:
    """The assistant read the value back or asked about it, and the reply speaks against it."""
    transcript, reply = slot.transcript, slot.transcript.users[-1]
    passage = reply.passage
    if reply.turn > own.source.turn and reply.prompt and passage.has("not_that_one"):
        meant = [
            each for each in (slot, *slot.siblings) if is_asked_in(each, reply.prompt) or is_read_back(each, reply)
        ]
        if meant == [slot]:
            return {"pushed_away": 1.0}
    if not is_disputable(slot, own) or counter_offer(slot, own) or offer_taken(slot):
        return None
    reading, is_correcting = transcript.reply(reply), passage.has("correction")
    # A question about the value, or a search for more like it, takes nothing back.
    if (ends_asking(passage.text) or slot.effect.reads) and not passage.has("negative") and not is_correcting:
        return None
    about = (clause for clause in passage.clauses[:_MAX_CLAUSES] if subject_of(slot) & passage.stems_in(clause))
    is_named = any(not passage.has("unchanged", clause) for clause in about)
    others = [o for o in slot.siblings if is_read_back(o, reply) or any(c.source is reply for c in o.said)]
    against = reading.chance("refuse", "defer")
    if (against < _HINT and not is_correcting) or not (own.source is reply or is_named or not others):
        return None
    return breadth(reply) | {
        "turned_down": against,
        "accepting": -reading.chance("accept"),
        "correcting": float(is_correcting),
        "quoted": float(own.source is reply),
        "named_anew": float(is_named),
        "calling_off": -reading.chance("cancel"),
    }
