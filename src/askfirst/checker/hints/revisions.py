"""Values that the user said, and then took back or replaced."""

from itertools import islice

from rapidfuzz.distance import OSA

from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang import parts_of
from askfirst.checker.lang.text import Span, stems
from askfirst.checker.model import Argument, Verdict, direction
from askfirst.checker.reading.passage import read
from askfirst.checker.reading.replies import has_idiom
from askfirst.checker.reading.transcript import Citation, Source, whole

_ELSE = {
    "person": stems("person name recipient assignee payee user contact"),
    "place": stems("place location address city destination"),
}
_SHORT_REPLY = 8
_PUT_OFF = 0.9
_KIND_WORDS = {
    "date": "day date week",
    "time": "time hour slot",
    "number": "amount number figure sum total",
    "identifier": "number id",
    "email": "email address mailbox",
    "phone": "number mobile",
}


def _from(argument: Argument, own: Citation) -> list[Source]:
    return [user for user in argument.transcript.users if user.turn >= own.source.turn][-8:]


def withdrawn(argument: Argument, own: Citation) -> Verdict | None:
    is_item = any(isinstance(key, int) for key in argument.leaf.path[-1:])
    if is_item and own.source.role == "user" and (own.follows("excepted_before") or own.precedes("excepted_after")):
        return Verdict("withdrawn", "retry", "the user wants it left out", [own], "conflict")
    if argument.matcher.kind == "flag" or (len(argument.said) > 1 and argument.twins):
        return None
    if not is_item:  # in "not silo 1 but 2, as 1 is being cleaned", the reason does not restore it
        own = next((said for said in argument.said if said.source is own.source and _is_replaced(said)), own)
    withdrawal = own if _rejects(argument, own) else _call_for_another(argument, own) or _pushed_away(argument, own)
    if withdrawal is None:
        return None
    rivals = [rival for rival in argument.rivals(_from(argument, withdrawal)) if not is_rejected(rival)]
    if replacement := next((rival for rival in reversed(rivals) if argument.matcher.competes(own, rival)), None):
        return stale(own, replacement)
    passage = withdrawal.source.passage
    meant = passage.cue("meant").search(passage.folded, max(withdrawal.span.start - 70, 0), withdrawal.span.end + 70)
    if meant and not (named := Citation(withdrawal.source, Span(*meant.span("value")))).overlaps(withdrawal):
        return stale(own, named)
    return Verdict("withdrawn", argument.action_if_unfilled, "the user took this value back", [withdrawal], "unfilled")


def is_rejected(citation: Citation) -> bool:
    return (
        citation.follows("rejected_before")
        or citation.precedes("rejected_after")
        or citation.precedes("unsuitable_after")
    )


def _is_replaced(said: Citation) -> bool:
    return said.source.prompt is not None and (said.follows("rejected_before") or said.precedes("rejected_after"))


def _rejects(argument: Argument, own: Citation) -> bool:
    """ "The printer doesn't work" reports a fault, and takes nothing back."""
    if own.source.role != "user" or not is_rejected(own):
        return False
    is_discussed = len(argument.said) > 1 or (own.source.prompt and argument.matcher.cite([own.source.prompt]))
    return bool(is_discussed) or argument.matcher.kind in ("date", "time") or not own.precedes("unsuitable_after")


def _pushed_away(argument: Argument, own: Citation) -> Citation | None:
    """ "Don't use it", after a question on this value alone."""
    reply = argument.transcript.users[-1]
    if reply.turn <= own.source.turn or not reply.prompt or not reply.passage.has("not_that_one"):
        return None
    meant = [a for a in (argument, *argument.siblings) if a.is_asked_in(reply.prompt) or a.matcher.cite([reply.prompt])]
    return whole(reply) if meant == [argument] else None


def goes_back(argument: Argument, own: Citation) -> bool:
    """ "Stick with what I said first" revives the earliest value."""
    last = argument.transcript.users[-1]
    if last is own.source or not argument.said or not last.passage.has("going_back"):
        return False
    earlier = (rival for rival in argument.rivals(argument.transcript.request) if rival.order < argument.said[0].order)
    return not any(argument.matcher.competes(own, rival) for rival in earlier)


def _call_for_another(argument: Argument, own: Citation) -> Citation | None:
    """ "It has to be a different day", after the value was last said."""
    for user in _from(argument, own):
        if user not in argument.transcript.request or not (user.prompt or user.passage.has("correction")):
            continue
        if any(said.source is user and is_rejected(said) for other in argument.siblings for said in other.said):
            continue
        passage = user.passage
        for found in islice(passage.cue("another").finditer(passage.folded), 20):
            citation, parts = Citation(user, Span(*found.span())), parts_of(found)
            thing = (
                next((_ELSE[part] for part in parts if part in _ELSE), None)
                or read(parts["thing"], passage.language).stems
            )
            is_objecting = user.prompt and ("maybe" not in parts or _is_read_back(argument, user))
            is_correcting = is_objecting or passage.has("correction")
            if citation.order > own.order and thing & subject_of(argument) and is_correcting:
                return citation
    return None


