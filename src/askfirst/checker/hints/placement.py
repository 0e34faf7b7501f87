"""Values that the user gave, but for another parameter, call or item."""

from askfirst.checker.kinds.number import NumberMatcher, implied
from askfirst.checker.lang.text import Span, stems, words
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Argument, Verdict, direction, is_lookup
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.transcript import Citation, Source


def same_kind(argument: Argument) -> list[Argument]:
    return [other for other in argument.siblings if _family(other) == _family(argument) and other.slot != argument.slot]


def _family(argument: Argument) -> str:
    kind = argument.matcher.kind
    return "name" if kind in ("identifier", "address", "code") else kind


def misplaced(argument: Argument, own: Citation) -> Verdict | None:
    """The user gave this value for another parameter."""
    if own.source not in argument.transcript.request or argument.matcher.kind == "flag":
        return None
    said = [citation for citation in argument.said if citation.source in argument.transcript.request]
    for other in same_kind(argument):
        is_theirs = all(other.is_tagged(c, argument) and not argument.is_tagged(c, other) for c in said)
        if not said or not is_theirs or other.leaf.value == argument.leaf.value:
            continue
        detail = f"the user gave this value for {other.leaf.name}"
        if other.said and not any(other.is_tagged(citation, argument) for citation in other.said):
            return Verdict("misplaced", "retry", detail, [own], "conflict") if _is_swap(argument, other, own) else None
        if other.leaf.is_required and not other.matcher.cite(argument.transcript.sources):
            return Verdict(
                "misplaced", argument.action_if_unfilled, detail, [own], "unfilled", signals={"borrowed": 1.0}
            )
    return None


def _is_swap(argument: Argument, other: Argument, own: Citation) -> bool:
    if argument.twins:
        return False
    counts_the_other = isinstance(own.span, Quantity) and not own.span.unit and other.leaf.name_stems <= own.sequel
    is_route = argument.end is not None and other.end is not None
    return is_route or counts_the_other or any(argument.is_tagged(citation, other) for citation in other.said)


def mispaired(argument: Argument, own: Citation) -> Verdict | None:
    """In parallel calls or list items, the value belongs with another of them."""
    twins = argument.twins
    if not twins or argument.matcher.kind not in ("number", "date", "time", "choice", "name") or len(argument.said) > 1:
        return None
    passage = own.source.passage
    if own.source.role != "user" or passage.has("shared", passage.sentence(own.span)):
        return None
    marks, twin_marks = _marks([argument], own.source), _marks(twins, own.source)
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


def _marks(arguments: list[Argument], source: Source) -> set[Span]:
    """Where the message states the other values of those calls or items."""
    return {c.span for each in arguments for other in each.siblings for c in other.said if c.source is source}


def borrowed(argument: Argument, own: Citation) -> Verdict | None:
    """One mention fills two parameters, and nothing says that they are the same."""
    leaf, request = argument.leaf, argument.transcript.request
    if len(argument.said) != 1 or argument.matcher.kind == "flag" or leaf.schema.get("default") == leaf.value:
        return None
    for other in same_kind(argument):
        is_shared = other.matcher.text == argument.matcher.text and len(other.said) == 1 and other.said[0].overlaps(own)
        if not is_shared or _claim(argument, other, own) >= _claim(other, argument, own):
            continue
        if _serves_both(argument, other, own) or any(user.passage.has("shared") for user in request):
            continue
        is_given = any(argument.matcher.competes(own, rival) for rival in argument.rivals(request))
        action = "retry" if is_given else argument.action_if_unfilled
        signals = {"borrowed": 1.0, "rival": float(is_given), "two_ends": float(bool(argument.end and other.end))}
        detail = f"the user gave this value for {other.leaf.name}"
        return Verdict("misplaced", action, detail, [own], "unfilled", signals=signals)
    return None


def _serves_both(argument: Argument, other: Argument, own: Citation) -> bool:
    """One day may be a start and an end, and a number may also be that of the people named."""
    both = (argument, other)
    if argument.matcher.kind == "date":
        is_period = any(each.leaf.is_named("end|last|until|to") for each in both) and not direction(own)
        if len(own.source.passage.times) > 1 or (is_period and _is_whole(argument, own)):
            return True
    numbers = [each.matcher.number for each in both if isinstance(each.matcher, NumberMatcher)]
    is_a_party = argument.matcher.kind == "number" and any(
        implied.party(number, [], argument.transcript.request) for number in numbers
    )
    return is_a_party or _names_both(argument, other, own)


def _is_whole(argument: Argument, own: Citation) -> bool:
    """ "Friday off" starts and ends on Friday, unless more days are spoken of."""
    passage = own.source.passage
    is_longer = any(q.unit in ("day", "week", "month") and q.readings[0] > 1 for q in passage.counts)
    return not (is_longer or any(argument.rivals([own.source])) or passage.has("starting") or own.source.prompt)


def shared_by_guess(argument: Argument, own: Citation) -> Verdict | None:
    """ "750 for Ann, and one for Bo": the value was given before this call's subject came up, and for another's."""
    passage, is_countable = own.source.passage, argument.matcher.kind in ("number", "choice", "time")
    if len(argument.said) != 1 or not argument.leaf.is_required or not is_countable:
        return None
    twins = [twin for twin in argument.twins if twin.matcher.text == argument.matcher.text]
    if not twins or own.source.role != "user" or passage.has("shared") or is_lookup(argument.tool.name):
        return None
    mine, theirs = _marks([argument], own.source), _marks(twins, own.source)
    mine, theirs, home = mine - theirs, theirs - mine, passage.clause(own.span)
    if not mine or any(span.start < home.end for span in mine) or not any(map(home.contains, theirs)):
        return None
    follows_theirs = min(span.start for span in theirs) < own.span.start
    is_apart = all(passage.sentence(span) != passage.sentence(own.span) for span in mine)
    signals = {"stretched": 1.0, "trailing": float(follows_theirs), "apart": float(is_apart)}
    return Verdict("misplaced", "ask", "the user gave this value for another call", [own], "unfilled", signals=signals)


def _claim(argument: Argument, other: Argument, own: Citation) -> tuple[float, ...]:
    """How well the mention suits this parameter: by its label, by the question, by its kind, and last by order."""
    is_labelled = argument.is_labelled(own, other.leaf.name_stems)
    is_its_way = direction(own) in words(argument.leaf.summary)[-1:]
    context = Words(own.lead | own.sequel | stems(own.text))
    nearness = round(Words(argument.topic).nearest(context) * 5)
    return (
        is_labelled,
        argument.is_asked_in(own.source.prompt),
        argument.matcher.suits(own),
        is_its_way,
        nearness,
        -argument.batch.index(argument),
    )


def _names_both(argument: Argument, other: Argument, own: Citation) -> bool:
    """ "A width and height of 40"."""
    first, joint, _ = own.source.passage.text[max(own.span.start - 45, 0) : own.span.start].partition(" and ")
    return bool(joint and argument.leaf.topic & stems(first)) and other.is_labelled(own, argument.leaf.name_stems)
