"""The value may come from what is not read here: an image, turns that are missing, or a language with no lexicon."""

from askfirst.checker.dialogue.answers import answer_given
from askfirst.checker.dialogue.evasion import EVADED, evasion, is_put_to_user
from askfirst.checker.dialogue.signals import has_a_spare_name, is_unread
from askfirst.checker.kinds.name import NameMatcher
from askfirst.checker.model import Claim, Slot
from askfirst.checker.schema.stand_ins import is_example


def unverified(slot: Slot) -> Claim | None:
    if is_example(slot.leaf) or evasion(slot) > EVADED:
        return None
    if _may_be_attached(slot):
        return Claim("supported", "it may come from content that is not read here, such as an image")
    if _may_be_left_out(slot):
        return Claim("supported", "it may come from earlier turns that are not here")
    return (
        None if _is_readable(slot) else Claim("supported", "it may rest on words or knowledge that are not read here")
    )


def _may_be_attached(slot: Slot) -> bool:
    """Not a yes or a no, nor what the assistant had to ask for, nor what the user gave otherwise."""
    unread = slot.transcript.attachment
    if unread is None or slot.matcher.is_yes_or_no or answer_given(slot, surely=True):
        return False
    if unread.role == "tool" and (slot.source == "user" or slot.leaf.is_secret):
        return False
    question = slot.transcript.last_prompt
    is_asked_since = question and question.turn > unread.turn and is_put_to_user(slot)
    return not is_asked_since or bool(slot.latest(slot.transcript.assistants[-1:]))


def _may_be_left_out(slot: Slot) -> bool:
    """Not what the user has given otherwise since."""
    gap = slot.transcript.gap
    if gap is None or answer_given(slot, surely=True):
        return False
    since = [user for user in slot.transcript.request if user.turn > gap.turn]
    return slot.matcher.is_name or not any(slot.rivals(since))


def _is_readable(slot: Slot) -> bool:
    """A translation cannot hide in a request whose every word is accounted for, or has its glosses."""
    transcript, text, spare = slot.transcript, slot.matcher.text, slot.proposal.spare
    if slot.matcher.is_readable():
        return True
    if not isinstance(slot.matcher, NameMatcher) or not transcript.is_foreign or transcript.is_unread:
        return False
    is_glossed = slot.matcher.is_paraphrased and text.islower() and not any(map(is_unread, spare))
    is_a_name = transcript.language.is_spaced and text.istitle() and not slot.leaf.is_required
    is_unnamed = is_a_name and not any(has_a_spare_name(slot, user) for user in transcript.request)
    return is_glossed or is_unnamed or (len(transcript.users) == 1 and not spare)
