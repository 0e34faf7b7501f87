"""What a no is a no to: the whole request, one value, an extra, or something else altogether."""

from askfirst.checker.dialogue.consent import has_agreed, orders
from askfirst.checker.dialogue.labels import is_asked_in
from askfirst.checker.dialogue.purposes import named, verbs
from askfirst.checker.dialogue.rejections import (
    counter_offer,
    is_disputable,
    is_read_back,
    rejection_of,
    replacement_of,
)
from askfirst.checker.lang.text import stems, words
from askfirst.checker.model import Batch, Proposal, Slot
from askfirst.checker.parsing.replies import has_idiom, read_reply
from askfirst.checker.parsing.transcript import Citation, Source, Transcript

_SURE = 0.8
_UNDOING = stems(
    "cancel stop delete remove abort terminate end close void revoke pause hold drop discard unsubscribe"
    " disable kill undo"
)


def last_to_matter(transcript: Transcript) -> Source | None:
    """A mere "thanks" does not revive what was called off."""
    for user in reversed(transcript.request or transcript.users[-1:]):
        is_an_answer = user.prompt and user.prompt.passage.questions
        if is_an_answer or not user.passage.cue("courtesy").fullmatch(user.passage.folded):
            return user
    return None


def is_still_wanted(said: Citation, calls: list[Proposal], batch: Batch) -> bool:
    """The words go on to ask for the call, only amend or turn down a value, or are themselves a request to undo."""
    user, slots, transcript = said.source, batch.slots[:200], batch.transcript
    if any(_ends_by_asking_for(each, user) for each in calls):
        return True
    # Whoever wants a thing gone says "I don't want it", or "forget it".
    if any(each.effect.deed == "end" and (has_agreed(transcript) or orders(each, user)) for each in calls):
        is_its_verb = any(stems(each.effect.verb) & user.passage.stems for each in calls)
        is_bare = user.passage.cue("bare_stop").fullmatch(user.passage.folded.strip(" .!"))
        return is_its_verb or not is_bare or has_agreed(transcript)
    if amended := [slot for slot in slots if is_amended(slot, said)]:
        is_sure = user.prompt is not None and transcript.reply(user).chance("cancel") >= _SURE
        if not (is_sure and user.passage.length > 2 and any(slot.leaf.is_required for slot in amended)):
            return True
    if any(not slot.said and is_read_back(slot, user) for slot in slots) and transcript.reply(user).kind == "refuse":
        return True
    # "Cancel it" may be for this tool, or for one that a look-up leads to.
    may_follow = batch.tools if transcript.results or all(each.effect.reads for each in calls) else ()
    can_undo = _UNDOING & stems(" ".join((*(each.tool.name for each in calls), *(tool.name for tool in may_follow))))
    return bool(can_undo and _UNDOING & user.passage.stems - {"abort"} and not user.passage.has("never_mind"))


def _ends_by_asking_for(proposal: Proposal, user: Source) -> bool:
    """ "Don't cancel, I'll take the discount": the last clause names the tool or its verb, and is no refusal."""
    passage, transcript = user.passage, proposal.transcript
    closing = passage.clauses[-1]
    text = passage.quote(closing)
    if has_idiom(text, passage.language, "negative", "off", "hold", "pass", "bare_stop") or passage.has(
        "forbidding", closing
    ):
        return False
    own = named(proposal.tool, transcript) | verbs(proposal.tool, transcript)
    is_named = not own.isdisjoint(passage.stems_in(closing))
    return is_named and (read_reply(text, passage.language).chance("cancel") < _SURE or words(text)[0] in own)


def is_amended(slot: Slot, said: Citation) -> bool:
    """Whether the words give, or take back, just this one value."""
    if not slot.said:
        return slot.matcher.is_yes_or_no and any(slot.matcher.candidates(said.source))
    own = slot.said[-1]
    changes = (
        rejection_of(slot, own),
        replacement_of(slot, own),
        counter_offer(slot, own) if is_disputable(slot, own) else None,
    )
    is_changed = any(change and change.overlaps(said) and not slot.matcher.is_name for change in changes)
    return is_changed or all(citation.overlaps(said) for citation in slot.said)


def is_closed(question: Source | None) -> bool:
    """A yes or a no would answer it, which is not so of "let me know"."""
    asked = question.passage.questions if question and not question.passage.asks_openly else []
    return any("?" in each or "confirm" in each for each in asked)


def is_asked_to_confirm(user: Source, slots: list[Slot]) -> bool:
    question = user.prompt
    if not question or not is_closed(question):
        return False
    asked = question.passage.questions[-1]
    if question.passage.cue("or").search(asked) or any(is_asked_in(slot, question) and not slot.said for slot in slots):
        return False
    return bool(question.passage.cue("go_ahead").search(asked)) or any(is_read_back(slot, user) for slot in slots)


def is_about_an_extra(question: Source | None, calls: list[Proposal]) -> bool:
    """The assistant asked about a flag, or about a parameter that may be left out."""
    if (
        not question
        or not is_closed(question)
        or question.passage.cue("go_ahead").search(question.passage.questions[-1])
    ):
        return False
    optional = (name for each in calls for name in each.tool.properties.keys() - each.tool.required)
    is_named = not question.passage.asked.isdisjoint(stems(" ".join(optional)))
    return is_named or any(slot.matcher.is_yes_or_no for each in calls for slot in each.slots)
