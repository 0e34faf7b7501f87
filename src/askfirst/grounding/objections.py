"""Reasons to stop a value although the user did say it."""

import re

from askfirst.core.decision import Action
from askfirst.grounding.arguments import Argument, Verdict, direction
from askfirst.grounding.mentions.dates import Day
from askfirst.grounding.mentions.numbers import Quantity
from askfirst.grounding.mentions.units import UNITS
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
_CORRECTION = re.compile(
    r"\b(?:actually|instead|rather|sorry|correction|oops|wait|hold on|hang on|typo|mistake|meant|i mean|scratch that"
    r"|second thoughts?|changed my mind|make (?:it|that|them)|should (?:be|have)|(?:change|switch|move|bump) "
    r"(?:it|that|them)"
    r"|let'?s (?:do|say|go with|make)|perdon|mejor|doch|lieber|plutot)\b|^(?:oh,? )?no\b(?! thank| problem"
    r"|,? not )|아니|말고|改成|不对"
)
_ANOTHER = re.compile(
    r"\b(?:different|wrong|old|not the right|(?P<or_more>another|some other|new)|(?:ignore|disregard|scratch"
    r"|forget|drop|remove|without) th(?:at|e))"
    r" (?P<thing>\w+(?: \w+)?)|\b(?P<who>some(?:one|body|where)) else|\b(?:leave|take) th"
    r"(?:at|e) (?P<left>\w+) (?:off|out)"
)
_ELSE = {
    "someone": "person name recipient assignee payee user contact",
    "somewhere": "place location address city destination",
}
_POINTER = re.compile(
    r"(?:^|\b(?:meant?|make (?:it|that)|(?:it|that) to|go with|let's do|actually|rather|use|want(?:ed|s)?|it's)) ?$"
)
_ADDITION = re.compile(r"\b(?:also|too|another|as well|then|plus|other|each|more|extra|second|both)\b")
_SHARED = re.compile(r"\b(?:same|both|each|all|every|square|equal\w*|that day|there|round ?trip|respectively)\b")
_ABOUT_THE_REJECTED = (
    r"old|current|previous|original|exclude\w*|avoid\w*|remove\w*|block\w*|without|except|allerg\w*|ignore\w*"
)
_KIND_WORDS = {"date": "day date week", "time": "time hour slot", "number": "amount number", "identifier": "number id"}
_UNIT_STEMS = stems(" ".join(UNITS))
_MAX_COMPARED = 60


def object_to(argument: Argument, own: Citation) -> Verdict | None:
    """`own` is the latest place where the value was stated or offered."""
    if len(argument.batch) > _MAX_COMPARED:
        return None
    may_be_rejected = argument.leaf.is_named(_ABOUT_THE_REJECTED)
    checks = (*(() if may_be_rejected else (_withdrawn, _superseded, _contradicted)), _misplaced, _mispaired, _borrowed)
    return next((verdict for check in checks if (verdict := check(argument, own))), None)


def _from(argument: Argument, own: Citation) -> list[Source]:
    return [user for user in argument.transcript.users if user.turn >= own.source.turn][-8:]


def _withdrawn(argument: Argument, own: Citation) -> Verdict | None:
    if argument.matcher.kind == "flag" or (len(argument.said) > 1 and argument.twins):
        return None
    withdrawal = own if own.source.role == "user" and _is_rejected(own) else _call_for_another(argument, own)
    if withdrawal is None:
        return None
    rivals = [rival for rival in argument.rivals(_from(argument, withdrawal)) if not _is_rejected(rival)]
    if replacement := next((rival for rival in reversed(rivals) if argument.matcher.competes(own, rival)), None):
        return _stale(own, replacement)
    return Verdict(
        "withdrawn",
        "ask" if argument.leaf.is_required else "retry",
        "the user took this value back",
        [withdrawal],
        "unfilled",
    )


def _is_rejected(citation: Citation) -> bool:
    if re.search(r"(?:don'?t|not|never) forget", citation.before):
        return False
    return bool(_REJECTED.search(citation.before) or _REJECTED_AFTER.match(citation.after))


