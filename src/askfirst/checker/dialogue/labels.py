"""Which parameter the words around a value, or a question before it, point to."""

import re

from askfirst.checker.lang import parts_of
from askfirst.checker.lang.text import WORD, stem, stems
from askfirst.checker.model import Slot
from askfirst.checker.parsing.mentions.days import Day
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.mentions.times import TimeOfDay
from askfirst.checker.parsing.transcript import Citation, Source

_ENDS = {
    "from": r"from|origin|source|src|departure|depart|start|base|old|current|pick ?up|sender|check ?in|min|minimum",
    "to": r"to|destination|dest|dst|target|arrival|end|new|drop ?off|recipient|receiver|check ?out|quote|max|maximum",
}
_TAG = re.compile(r"([a-z]+)(?: (?:number|id|no\.?|name|code))?( is|:| ?=)?(?: of)? ?[\"'#]?$")


def end_of(slot: Slot) -> str | None:
    """`from` or `to`, where the parameter is one end of a route, a range or a change."""
    leaf = slot.leaf
    ends = [end for end, names in _ENDS.items() if leaf.is_named(names) or leaf.lies_in(names)]
    # A guest arrives before departing, and a flight after.
    is_either = slot.matcher.is_calendar and leaf.is_named("arrival|departure|depart")
    return ends[0] if len(ends) == 1 and not is_either else None


def direction(citation: Citation) -> str | None:
    """`from` or `to`, where a preposition or a particle says so."""
    cue = citation.source.passage.cue
    for end in ("from", "to"):
        if found := cue(f"{end}_before").search(citation.before[-40:]) or cue(f"{end}_after").search(citation.after):
            # One leaves a place at the start of a trip, but leaves on a date at the end of a stay.
            if "travel" not in parts_of(found) or not isinstance(citation.span, Day | TimeOfDay):
                return end
    return None


def is_labelled(slot: Slot, citation: Citation, apart_from: frozenset[str] = frozenset()) -> bool:
    """Whether the words next to a value name this parameter: "3 adults", "the fee is 7", "from Braga"."""
    # The "to" of "change it to 80" does not make 80 the recipient.
    is_of_its_kind = not isinstance(citation.span, Quantity) or slot.matcher.family != "name"
    if is_of_its_kind and (end := end_of(slot)) and direction(citation) == end:
        return True
    return bool((citation.lead | citation.sequel) & (slot.leaf.name_stems - apart_from))


def is_tagged(slot: Slot, citation: Citation, apart_from: Slot) -> bool:
    """As `is_labelled`, but only where the words leave no doubt as between the two parameters."""
    if {end_of(slot), end_of(apart_from)} == set(_ENDS):
        is_converted_to = slot.leaf.mentions("currency|4217") and citation.before.endswith((" in ", " en "))
        if way := "to" if is_converted_to else direction(citation):
            return way == end_of(slot)
    if citation.source.passage.is_glossed:
        return slot.matcher.is_amount and is_labelled(slot, citation, apart_from.leaf.topic)
    lead = _TAG.search(citation.before)
    following = WORD.findall(citation.after)[:1] if slot.matcher.is_amount else []
    is_named = lead and (lead[2] or not (slot.matcher.is_name or slot.matcher.is_option))
    tags = {stem(word) for word in (*([lead[1]] if lead and is_named else []), *following)}
    return bool(tags & slot.leaf.name_stems - apart_from.leaf.topic)


def is_asked_in(slot: Slot, question: Source | None) -> bool:
    """By the parameter's own words, or by "how many" or "when" where no other parameter is of that kind."""
    if question is None or not question.passage.questions:
        return False
    asked, cue = question.passage.asked, slot.matcher.asked_by
    if slot.topic & asked:
        return True
    if not cue or any(other.matcher.asked_by == cue or other.topic & asked for other in slot.siblings):
        return False
    return question.passage.cue(cue).search(question.passage.questions[-1]) is not None


def same_kind(slot: Slot) -> list[Slot]:
    return [o for o in slot.siblings if o.matcher.family == slot.matcher.family and o.parameter != slot.parameter]


def subject_of(slot: Slot) -> frozenset[str]:
    """The words by which the user may refer to the value."""
    return stems(f"{slot.leaf.name} {slot.matcher.called}") | stems(slot.leaf.summary) & {"name"}
