"""Values that the user said, and then took back or replaced."""

import re
from itertools import islice

from askfirst.grounding.arguments import Argument, Verdict, direction
from askfirst.grounding.replies import starts_with_yes
from askfirst.grounding.text import Span, stems
from askfirst.grounding.transcript import Citation, Source

_LEAD = r"(?:(?:on|at|to|in|for|from|the|my|an?|it|that) ){0,3}[\"'$€£#]?$"
_REJECTED = re.compile(
    rf"(?:(?<!or )(?<!why )(?<!if )\bnot|\binstead of|\brather than|\banything but|\bother than|\bno longer"
    rf"(?: use| have)?"
    rf"|\b(?:don'?t|do not|never) use|\b(?:can'?t|cannot) (?:do|make)|\bforget(?: about)?|\bscratch|\bignore) {_LEAD}"
)
_REJECTED_AFTER = re.compile(
    r"^\W{0,2}(?:\w+ )?(?:(?:doesn'?t|does not|won'?t|will not|no longer) (?:work|suit|do)s?(?: for (?:me|us)"
    r"|\W*$| any| after)"
    r"|(?:is|was) (?:wrong|incorrect|no good|a typo|a mistake|the wrong|my old|the old|not right))"
)
CORRECTION = re.compile(
    r"\b(?:actually|instead|rather|sorry|correction|oops|wait|hold on|hang on|typo|mistake|meant|i mean|scratch that"
    r"|second thoughts?|changed my mind|make (?:it|that|them)|should (?:be|have)|(?:change|switch|move|bump|push) "
    r"(?:it|that|them)"
    r"|let'?s (?:do|say|go with|make)|perdon|mejor|doch|lieber|plutot)\b|^(?:(?:oh|ah|hm+),? )?no\b(?! thank| problem"
    r"|,? not )|아니|말고|改成|不对"
)
_ANOTHER = re.compile(
    r"\b(?:different|wrong|old|not the right|(?P<or_more>another|some other|new)|(?:ignore|disregard|scratch"
    r"|forget|drop|remove|without|don'?t use) th(?:at|e))"
    r" (?P<thing>\w+(?: \w+)?)|\b(?P<who>some(?:one|body|where)) else|\b(?:leave|take) th"
    r"(?:at|e) (?P<left>\w+) (?:off|out)"
    r"|\bthat (?P<faulty>\w+(?: \w+)??)(?:(?:'s| is| was) (?:wrong|incorrect|no good|not right|out of date)"
    r"| (?:isn'?t right|(?:doesn'?t|does not|won'?t|no longer) (?:work|suit)))"
)
_ELSE = {
    "someone": "person name recipient assignee payee user contact",
    "somewhere": "place location address city destination",
}
_POINTER = re.compile(
    r"(?:^|\b(?:meant?|make (?:it|that)|(?:it|that) to|go with|let's do|actually|rather|use|want(?:ed|s)?|it's)) ?$"
)
ADDITION = re.compile(r"\b(?:also|too|another|as well|then|plus|other|each|more|extra|second|both)\b")
_CONFIRMING = re.compile(r"\b(?:right|correct|ok(?:ay)?|confirm|go ahead|proceed|shall i|should i|sounds?)\b")
_BOUND = re.compile(r"\b(?:by|until|till|before|after|since) $")
_MEANT = re.compile(r"\b(?:meant?|use|it's|make (?:it|that)) (?P<value>[^,.]{1,40}?),? (?:and )?not $")
_SHORT_REPLY = 8
_KIND_WORDS = {
    "date": "day date week",
    "time": "time hour slot",
    "number": "amount number figure sum total",
    "identifier": "number id",
}


def _from(argument: Argument, own: Citation) -> list[Source]:
    return [user for user in argument.transcript.users if user.turn >= own.source.turn][-8:]


def withdrawn(argument: Argument, own: Citation) -> Verdict | None:
    if argument.matcher.kind == "flag" or (len(argument.said) > 1 and argument.twins):
        return None
    withdrawal = own if own.source.role == "user" and is_rejected(own) else _call_for_another(argument, own)
    if withdrawal is None:
        return None
    rivals = [rival for rival in argument.rivals(_from(argument, withdrawal)) if not is_rejected(rival)]
    if replacement := next((rival for rival in reversed(rivals) if argument.matcher.competes(own, rival)), None):
        return _stale(own, replacement)
    if meant := _MEANT.search(own.source.passage.folded, max(own.span.start - 70, 0), own.span.start):
        return _stale(own, Citation(own.source, Span(*meant.span("value"))))
    return Verdict("withdrawn", argument.action_if_unfilled, "the user took this value back", [withdrawal], "unfilled")