def _call_for_another(argument: Argument, own: Citation) -> Citation | None:
    """ "It has to be a different day", after the value was last said."""
    subject = argument.leaf.name_stems | stems(argument.leaf.name) | stems(_KIND_WORDS.get(argument.matcher.kind, ""))
    for user in _from(argument, own):
        for found in _ANOTHER.finditer(user.passage.folded) if user in argument.transcript.request else ():
            citation = Citation(user, Span(*found.span()))
            thing = found["thing"] or found["left"] or _ELSE.get(found["who"], _ELSE["someone"])
            is_correcting = (user.prompt and not found["or_more"]) or _CORRECTION.search(user.passage.folded)
            if citation.order > own.order and stems(thing) & subject and is_correcting:
                return citation
    return None


def _stale(own: Citation, replacement: Citation) -> Verdict:
    return Verdict("stale", "retry", f'the user later said "{replacement.text}"', [replacement, own], "conflict")


def _superseded(argument: Argument, own: Citation) -> Verdict | None:
    for rival in reversed(list(argument.rivals(_from(argument, own)))):
        if rival.order <= own.order or not argument.matcher.competes(own, rival) or _is_rejected(rival):
            continue
        passage = rival.source.passage
        clause, sentence = passage.clause(rival.span), passage.sentence(rival.span)
        start = max(own.span.end if own.source is rival.source else 0, min(sentence.start, clause.start - 30), 0)
        is_corrected: object = _CORRECTION.search(passage.folded[start : clause.end])
        if argument.matcher.kind == "name":
            # Any capitalised word is a candidate, so the correction must point right at it.
            points_at_it = (
                _POINTER.search(rival.before)
                or rival.after.startswith((" instead", " not"))
                or argument.is_labelled(rival)
            )
            is_corrected = is_corrected and (points_at_it or (direction(own) and direction(own) == direction(rival)))
        elif argument.matcher.kind == "flag":
            is_corrected = rival.source is not own.source
        if (
            is_corrected
            and not _ADDITION.search(passage.folded, clause.start, clause.end)
            and not _has_better_claim(argument, own, rival)
        ):
            return _stale(own, rival)
    return None


def _has_better_claim(argument: Argument, own: Citation, rival: Citation) -> bool:
    """Whether the correction is about something else: a sibling that it names, or a later task."""
    named = any(other.is_labelled(rival) for other in argument.siblings) and not argument.is_labelled(rival)
    is_other_end = direction(rival) and direction(own) and direction(rival) != direction(own)
    return bool(named or is_other_end) or rival.source not in argument.transcript.request


def _contradicted(argument: Argument, own: Citation) -> Verdict | None:
    """Two values for one thing, with nothing to say that one corrects the other."""
    if (
        own.source not in argument.transcript.request
        or argument.transcript.sources[-1].role != "user"
        or argument.twins
    ):
        return None
    rival = _wrong_weekday(argument, own) or next(
        (r for r in argument.rivals(argument.transcript.request) if _is_same_matter(argument, own, r)), None
    )
    if rival is None:
        return None
    both = sorted((own, rival), key=lambda citation: citation.order)
    detail = f'the user said both "{both[0].text}" and "{both[1].text}"'
    return Verdict("contradiction", "ask", detail, both, "conflict", tuple(citation.text for citation in both))


def _wrong_weekday(argument: Argument, own: Citation) -> Citation | None:
    days, today = getattr(argument.matcher, "days", ()), argument.transcript.clock.today
    if not isinstance(own.span, Day) or not own.span.day or not today or own.span.year:
        return None
    for mention in own.source.passage.dates:
        if mention.introduces(own.span, own.source.passage.folded) and all(
            day.weekday() != mention.weekday for day in days
        ):
            return Citation(own.source, mention)
    return None


def _is_same_matter(argument: Argument, own: Citation, rival: Citation) -> bool:
    first, second = sorted((own, rival), key=lambda citation: citation.order)
    passage = second.source.passage
    sentence = passage.sentence(second.span)
    if (
        _is_rejected(rival)
        or _CORRECTION.search(passage.folded)
        or _ADDITION.search(passage.folded, sentence.start, sentence.end)
    ):
        return False
    if first.source is second.source and sentence.contains(first.span):
        between = passage.folded[first.span.end : second.span.start]
        is_unsure = re.search(
            r"\b(?:not sure|can'?t remember|don'?t (?:know|remember)|either .* or .* forget|or was it)\b",
            passage.folded,
        )
        return bool(is_unsure and re.fullmatch(r"\W*or(?: \w+){0,3}\W*", between))
    if second is own and first.source is not second.source:
        return False  # later words override earlier ones
    if isinstance(own.span, Quantity) and isinstance(rival.span, Quantity):
        return own.span.noun == rival.span.noun and own.span.noun in argument.leaf.topic - _UNIT_STEMS
    return argument.matcher.kind in ("date", "time") and argument.is_labelled(own) and argument.is_labelled(rival)


