"""Values that the user gave, but for another parameter, call or item."""

import re
from collections.abc import Iterator

from askfirst.checker.dialogue.labels import direction, end_of, is_asked_in, is_labelled, is_tagged, same_kind
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import Span, stems, words
from askfirst.checker.model import Slot
from askfirst.checker.parsing.mentions.days import Day
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation, Source

_LABEL_REACH = 22
"""Characters between a number and the word that says what it is."""
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def is_swapped(slot: Slot, own: Citation) -> bool:
    """The words around each of two values name the other's parameter."""
    for other in () if slot.twins else _claimants(slot, own):
        if other.said and not any(is_tagged(other, citation, slot) for citation in other.said):
            counts_the_other = (
                isinstance(own.span, Quantity) and not own.span.unit and other.leaf.name_stems <= own.sequel
            )
            is_a_route = end_of(slot) and end_of(other)
            return bool(is_a_route or counts_the_other or any(is_tagged(slot, each, other) for each in other.said))
    return False


def _claimants(slot: Slot, own: Citation) -> Iterator[Slot]:
    """The siblings for which the user's words give this value."""
    request = slot.transcript.request
    said = [citation for citation in slot.said if citation.source in request]
    for other in same_kind(slot) if own.source in request else ():
        if other.leaf.value != slot.leaf.value and all(
            is_tagged(other, c, slot) and not is_tagged(slot, c, other) for c in said
        ):
            yield other


def is_crossed(slot: Slot, own: Citation) -> bool:
    """Two numbers come in the same order as the words that name them, whichever side those stand on."""
    for other in same_kind(slot)[:4] if slot.matcher.is_amount and len(slot.said) == 1 and not slot.twins else ():
        if len(other.said) != 1 or not _are_told_by_order(slot, own, rival := other.said[0]):
            continue
        if (mine := _label(slot, other, own)) and (theirs := _label(other, slot, own)):
            is_near = max(_gap(mine, rival.span), _gap(theirs, own.span)) <= _LABEL_REACH
            if is_near and (mine.start < theirs.start) != (own.span.start < rival.span.start):
                return True
    return False


def _are_told_by_order(slot: Slot, own: Citation, rival: Citation) -> bool:
    """Not where units, or "from" and "to", say which is which."""
    if rival.source is not own.source or rival.overlaps(own) or (end_of(slot) and direction(own) == end_of(slot)):
        return False
    return isinstance(own.span, Quantity) and isinstance(rival.span, Quantity) and own.span.unit == rival.span.unit


def _label(slot: Slot, other: Slot, own: Citation) -> Span | None:
    """The one word of the message that names this parameter and not the other."""
    passage, name = own.source.passage, slot.leaf.name_stems - other.leaf.topic
    terms = passage.terms_in(Span(max(own.span.start - 100, 0), own.span.end + 100))
    named = [term for term in terms if term.stems & name]
    return Span(named[0].start, named[-1].end) if named and named[-1].start - named[0].end < 2 else None


def _gap(first: Span, second: Span) -> int:
    return max(first.start - second.end, second.start - first.end)


def is_inverted(slot: Slot, _: Citation) -> bool:
    """A minimum above its maximum, or a start after its end."""
    leaf = slot.leaf
    if not leaf.is_named("min|minimum|start|check ?in|pick ?up|departure|depart") or end_of(slot) == "to":
        return False
    ends = (
        o
        for o in same_kind(slot)
        if (end_of(o) == "to" and leaf.name_words[1:] == o.leaf.name_words[1:])
        or o.leaf.is_named("check ?out|return|drop ?off")
    )
    return any(other.said and _lies_beyond(slot, other) for other in ends)


def _lies_beyond(low: Slot, high: Slot) -> bool:
    """Of numbers, only a minimum: a countdown or a night shift starts above its end."""
    values = (low.leaf.value, high.leaf.value)
    are_limits = low.leaf.is_named("min|minimum") and all(type(value) in (int, float) for value in values)
    are_dates = all(isinstance(value, str) and _ISO_DATE.fullmatch(value) for value in values)
    return (are_limits or are_dates) and values[0] > values[1]


