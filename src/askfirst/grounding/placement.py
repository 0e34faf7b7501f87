"""Values that the user gave, but for another parameter, call or item."""

from askfirst.grounding.arguments import Argument, Verdict, direction
from askfirst.grounding.mentions.numbers import Quantity
from askfirst.grounding.text import stems, words
from askfirst.grounding.thesaurus import Words
from askfirst.grounding.transcript import Citation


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
    counts_the_other = isinstance(own.span, Quantity) and not own.span.unit and {own.span.noun} == other.leaf.name_stems
    is_route = argument.end is not None and other.end is not None
    return is_route or counts_the_other or any(argument.is_tagged(citation, other) for citation in other.said)


def mispaired(argument: Argument, own: Citation) -> Verdict | None:
    """In parallel calls or list items, the value belongs with another of them."""
    twins = argument.twins
    if not twins or argument.matcher.kind not in ("number", "date", "time", "choice") or len(argument.said) > 1:
        return None
    passage = own.source.passage
    if own.source.role != "user" or passage.has("shared"):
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


def borrowed(argument: Argument, own: Citation) -> Verdict | None:
    """One mention fills two parameters, and nothing says that they are the same."""
    leaf, request = argument.leaf, argument.transcript.request
    if len(argument.said) != 1 or argument.matcher.kind == "flag" or leaf.schema.get("default") == leaf.value:
        return None
    for other in same_kind(argument):
        is_shared = other.matcher.text == argument.matcher.text and len(other.said) == 1 and other.said[0].overlaps(own)
        if not is_shared or _claim(argument, other, own) >= _claim(other, argument, own):
            continue
        is_one_day = argument.matcher.kind == "date" and len(own.source.passage.times) > 1
        if is_one_day or _names_both(argument, other, own) or any(user.passage.has("shared") for user in request):
            continue
        is_given = any(argument.matcher.competes(own, rival) for rival in argument.rivals(request))
        action = "retry" if is_given else argument.action_if_unfilled
        signals = {"borrowed": 1.0, "rival": float(is_given), "two_ends": float(bool(argument.end and other.end))}
        detail = f"the user gave this value for {other.leaf.name}"
        return Verdict("misplaced", action, detail, [own], "unfilled", signals=signals)
    return None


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