def _same_kind(argument: Argument) -> list[Argument]:
    return [other for other in argument.siblings if _family(other) == _family(argument) and other.slot != argument.slot]


def _family(argument: Argument) -> str:
    kind = argument.matcher.kind
    return "name" if kind in ("identifier", "address", "code") else kind


def _misplaced(argument: Argument, own: Citation) -> Verdict | None:
    """The user gave this value for another parameter."""
    if own.source not in argument.transcript.request or argument.matcher.kind == "flag":
        return None
    said = [citation for citation in argument.said if citation.source in argument.transcript.request]
    for other in _same_kind(argument):
        is_theirs = all(other.is_tagged(c, argument) and not argument.is_tagged(c, other) for c in said)
        if not said or not is_theirs or other.leaf.value == argument.leaf.value:
            continue
        detail = f"the user gave this value for {other.leaf.name}"
        if other.said and not any(other.is_tagged(citation, argument) for citation in other.said):
            is_swap = any(argument.is_tagged(citation, other) for citation in other.said) or (
                argument.end and other.end
            )
            return Verdict("misplaced", "retry", detail, [own], "conflict") if is_swap and not argument.twins else None
        if other.leaf.is_required and not other.matcher.cite(argument.transcript.sources):
            action: Action = "ask" if argument.leaf.is_required else "retry"
            return Verdict("misplaced", action, detail, [own], "unfilled", signals={"borrowed": 1.0})
    return None


def _mispaired(argument: Argument, own: Citation) -> Verdict | None:
    """In parallel calls or list items, the value belongs with another of them."""
    twins = argument.twins
    if not twins or argument.matcher.kind not in ("number", "date", "time", "choice") or len(argument.said) > 1:
        return None
    passage = own.source.passage
    if own.source.role != "user" or _SHARED.search(passage.folded):
        return None
    twin_marks = {c.span for twin in twins for other in twin.siblings for c in other.said if c.source is own.source}
    marks = {c.span for other in argument.siblings for c in other.said if c.source is own.source}
    clauses = {passage.clause(span) for span in marks - twin_marks}
    home = passage.clause(own.span)
    if len(clauses) != 1 or home in clauses or not any(map(home.contains, twin_marks - marks)):
        return None
    (clause,) = clauses
    beside = [
        s for s in argument.matcher.candidates(own.source) if clause.contains(s) and not any(map(s.overlaps, marks))
    ]
    if len(beside) == 1 and argument.matcher.competes(own, right := Citation(own.source, beside[0])):
        return Verdict("misplaced", "retry", f'for this one the user said "{right.text}"', [right, own], "conflict")
    return None


def _borrowed(argument: Argument, own: Citation) -> Verdict | None:
    """One mention fills two parameters, and nothing says that they are the same."""
    if (
        len(argument.said) != 1
        or argument.matcher.kind == "flag"
        or any(_SHARED.search(u.passage.folded) for u in argument.transcript.request)
    ):
        return None
    for other in _same_kind(argument):
        if other.matcher.text != argument.matcher.text or len(other.said) != 1 or not other.said[0].overlaps(own):
            continue
        mine, theirs = argument.leaf.name_stems, other.leaf.name_stems
        claims = [
            (a.is_labelled(own, apart), a.is_asked_in(own.source.prompt), -argument.batch.index(a))
            for a, apart in ((argument, theirs), (other, mine))
        ]
        is_for_both = (
            " and " in own.source.passage.folded[max(own.span.start - 30, 0) : own.span.start]
            and claims[1][0]
            and argument.leaf.topic
            & stems(own.source.passage.text[max(own.span.start - 45, 0) : own.span.start].partition(" and ")[0])
        )
        if claims[0] < claims[1] and not is_for_both and argument.leaf.schema.get("default") != argument.leaf.value:
            is_given = any(argument.matcher.competes(own, r) for r in argument.rivals(argument.transcript.request))
            action: Action = "retry" if is_given or not argument.leaf.is_required else "ask"
            signals = {"borrowed": 1.0, "rival": float(is_given), "two_ends": float(bool(argument.end and other.end))}
            return Verdict(
                "misplaced",
                action,
                f"the user gave this value for {other.leaf.name}",
                [own],
                "unfilled",
                signals=signals,
            )
    return None