def is_mispaired(slot: Slot, own: Citation) -> bool:
    """In parallel calls or list items, the value belongs with another of them."""
    passage = own.source.passage
    if (
        not slot.twins
        or slot.matcher.is_verbatim
        or len(slot.said) > 1
        or passage.has("shared", passage.sentence(own.span))
    ):
        return False
    marks, twin_marks = _marks([slot], own.source), _marks(slot.twins, own.source)
    clauses, home = {passage.clause(span) for span in marks - twin_marks}, passage.clause(own.span)
    if len(clauses) != 1 or home in clauses or not any(map(home.contains, twin_marks - marks)):
        return False
    (clause,) = clauses
    beside = [s for s in slot.matcher.candidates(own.source) if clause.contains(s) and not any(map(s.overlaps, marks))]
    return len(beside) == 1 and slot.matcher.competes(own, Citation(own.source, beside[0]))


def _marks(slots: list[Slot], source: Source) -> set[Span]:
    """Where the message states the other values of those calls or items."""
    others = {other for each in slots for other in each.siblings if other.parameter != each.parameter}
    return {said.span for other in others for said in other.said if said.source is source}


def borrowing(slot: Slot, own: Citation) -> Signals | None:
    """The one mention is a sibling's, and nothing says that the two are the same."""
    request = slot.transcript.request
    for other in _claimants(slot, own):
        if other.leaf.is_required and not other.matcher.cite(slot.transcript.sources):
            return {"borrowed": 1.0}
    if len(slot.said) != 1 or slot.leaf.schema.get("default") == slot.leaf.value:
        return None
    for other in same_kind(slot):
        is_shared = other.matcher.text == slot.matcher.text and len(other.said) == 1 and other.said[0].overlaps(own)
        if not is_shared or _standing(slot, other, own) >= _standing(other, slot, own):
            continue
        if not _serves_both(slot, other, own) and not any(user.passage.has("shared") for user in request):
            is_given = any(slot.matcher.competes(own, rival) for rival in slot.rivals(request))
            return {"borrowed": 1.0, "rival": float(is_given), "two_ends": float(bool(end_of(slot) and end_of(other)))}
    return None


def _serves_both(slot: Slot, other: Slot, own: Citation) -> bool:
    """One day may be a start and an end, a number may also follow from other words, and one word may name both."""
    passage = own.source.passage
    if isinstance(own.span, Day):
        is_a_period = any(each.leaf.is_named("end|last|until|to") for each in (slot, other)) and not direction(own)
        is_longer = any(q.unit in ("day", "week", "month") and q.readings[0] > 1 for q in passage.counts)
        goes_on = is_longer or any(slot.rivals([own.source])) or passage.has("starting") or own.source.prompt
        if len(passage.times) > 1 or (is_a_period and not goes_on) or len(slot.matcher.text) > len("YYYY-MM-DD"):
            return True
    if slot.matcher.is_amount and (slot.matcher.derive() or other.matcher.derive()):
        return True
    first, joint, _ = passage.text[max(own.span.start - 45, 0) : own.span.start].partition(" and ")
    return bool(joint and slot.leaf.topic & stems(first)) and is_labelled(other, own, slot.leaf.name_stems)


def _standing(slot: Slot, other: Slot, own: Citation) -> tuple[float, ...]:
    """How well the mention suits this parameter: by its label, by the question, by its kind, and last by order."""
    return (
        is_labelled(slot, own, other.leaf.name_stems),
        is_asked_in(slot, own.source.prompt),
        slot.matcher.suits(own),
        direction(own) in words(slot.leaf.summary)[-1:],
        not slot.topic.isdisjoint(own.lead | own.sequel | stems(own.text)),
        -slot.position,
    )