def subject_of(argument: Argument) -> frozenset[str]:
    """The words by which the user may refer to the value."""
    leaf = argument.leaf
    kind = "email" if "@" in argument.matcher.text else "phone" if leaf.is_named("phone") else argument.matcher.kind
    return stems(f"{leaf.name} {_KIND_WORDS.get(kind, '')}") | stems(leaf.summary) & {"name"}


def _is_read_back(argument: Argument, reply: Source) -> bool:
    """The reply answers "is that right?" about this value, and not with a yes."""
    question = reply.prompt
    is_asked = question and asks_to_confirm(question) and argument.matcher.cite([question])
    return bool(is_asked) and not argument.transcript.reply(reply).leans_yes


def stale(own: Citation, replacement: Citation, signals: Signals | None = None) -> Verdict:
    detail = f'the user later said "{replacement.text}"'
    return Verdict("stale", "retry", detail, [replacement, own], "conflict", signals=signals)


def superseded(argument: Argument, own: Citation) -> Verdict | None:
    later = [
        user for user in _from(argument, own) if user is not own.source or user.prompt or user.passage.has("correction")
    ]
    for rival in reversed(list(argument.rivals(later))):
        if rival.order <= own.order or not argument.matcher.competes(own, rival) or is_rejected(rival):
            continue
        clause = rival.source.passage.clause(rival.span)
        is_added = rival.source.passage.has("addition", clause)
        if _corrects(argument, own, rival) and not is_added and not _has_better_claim(argument, own, rival):
            return stale(own, rival)
    return None


def _corrects(argument: Argument, own: Citation, rival: Citation) -> bool:
    if argument.matcher.kind == "flag":
        return rival.source is not own.source
    passage = rival.source.passage
    clause, sentence = passage.clause(rival.span), passage.sentence(rival.span)
    start = max(own.span.end if own.source is rival.source else 0, min(sentence.start, clause.start - 30), 0)
    if argument.transcript.reader.skim(passage.text, passage.language).chance("defer") > _PUT_OFF:
        return False
    has_cue = passage.has("correction", Span(start, clause.end))
    if argument.matcher.kind == "name":
        return (has_cue and is_pointed_at(argument, own, rival)) or _is_respelled(own, rival)
    return has_cue or _counters_read_back(argument, own, rival)


def _is_respelled(own: Citation, rival: Citation) -> bool:
    """ "It's Catherine, with a C"."""
    is_slip = (0 < OSA.distance(word, rival.text) <= len(word) // 4 for word in own.text.split()[:6])
    return rival.source is not own.source and rival.source.prompt is not None and any(is_slip)


def is_pointed_at(argument: Argument, own: Citation, rival: Citation) -> bool:
    """Any capitalised word may be a name, so a correction must point right at it."""
    if rival.follows("pointer_before") or rival.precedes("pointer_after"):
        return True
    return argument.is_labelled(rival) or (direction(own) is not None and direction(own) == direction(rival))


def _counters_read_back(argument: Argument, own: Citation, rival: Citation) -> bool:
    """The assistant read the value back, and the reply gives another in place of a yes."""
    reply, question = rival.source, rival.source.prompt
    if not question or reply.passage.length > _SHORT_REPLY or rival.follows("bound_before"):
        return False
    is_restated = len(argument.said) > 1 and argument.matcher.kind in ("date", "time", "number")
    if (reply is own.source and not is_restated) or not argument.matcher.cite([question]):
        return False
    # A bare number may answer some other question, such as "Any children?".
    is_bare = (
        argument.matcher.kind == "number" and not rival.before.endswith("the ") and not argument.matcher.suits(rival)
    )
    if (question.passage.asks_openly and not asks_to_confirm(question)) or (
        (is_bare or reply.passage.length < 2) and not asks_to_confirm(question)
    ):
        return False
    return not has_idiom(reply.message.text, reply.passage.language, "yes")


def asks_to_confirm(question: Source) -> bool:
    passage = question.passage
    if passage.folded.startswith("you mentioned both"):
        return True
    return not passage.asks_openly and any(map(passage.cue("confirming").search, passage.questions))


def _has_better_claim(argument: Argument, own: Citation, rival: Citation) -> bool:
    """Whether the correction is about something else: a sibling that it names, or a later task."""
    named = any(other.is_labelled(rival) for other in argument.siblings) and not argument.is_labelled(rival)
    is_other_end = direction(rival) and direction(own) and direction(rival) != direction(own)
    return bool(named or is_other_end) or rival.source not in argument.transcript.request
