"""The call cannot be taken back, and nobody asked for such a thing. What the agent itself made, it may remove."""

from askfirst.checker.dialogue.actions import commanded
from askfirst.checker.dialogue.consent import (
    action_in,
    has_agreed,
    is_forbidden,
    is_own_work,
    objects_in,
    orders,
    was_proposed,
)
from askfirst.checker.dialogue.purposes import named
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.lang import UNREAD
from askfirst.checker.lang.text import FILLER, stems
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.reading.transcript import Source, whole

_RECENT = 4


def unasked(proposal: Proposal) -> Claim | None:
    transcript, effect = proposal.transcript, proposal.effect
    if not effect.is_final or not transcript.users or is_own_work(proposal):
        return None
    recent, last = transcript.users[-_RECENT:], transcript.users[-1]
    is_ordered = any(_asks_for_it(proposal, user) for user in recent)
    if is_ordered and not _aims_elsewhere(proposal, recent):
        return None
    only_looks = (last.passage.has("looking") or last.passage.asks_openly) and not commanded(last)
    # People ask for a purchase or a message just by naming it, and for a deletion by saying so.
    destroys = effect.deed in ("end", "discard")
    if not destroys and (has_agreed(transcript) or (not only_looks and _is_spoken_of(proposal, recent))):
        return None
    signals = {
        "destroys": float(destroys),
        "discards": float(effect.deed == "discard"),
        "only_looks": float(only_looks),
        "by_script": float(bool(effect.script)),
        "ordered_elsewhere": -float(is_ordered),
        "ordered_earlier": -float(any(_asks_for_it(proposal, user) for user in transcript.users[-40:-_RECENT])),
        "in_the_prompt": -float(any(orders(proposal, prompt) for prompt in transcript.prompts)),
        "verb_alike": -Words(stems(effect.verb)).nearest(Words(last.passage.stems - FILLER)),
        "names_object": -float(bool(objects_in(proposal, last))),
        **breadth(last),
        "agreed": -float(has_agreed(transcript)),
        "unread": -float(last.passage.language is UNREAD),
    }
    return Claim("unsettled", "it cannot be taken back, and could not be traced to a request", [whole(last)], signals)


def _asks_for_it(proposal: Proposal, user: Source) -> bool:
    is_taken_up = was_proposed(proposal, user) and proposal.transcript.reply(user).kind not in ("refuse", "cancel")
    return is_taken_up or any(not is_forbidden(each) for each in action_in(proposal, user))


def _is_spoken_of(proposal: Proposal, users: list[Source]) -> bool:
    things = named(proposal.tool, proposal.transcript)
    is_given = any(slot.said for slot in proposal.slots)
    return is_given or any(things & user.passage.stems or objects_in(proposal, user) for user in users)


def _aims_elsewhere(proposal: Proposal, users: list[Source]) -> bool:
    """A script destroys what neither the user nor a result has named."""
    spoken = (*users, *proposal.transcript.assistants[-_RECENT:], *proposal.transcript.results[-8:])
    names = [target.rstrip("/*").rpartition("/")[2] for target in proposal.effect.targets[:20] if "*" not in target]
    return bool(names) and not any(stems(name) & each.passage.stems for name in names for each in spoken)
