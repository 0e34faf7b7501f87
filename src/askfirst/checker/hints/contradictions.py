"""Two values for one thing, with nothing to say that one corrects the other."""

from askfirst.checker.hints.revisions import is_rejected
from askfirst.checker.kinds.number import counts
from askfirst.checker.lang.text import Span
from askfirst.checker.model import Argument, Verdict
from askfirst.checker.reading.mentions.days import Day
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.transcript import Citation, Source


def contradicted(argument: Argument, own: Citation) -> Verdict | None:
    transcript = argument.transcript
    if own.source not in transcript.request or transcript.sources[-1].role != "user" or argument.twins:
        return None
    rivals = argument.rivals(user for user in transcript.request if _may_conflict(argument, own, user))
    rival = _wrong_weekday(argument, own) or next((r for r in rivals if _conflicts(argument, own, r)), None)
    if rival is None:
        return None
    both = sorted((own, rival), key=lambda citation: citation.order)
    detail = f'the user said both "{both[0].text}" and "{both[1].text}"'
    return Verdict("contradiction", "ask", detail, both, "conflict", tuple(citation.text for citation in both))


def _may_conflict(argument: Argument, own: Citation, user: Source) -> bool:
    """A quick test that saves seeking rivals for most values."""
    if argument.matcher.kind in ("number", "date", "time"):
        return user.turn >= own.source.turn
    return user is own.source and (user.prompt is not None or user.passage.has("torn"))


def _wrong_weekday(argument: Argument, own: Citation) -> Citation | None:
    if not isinstance(own.span, Day) or not own.span.day or own.span.year or not argument.transcript.clock.today:
        return None
    days = getattr(argument.matcher, "days", ())
    for mention in own.source.passage.dates:
        if mention.confirms(own.span, own.source.passage.folded) and all(
            day.weekday() != mention.weekday for day in days
        ):
            return Citation(own.source, mention)
    return None


def _conflicts(argument: Argument, own: Citation, rival: Citation) -> bool:
    if is_rejected(rival) or not _is_same_matter(argument, own, rival):
        return False
    later = max(own, rival, key=lambda citation: citation.order)
    passage = later.source.passage
    sentence = passage.sentence(later.span)
    return not (passage.has("addition", sentence) or passage.has("correction"))


def _is_same_matter(argument: Argument, own: Citation, rival: Citation) -> bool:
    first, second = sorted((own, rival), key=lambda citation: citation.order)
    passage = second.source.passage
    if first.source is second.source and passage.sentence(second.span).contains(first.span):
        between = passage.folded[first.span.end : second.span.start]
        is_torn = bool(passage.cue("either").fullmatch(between)) and passage.has("torn")
        return is_torn or _answers_both_ways(argument, first, second)
    if second is own and first.source is not second.source:
        return False  # later words override earlier ones
    if isinstance(own.span, Quantity) and isinstance(rival.span, Quantity):
        return (
            own.span.noun == rival.span.noun
            and not own.span.unit
            and len(argument.batch) == len(argument.siblings) + 1
            and counts(own, argument.leaf)
        )
    return argument.matcher.kind in ("date", "time") and argument.is_labelled(own) and argument.is_labelled(rival)


def _answers_both_ways(argument: Argument, first: Citation, second: Citation) -> bool:
    """ "It's for 4 people, but there are 6 people", where just that was asked."""
    reply = second.source
    if not argument.is_asked_in(reply.prompt) or not reply.passage.has(
        "contrast", Span(first.span.end, second.span.start)
    ):
        return False
    if isinstance(first.span, Quantity) and isinstance(second.span, Quantity):
        return bool(first.span.noun) and first.span.noun == second.span.noun
    is_bound = any(citation.follows("bound_before") or is_rejected(citation) for citation in (first, second))
    return argument.matcher.kind == "choice" and not is_bound
