"""Whether the user was asked for a value, and put the answer off."""

from askfirst.checker.dialogue.labels import is_asked_in
from askfirst.checker.model import Slot
from askfirst.checker.parsing.replies import read_reply

EVADED = 0.6


def is_put_to_user(slot: Slot) -> bool:
    """Whether the question that the user has just replied to names this parameter, or lists its options."""
    question = slot.transcript.last_prompt
    if not question or not question.passage.questions:
        return False
    is_listed = slot.matcher.is_option and sum(1 for _ in slot.matcher.candidates(question)) > 1
    return is_listed or is_asked_in(slot, question)


def evasion(slot: Slot) -> float:
    """The chance of it."""
    transcript, question = slot.transcript, slot.transcript.last_prompt
    if not question or not question.passage.questions:
        return 0.0
    is_the_only_gap = not slot.said and not any(map(is_put_to_user, slot.siblings))
    if not (is_put_to_user(slot) or (is_the_only_gap and slot.leaf.is_required)):
        return 0.0
    reply = transcript.users[-1]
    # A bare yes does not answer "Post or collect?".
    is_either_or = question.passage.cue("or").search(question.passage.questions[-1]) and reply.passage.length < 3
    kinds = ("defer", "accept") if is_either_or and not slot.matcher.is_yes_or_no else ("defer",)
    chance, passage, ending = transcript.reply(reply).chance(*kinds), reply.passage, reply.passage.sentences[-1]
    if not passage.has("torn", ending):
        return chance
    return max(chance, read_reply(passage.quote(ending), passage.language).chance("defer"))
