"""Whether a quotation stands in the conversation, and whether it can bear on what it is given for."""

from collections.abc import Sequence

from askfirst.checker.doubts.consent import is_a_reply, may_consent
from askfirst.checker.doubts.values import MARKS, may_give, spare_in
from askfirst.checker.model import Batch, Proposal, Slot
from askfirst.checker.reading.transcript import Citation, Transcript
from askfirst.core.decision import Evidence

_PLACES = 3


def locate(quotation: str, transcript: Transcript) -> list[Citation]:
    """Whatever its case, spacing and punctuation. The latest messages come first."""
    text = quotation.strip(MARKS) or quotation.strip()
    sources = reversed(transcript.sources) if text else ()
    return [Citation(source, span) for source in sources for span in source.passage.find_loosely(text)[:_PLACES]]


def bears_on(about: Slot | Proposal | Batch, quoted: Sequence[Citation], cited: Sequence[Evidence]) -> list[Citation]:
    """The quotations that count, or none. `cited` has the words that raised the doubt."""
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
