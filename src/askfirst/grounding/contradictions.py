"""Two values for one thing, with nothing to say that one corrects the other."""

import re

from askfirst.grounding.arguments import Argument, Verdict
from askfirst.grounding.mentions.days import Day
from askfirst.grounding.mentions.numbers import Quantity
from askfirst.grounding.mentions.units import UNITS
from askfirst.grounding.revisions import ADDITION, CORRECTION, is_rejected
from askfirst.grounding.text import stems
from askfirst.grounding.transcript import Citation

_UNIT_STEMS = stems(" ".join(UNITS))
_UNSURE = re.compile(r"\b(?:not sure|can'?t remember|don'?t (?:know|remember)|i forget|or was it)\b")


def contradicted(argument: Argument, own: Citation) -> Verdict | None:
    transcript = argument.transcript
    if own.source not in transcript.request or transcript.sources[-1].role != "user" or argument.twins:
        return None
    rival = _wrong_weekday(argument, own) or next(
        (r for r in argument.rivals(transcript.request) if _conflicts(argument, own, r)), None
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


def _conflicts(argument: Argument, own: Citation, rival: Citation) -> bool:
    if is_rejected(rival) or not _is_same_matter(argument, own, rival):
        return False
    later = max(own, rival, key=lambda citation: citation.order)
    passage = later.source.passage
    sentence = passage.sentence(later.span)
    return not (ADDITION.search(passage.folded, sentence.start, sentence.end) or CORRECTION.search(passage.folded))


def _is_same_matter(argument: Argument, own: Citation, rival: Citation) -> bool:
    first, second = sorted((own, rival), key=lambda citation: citation.order)
    passage = second.source.passage
    if first.source is second.source and passage.sentence(second.span).contains(first.span):
        between = passage.folded[first.span.end : second.span.start]
        return bool(re.fullmatch(r"\W*or(?: \w+){0,3}\W*", between) and _UNSURE.search(passage.folded))
    if second is own and first.source is not second.source:
        return False  # later words override earlier ones
    if isinstance(own.span, Quantity) and isinstance(rival.span, Quantity):
        return own.span.noun == rival.span.noun and own.span.noun in argument.leaf.topic - _UNIT_STEMS
    return argument.matcher.kind in ("date", "time") and argument.is_labelled(own) and argument.is_labelled(rival)
