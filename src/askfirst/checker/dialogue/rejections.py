"""Words by which the user turns a value down, or points at one in its place."""

from askfirst.checker.dialogue.labels import direction, is_labelled
from askfirst.checker.lang import GERMAN
from askfirst.checker.lang.text import Span
from askfirst.checker.model import Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.replies import has_idiom
from askfirst.checker.parsing.transcript import Citation, Source

_SURE = 0.8
_ABOUT_THE_REJECTED = (
    r"old|current|previous|original|exclude\w*|avoid\w*|remove\w*|block\w*|without|except|allerg\w*|ignore\w*"
)


def is_rejected(citation: Citation) -> bool:
    is_unsuitable = citation.precedes("rejected_after") or citation.precedes("unsuitable_after")
    return is_unsuitable or citation.follows("rejected_before")


def is_pointed_at(slot: Slot, own: Citation, rival: Citation) -> bool:
    """Any capitalised word may be a name, so a correction must point right at it."""
    if rival.follows("pointer_before") or rival.precedes("pointer_after"):
        return True
    return is_labelled(slot, rival) or (direction(own) is not None and direction(own) == direction(rival))


def may_be_revised(slot: Slot, own: Citation) -> bool:
    """Not a setting, a parameter that is for what was rejected, or a value revived by "what I said first"."""
    if slot.matcher.supplier == "agent" and not slot.effect.is_final:
        return False
    if not slot.transcript.users or slot.leaf.is_named(_ABOUT_THE_REJECTED):
        return False
    last = slot.transcript.users[-1]
    if last is own.source or not slot.said or not last.passage.has("going_back"):
        return True
    earlier = (rival for rival in slot.rivals(slot.transcript.request) if rival.order < slot.said[0].order)
    return any(slot.matcher.competes(own, rival) for rival in earlier)


def is_for_several(slot: Slot) -> bool:
    """In "oat milk for Ann, and not oat for Bo", what is rejected for one call or item holds for another."""
    return bool(slot.twins) and len(slot.said) > 1 and slot.said[-1].source is slot.said[-2].source


def since(slot: Slot, own: Citation) -> list[Source]:
    """The user's last few messages, from the one with these words on."""
    return [user for user in slot.transcript.users[-8:] if user.turn >= own.source.turn]


def asks_to_confirm(question: Source) -> bool:
    passage = question.passage
    if passage.has("both_mentioned"):
        return True
    return not passage.asks_openly and any(map(passage.cue("confirming").search, passage.questions))


def is_read_back(slot: Slot, reply: Source) -> bool:
    return reply.prompt is not None and bool(slot.matcher.cite([reply.prompt]))


def rejection_of(slot: Slot, own: Citation) -> Citation | None:
    """The mention that the user turns down. "The printer doesn't work" reports a fault, and takes nothing back."""
    if not isinstance(
        slot.leaf.path[-1], int
    ):  # in "not silo 1 but 2, as 1 is being cleaned", the reason restores nothing
        same = (said for said in slot.said if said.source is own.source and said.source.prompt)
        own = next((said for said in same if said.follows("rejected_before") or said.precedes("rejected_after")), own)
    if own.source.role != "user" or not is_rejected(own):
        return None
    is_discussed = len(slot.said) > 1 or is_read_back(slot, own.source)
    return own if is_discussed or slot.matcher.is_calendar or not own.precedes("unsuitable_after") else None


def replacement_of(slot: Slot, own: Citation) -> Citation | None:
    """What the user gave in place of a value that they turned down."""
    if not (rejected := rejection_of(slot, own)):
        return None
    rivals = [rival for rival in slot.rivals(since(slot, rejected)) if not is_rejected(rival)]
    if rival := next((rival for rival in reversed(rivals) if slot.matcher.competes(own, rival)), None):
        return rival
    passage = rejected.source.passage
    meant = passage.cue("meant").search(passage.folded, max(rejected.span.start - 70, 0), rejected.span.end + 70)
    named = Citation(rejected.source, Span(*meant.span("value"))) if meant else None
    return named if named and not named.overlaps(rejected) else None


def is_disputable(slot: Slot, own: Citation) -> bool:
    """The assistant has just read the value back, and the reply is no plain yes."""
    transcript, reply = slot.transcript, slot.transcript.users[-1]
    question, passage = reply.prompt, reply.passage
    if not question or reply is not transcript.sources[-1] or not slot.said or slot.said[0].source is reply:
        return False
    if passage.has("going_back") or not (read_back := slot.matcher.cite([question])):
        return False
    if transcript.reply(reply).chance("accept", "delegate") > _SURE and not any(
        map(slot.matcher.suits, slot.rivals([reply]))
    ):
        return False
    if has_idiom(passage.text, passage.language, "yes") and (own.source is reply or not passage.has("correction")):
        return False
    # A bare number may answer some other question, as after "Four at seven. Any children?".
    is_bare = question.passage.questions and passage.folded.strip(" .").isdigit() and not asks_to_confirm(question)
    return not is_bare or any(each.span.overlaps(question.passage.sentences[-1]) for each in read_back)


def counter_offer(slot: Slot, own: Citation) -> Citation | None:
    """Another value in the last reply. One that is listed along with this one, as in "A and B", is none."""
    reply = slot.transcript.users[-1]
    for rival in slot.rivals([reply]):
        is_bound = rival.follows("bound_before") or is_rejected(rival)
        is_a_reason = isinstance(rival.span, Quantity) and rival.span.noun and not slot.matcher.suits(rival)
        is_a_noun = reply.passage.language is GERMAN and slot.matcher.is_name and not is_pointed_at(slot, own, rival)
        is_beside = own.source is reply and not (slot.matcher.is_figure and len(reply.passage.clauses) > 1)
        if slot.matcher.competes(own, rival) and not (is_bound or is_a_reason or is_a_noun or is_beside):
            return rival
    return None
