"""The user said the value, and later gave another in its place."""

from rapidfuzz.distance import OSA

from askfirst.checker.dialogue.labels import direction, is_labelled, same_kind
from askfirst.checker.dialogue.rejections import (
    asks_to_confirm,
    counter_offer,
    is_disputable,
    is_for_several,
    is_pointed_at,
    is_rejected,
    may_be_revised,
    replacement_of,
    since,
)
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import Span, stems
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.replies import read_reply
from askfirst.checker.parsing.transcript import Citation

_DETAIL = "it could not be traced to the user's latest words on this"
_PUT_OFF = 0.9


def stale(slot: Slot, own: Citation) -> Claim | None:
    if not may_be_revised(slot, own):
        return None
    # A correction to a list is about the item that it names.
    is_an_item = isinstance(slot.leaf.path[-1], int) and slot.twins
    ways = (_replaced,) if is_an_item else (_replaced, _corrected, _countered, _carried_over)
    found = next((each for way in ways if (each := way(slot, own))), None)
    return Claim("wrong", _DETAIL, [found[0], own], found[1]) if found else None


def _replaced(slot: Slot, own: Citation) -> tuple[Citation, Signals] | None:
    """ "Not Monday, Tuesday"."""
    is_single = not slot.matcher.is_yes_or_no and not is_for_several(slot)
    return (rival, {"replaced": 1.0}) if is_single and (rival := replacement_of(slot, own)) else None


def _corrected(slot: Slot, own: Citation) -> tuple[Citation, Signals] | None:
    """ "Actually, make it 6"."""
    is_flag = slot.matcher.is_yes_or_no
    later = [user for user in since(slot, own) if user in slot.transcript.request]
    telling = [user for user in later if user.passage.has("correction") or (user is not own.source and user.prompt)]
    for rival in reversed(list(slot.rivals(telling))):
        if rival.order <= own.order or not slot.matcher.competes(own, rival) or is_rejected(rival):
            continue
        passage = rival.source.passage
        is_listed_with_it = rival.source is own.source and passage.cue("and").fullmatch(
            passage.folded, own.span.end, rival.span.start
        )
        if (
            is_listed_with_it
            or passage.has("addition", passage.clause(rival.span))
            or _is_for_another(slot, own, rival)
        ):
            continue
        if rival.source is not own.source if is_flag else _corrects(slot, own, rival):
            return rival, {"corrected": 1.0, "suits": float(slot.matcher.suits(rival)), **breadth(rival.source)}
    return None


def _corrects(slot: Slot, own: Citation, rival: Citation) -> bool:
    passage = rival.source.passage
    clause, sentence = passage.clause(rival.span), passage.sentence(rival.span)
    if read_reply(passage.text, passage.language).chance("defer") > _PUT_OFF:
        return False
    start = max(own.span.end if own.source is rival.source else 0, min(sentence.start, clause.start - 30), 0)
    has_cue = passage.has("correction", Span(start, clause.end))
    if not slot.matcher.is_name:
        return has_cue
    is_respelled = any(0 < OSA.distance(word, rival.text) <= len(word) // 4 for word in own.text.split()[:6])
    return (has_cue and is_pointed_at(slot, own, rival)) or (is_respelled and rival.source is not own.source)


def _is_for_another(slot: Slot, own: Citation, rival: Citation) -> bool:
    is_a_siblings = any(is_labelled(other, rival) for other in slot.siblings) and not is_labelled(slot, rival)
    return is_a_siblings or {direction(rival), direction(own)} == {"from", "to"}


def _countered(slot: Slot, own: Citation) -> tuple[Citation, Signals] | None:
    """The assistant read the value back, and the reply gives another in place of a yes."""
    if slot.matcher.is_yes_or_no or not is_disputable(slot, own) or not (rival := counter_offer(slot, own)):
        return None
    reply = rival.source
    return rival, breadth(rival.source) | {
        "suits": float(slot.matcher.suits(rival)),
        "asked_to_confirm": float(reply.prompt is not None and asks_to_confirm(reply.prompt)),
        "accepting": -slot.transcript.reply(reply).chance("accept"),
        "correcting": float(reply.passage.has("correction")),
        "repeated": -float(own.source is reply),
        "added": -float(reply.passage.has("addition")),
        "only_claim": float(not any(any(other.rivals([reply])) for other in same_kind(slot))),
    }


def _carried_over(slot: Slot, own: Citation) -> tuple[Citation, Signals] | None:
    """The value was given for the tool's last run, and the new request has another."""
    transcript, matcher = slot.transcript, slot.matcher
    if own.source.turn > transcript.last_run(slot.tool.name) or slot.twins or transcript.fresh_results:
        return None
    for rival in slot.rivals(user for user in transcript.request if user.turn > own.source.turn):
        is_placed = not matcher.is_name or rival.follows("located_before") or direction(rival) is not None
        is_a_siblings = any(stems(rival.text) & stems(other.matcher.text) for other in slot.siblings)
        if is_placed and not is_a_siblings and matcher.competes(own, rival) and matcher.suits(rival):
            return rival, {"carried_over": 1.0, **breadth(rival.source)}
    return None
