"""Whether a quotation stands in the conversation, and whether it can bear on what it is given for."""

import math
from collections.abc import Sequence

from askfirst.checker.doubts.consent import is_a_reply, may_consent
from askfirst.checker.doubts.values import MARKS, may_give, spare_in
from askfirst.checker.lang.text import fold
from askfirst.checker.model import Batch, Proposal, Slot
from askfirst.checker.parsing.transcript import Citation, Transcript
from askfirst.core.decision import Evidence, Finding

_PLACES = 3
_BRIEF = 4
"""Words."""
_A_FEW = 10


def locate(quotation: str, transcript: Transcript) -> list[Citation]:
    """Whatever its case, spacing and punctuation. The latest messages come first."""
    text = quotation.strip(MARKS) or quotation.strip()
    sources = reversed(transcript.sources) if text else ()
    return [Citation(source, span) for source in sources for span in source.passage.find_loosely(text)[:_PLACES]]


def bears_on(about: Slot | Proposal | Batch, quoted: Sequence[Citation], doubts: Sequence[Finding]) -> list[Citation]:
    """The quotations that count, or none."""
    cited = [each for doubt in doubts for each in doubt.evidence]
    if not all(_may_dispel(doubt, quoted) for doubt in doubts):
        return []
    is_contested = isinstance(about, Slot) or any(doubt.rule in ("held_back", "sweeping") for doubt in doubts)
    if is_contested and len({each.text for each in quoted}) == 1:
        quoted = [each for each in quoted if _points_at_something(each)]
    by_the_user = [each for each in quoted if each.source.role == "user"]
    if not isinstance(about, Slot):
        consenting = [each for each in by_the_user if isinstance(about, Batch) or may_consent(about, each)]
        return consenting if _outweighs(consenting, cited) else []
    given = by_the_user if about.source == "user" else [each for each in quoted if each.source.role != "assistant"]
    if (about.said or about.returned) and (about.source != "user" or about.said):
        # The value was given, and only the user's words can show that it is the one meant.
        telling = [each for each in by_the_user if spare_in(about, each) or any(map(each.overlaps, about.said))]
        telling += (each for each in by_the_user if each not in telling and is_a_reply(each))
        return given if _outweighs(telling, cited) else []
    return given if given and may_give(about, given, cited) else []


def _may_dispel(doubt: Finding, quoted: Sequence[Citation]) -> bool:
    """Some doubts are not about what was wanted, so the request's own words do not answer them."""
    if doubt.rule in ("unanswered", "garbled", "relayed", "unfinished"):
        return False
    if doubt.rule == "no_clock":
        return any(day.year for each in quoted for day in each.source.passage.dates if day.overlaps(each.span))
    if doubt.rule not in ("already_done", "repeated"):
        return True
    done = max((each.message or 0 for each in doubt.evidence), default=math.inf)
    spoken = (each for each in quoted if each.source.role == "user" and not _is_a_courtesy(each))
    return any((each.source.message.position or 0) > done or _asks_for_several(each) for each in spoken)


def _is_a_courtesy(quoted: Citation) -> bool:
    return quoted.source.passage.cue("courtesy").fullmatch(fold(quoted.text)) is not None


def _asks_for_several(quoted: Citation) -> bool:
    passage = quoted.source.passage
    counts = (count for count in passage.counts if count.overlaps(quoted.span) and not count.unit)
    return passage.has("again", quoted.span) or any(1 < count.readings[0] < _A_FEW for count in counts)


def _points_at_something(quoted: Citation) -> bool:
    """To hand back the whole of a request is to point at none of it."""
    passage = quoted.source.passage
    is_whole = len(quoted.text) >= len(passage.text.strip(MARKS))
    return not is_whole or passage.length <= _BRIEF or quoted.source.role != "user" or is_a_reply(quoted)


def _outweighs(quoted: Sequence[Citation], cited: Sequence[Evidence]) -> bool:
    """Words against the call are answered only by others, from the same message or a later one."""
    against = [each for each in cited if each.role == "user" and each.message is not None]
    return any(all(_answers(own, each) for each in against) for own in quoted)


def _answers(quoted: Citation, against: Evidence) -> bool:
    own = quoted.evidence()
    if own is None or own.message != against.message:
        return own is not None and (own.message or 0) > (against.message or 0)
    is_the_message = against.end - against.start >= len(quoted.source.message.text.strip(MARKS))
    return is_the_message or not against.start <= own.start < own.end <= against.end
