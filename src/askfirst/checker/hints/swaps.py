"""Two values that changed places, as shown by their order."""

import re

from askfirst.checker.hints.placement import same_kind
from askfirst.checker.lang.text import Span, stem, stems
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Argument, Verdict, direction
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.transcript import Citation

_LABEL_REACH = 22
"""Characters between a number and the word that says what it is."""
_SYNONYMS = 0.55
_SAID_AS = {
    stem(noun): stems(words)
    for noun, words in {
        "width": "wide across",
        "height": "high tall",
        "length": "long",
        "depth": "deep",
        "weight": "weigh heavy",
        "adults": "grown",
        "children": "kid child",
    }.items()
}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def crossed(argument: Argument, own: Citation) -> Verdict | None:
    """Two numbers come in the same order as the words that name them, whichever side those stand on."""
    if argument.matcher.kind != "number" or len(argument.said) != 1 or argument.twins or own.source.role != "user":
        return None
    for other in same_kind(argument)[:4]:
        if len(other.said) != 1 or not _are_told_by_order(argument, own, rival := other.said[0]):
            continue
        if (mine := _label(argument, other, own)) and (theirs := _label(other, argument, own)):
            is_crossed = (mine.start < theirs.start) != (own.span.start < rival.span.start)
            if is_crossed and max(_gap(mine, rival.span), _gap(theirs, own.span)) <= _LABEL_REACH:
                return Verdict(
                    "misplaced", "retry", f"the user gave this value for {other.leaf.name}", [own], "conflict"
                )
    return None


def _are_told_by_order(argument: Argument, own: Citation, rival: Citation) -> bool:
    """Not where units, or "from" and "to", say which is which."""
    if rival.source is not own.source or rival.overlaps(own) or (argument.end and direction(own) == argument.end):
        return False
    return isinstance(own.span, Quantity) and isinstance(rival.span, Quantity) and own.span.unit == rival.span.unit


def _label(argument: Argument, other: Argument, own: Citation) -> Span | None:
    """The one word of the message that names this parameter and not the other, outright or by a synonym."""
    passage, name = own.source.passage, argument.leaf.name_stems - other.leaf.topic
    terms = passage.terms_in(Span(max(own.span.start - 100, 0), own.span.end + 100))
    said_as = name.union(*(_SAID_AS.get(part, ()) for part in name))
    named = [term for term in terms if term.stems & said_as]
    if not named and len(name) == 1:
        mine, theirs = Words(name), Words(other.leaf.name_stems)
        is_there = mine.nearest(Words(form for term in terms for form in term.stems)) > _SYNONYMS
        meanings = ((term, Words(term.stems)) for term in terms if is_there)
        named = [term for term, said in meanings if mine.nearest(said) > max(_SYNONYMS, theirs.nearest(said) + 0.1)]
    return Span(named[0].start, named[-1].end) if named and named[-1].start - named[0].end < 2 else None


def _gap(first: Span, second: Span) -> int:
    return max(first.start - second.end, second.start - first.end)


def inverted(argument: Argument, own: Citation) -> Verdict | None:
    """A minimum above its maximum, or a start after its end."""
    leaf = argument.leaf
    if argument.end == "to" or not leaf.is_named("min|minimum|start|check ?in|pick ?up|departure|depart"):
        return None
    for other in same_kind(argument):
        is_its_end = other.end == "to" and leaf.name_words[1:] == other.leaf.name_words[1:]
        if (
            other.said
            and (is_its_end or other.leaf.is_named("check ?out|return|drop ?off"))
            and _lies_beyond(argument, other)
        ):
            return Verdict("misplaced", "retry", f"it lies beyond {other.leaf.name}", [own], "conflict")
    return None


def _lies_beyond(low: Argument, high: Argument) -> bool:
    """Of numbers, only a minimum: a countdown or a night shift starts above its end."""
    values = (low.leaf.value, high.leaf.value)
    are_limits = low.leaf.is_named("min|minimum") and all(type(value) in (int, float) for value in values)
    are_dates = all(isinstance(value, str) and _ISO_DATE.fullmatch(value) for value in values)
    return (are_limits or are_dates) and values[0] > values[1]
