"""The call reaches further than the user's words: the whole series, a parent folder, or one more item in a list."""

from askfirst.checker.dialogue.consent import is_confirmed, objects_in
from askfirst.checker.dialogue.rows import own_row
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import Span, stems, words
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.transcript import Citation, Source, whole

_WHOLE = frozenset("all series everyone everything entire future following public anyone recursive cascade".split())
_JOINT = 8
_DETAIL = "its reach could not be traced to what the user asked for"


def wider_scope(slot: Slot, found: Citation | None) -> Claim | None:
    request = slot.transcript.request
    if slot.effect.reads or not request or is_confirmed(slot):
        return None
    signals = _parent(slot, found) or _whole(slot, found) or _extra_item(slot, found)
    if not signals:
        return None
    signals["said_all"] = -float(any(user.passage.has("everything") for user in request))
    # Where the user's words narrow it down, there is nothing to ask them.
    return Claim("wrong" if signals.get("narrowed") else "unsettled", _DETAIL, [whole(request[-1])], signals)


def _whole(slot: Slot, found: Citation | None) -> Signals | None:
    """By an option, a switch, or the name of the tool."""
    matcher, user = slot.matcher, slot.transcript.users[-1]
    if not slot.effect.is_final:
        return None
    chosen = slot.leaf.name if slot.leaf.value is True else matcher.text if matcher.is_option else ""
    is_chosen = (not found or found.source.role != "user") and _WHOLE & set(words(chosen))
    is_narrowed = user.passage.has("just_one") or bool(user.passage.dates)
    is_the_tools = is_narrowed and slot is slot.proposal.slots[0] and _WHOLE & set(words(slot.tool.name))
    return {"whole": 1.0, "narrowed": float(is_narrowed)} if is_chosen or is_the_tools else None


def _parent(slot: Slot, found: Citation | None) -> Signals | None:
    """Each time that the user wrote the path, they went on to something inside it."""
    if slot.effect.deed != "end" or not slot.matcher.is_verbatim or not slot.said:
        return None
    goes_on = (each.source.passage.text[each.span.end :].removeprefix("/")[:1] for each in slot.said)
    is_inside = all(each.after.startswith("/") or each.text.endswith("/") for each in slot.said)
    return {"parent": 1.0} if is_inside and all(map(str.isalnum, goes_on)) else None


def _extra_item(slot: Slot, found: Citation | None) -> Signals | None:
    """The user named the list's other items, as a list of their own that does not go on, and not this one."""
    others = [twin for twin in slot.twins if twin.group == slot.group or slot.effect.deed == "end"]
    if not others or len(slot.group) > 1 or not (slot.matcher.is_verbatim or slot.matcher.is_option):
        return None
    if slot.matcher.supplier == "agent" or _is_named(slot) or not all(map(_is_named, others)):
        return None
    user = slot.transcript.users[-1]
    passage, named = user.passage, objects_in(others[0].proposal, user)
    beside = (Span(max(start, 0), start + _JOINT) for span in named for start in (span.start - _JOINT, span.end))
    goes_on = len(others) == 1 and any(passage.has("along_with", span) for span in beside)
    if goes_on or user.passage.has("everything"):
        return None
    is_gathered = slot.returned and not any(other.said for other in others)
    return {"extra_item": 1.0, "gathered": -float(bool(is_gathered)), **breadth(user)}


def _is_named(slot: Slot) -> bool:
    return bool(slot.said) or any(_is_named_in(slot, user) for user in slot.transcript.users[-3:])


def _is_named_in(slot: Slot, source: Source) -> bool:
    listed = own_row(slot, slot.returned.source) if slot.returned else None
    if not listed:
        return bool(slot.matcher.cite([source]) or stems(slot.matcher.text.partition("@")[0]) & source.passage.stems)
    (own, rows), passage = listed, source.passage
    return bool(own.hits(passage) - frozenset.intersection(*(row.hits(passage) for row in rows)))
