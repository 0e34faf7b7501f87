"""The user gave two values for one thing, and nothing says that one corrects the other."""

from askfirst.checker.dialogue.labels import is_labelled
from askfirst.checker.dialogue.rejections import is_read_back, is_rejected, may_be_revised
from askfirst.checker.kinds.number import counts
from askfirst.checker.model import Claim, Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation, Source


def contradiction(slot: Slot, own: Citation) -> Claim | None:
    transcript = slot.transcript
    if own.source not in transcript.request or transcript.sources[-1].role != "user" or slot.twins:
        return None
    if not may_be_revised(slot, own) or _was_raised(slot):
        return None
    rivals = slot.rivals(user for user in transcript.request if _may_conflict(slot, own, user))
    rival = slot.matcher.conflict(own) or next((each for each in rivals if _conflicts(slot, own, each)), None)
    if rival is None:
        return None
    both = sorted((own, rival), key=lambda citation: citation.order)
    detail = f'the user said both "{both[0].text}" and "{both[1].text}"'
    return Claim("unsettled", detail, both, {"both": 1.0}, tuple(citation.text for citation in both))


def _was_raised(slot: Slot) -> bool:
    reply = slot.transcript.users[-1]
    return is_read_back(slot, reply) and reply.prompt is not None and reply.prompt.passage.has("both_mentioned")


def _may_conflict(slot: Slot, own: Citation, user: Source) -> bool:
    """A quick test that saves seeking rivals for most values."""
    if slot.matcher.is_figure:
        return user.turn >= own.source.turn
    return user is own.source and user.passage.has("torn")


def _conflicts(slot: Slot, own: Citation, rival: Citation) -> bool:
    if is_rejected(rival) or not _is_same_matter(slot, own, rival):
        return False
    later = max(own, rival, key=lambda citation: citation.order)
    passage = later.source.passage
    return not (passage.has("addition", passage.sentence(later.span)) or passage.has("correction"))


def _is_same_matter(slot: Slot, own: Citation, rival: Citation) -> bool:
    first, second = sorted((own, rival), key=lambda citation: citation.order)
    passage = second.source.passage
    if first.source is second.source and passage.sentence(second.span).contains(first.span):
        is_torn = passage.cue("either").fullmatch(passage.folded[first.span.end : second.span.start])
        return bool(is_torn and passage.has("torn"))
    if second is own and first.source is not second.source:
        return False  # later words override earlier ones
    if isinstance(own.span, Quantity) and isinstance(rival.span, Quantity):
        is_alone = len(slot.batch.by_group) == 1
        return own.span.noun == rival.span.noun and not own.span.unit and is_alone and counts(own, slot.leaf)
    return slot.matcher.is_calendar and is_labelled(slot, own) and is_labelled(slot, rival)