def is_rejected(citation: Citation) -> bool:
    if re.search(r"(?:don'?t|not|never) forget", citation.before):
        return False
    return bool(_REJECTED.search(citation.before) or _REJECTED_AFTER.match(citation.after))


def _call_for_another(argument: Argument, own: Citation) -> Citation | None:
    """ "It has to be a different day", after the value was last said."""
    subject = argument.leaf.name_stems | stems(argument.leaf.name) | stems(_KIND_WORDS.get(argument.matcher.kind, ""))
    for user in _from(argument, own):
        if user not in argument.transcript.request:
            continue
        for found in islice(_ANOTHER.finditer(user.passage.folded), 20):
            citation = Citation(user, Span(*found.span()))
            thing = found["thing"] or found["left"] or found["faulty"] or _ELSE.get(found["who"], _ELSE["someone"])
            is_correcting = (user.prompt and not found["or_more"]) or CORRECTION.search(user.passage.folded)
            if citation.order > own.order and stems(thing) & subject and is_correcting:
                return citation
    return None


def _stale(own: Citation, replacement: Citation) -> Verdict:
    return Verdict("stale", "retry", f'the user later said "{replacement.text}"', [replacement, own], "conflict")


def superseded(argument: Argument, own: Citation) -> Verdict | None:
    for rival in reversed(list(argument.rivals(_from(argument, own)))):
        if rival.order <= own.order or not argument.matcher.competes(own, rival) or is_rejected(rival):
            continue
        clause = rival.source.passage.clause(rival.span)
        is_added = ADDITION.search(rival.source.passage.folded, clause.start, clause.end)
        if _corrects(argument, own, rival) and not is_added and not _has_better_claim(argument, own, rival):
            return _stale(own, rival)
    return None


def _corrects(argument: Argument, own: Citation, rival: Citation) -> bool:
    if argument.matcher.kind == "flag":
        return rival.source is not own.source
    passage = rival.source.passage
    clause, sentence = passage.clause(rival.span), passage.sentence(rival.span)
    start = max(own.span.end if own.source is rival.source else 0, min(sentence.start, clause.start - 30), 0)
    has_cue = CORRECTION.search(passage.folded[start : clause.end]) is not None
    if argument.matcher.kind == "name":
        return has_cue and _is_pointed_at(argument, own, rival)
    return has_cue or _counters_read_back(argument, own, rival)


def _is_pointed_at(argument: Argument, own: Citation, rival: Citation) -> bool:
    """Any capitalised word may be a name, so a correction must point right at it."""
    if _POINTER.search(rival.before) or rival.after.startswith((" instead", " not")):
        return True
    return argument.is_labelled(rival) or (direction(own) is not None and direction(own) == direction(rival))


def _counters_read_back(argument: Argument, own: Citation, rival: Citation) -> bool:
    """The assistant read the value back, and the short reply gives another in place of a yes."""
    reply, question = rival.source, rival.source.prompt
    if reply is own.source or not question or len(reply.passage.stems) > _SHORT_REPLY:
        return False
    if not _asks_to_confirm(question) or _BOUND.search(rival.before) or not argument.matcher.cite([question]):
        return False
    return not starts_with_yes(reply.message.text) and argument.transcript.reply(reply).kind != "accept"


def _asks_to_confirm(question: Source) -> bool:
    passage = question.passage
    if passage.folded.startswith("you mentioned both"):
        return True
    return not passage.asks_openly and any(map(_CONFIRMING.search, passage.questions))


def _has_better_claim(argument: Argument, own: Citation, rival: Citation) -> bool:
    """Whether the correction is about something else: a sibling that it names, or a later task."""
    named = any(other.is_labelled(rival) for other in argument.siblings) and not argument.is_labelled(rival)
    is_other_end = direction(rival) and direction(own) and direction(rival) != direction(own)
    return bool(named or is_other_end) or rival.source not in argument.transcript.request
