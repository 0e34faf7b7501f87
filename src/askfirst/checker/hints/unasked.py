"""The call cannot be taken back, and nobody asked for such a thing. What the agent itself made, it may remove."""

import re

from askfirst.checker.dialogue.actions import commanded
from askfirst.checker.dialogue.consent import (
    action_in,
    has_agreed,
    is_forbidden,
    is_own_work,
    objects_in,
    only_looks_for,
    was_proposed,
)
from askfirst.checker.dialogue.purposes import named
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.lang import UNREAD
from askfirst.checker.lang.text import stems
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.parsing.transcript import Source, whole

_RECENT = 4
_LONG_ID = re.compile(r"(?=.*\d)[\w-]{12,}")


def unasked(proposal: Proposal) -> Claim | None:
    transcript, effect = proposal.transcript, proposal.effect
    if not effect.is_final or not transcript.users or is_own_work(proposal):
        return None
    recent, last = transcript.users[-_RECENT:], transcript.users[-1]
    is_elsewhere = _aims_elsewhere(proposal, recent)
    if effect.may_create and (is_elsewhere or any(actions & {"write", "change"} for actions in commanded(last))):
        return None
    if any(_asks_for_it(proposal, user) for user in recent) and not is_elsewhere:
        return None
    only_looks = only_looks_for(last)
    is_ruled_out = any(map(is_forbidden, action_in(proposal, last)))
    if transcript.may_lack_the_request and not (only_looks or is_ruled_out):
        return None
    # People ask for a purchase or a message just by naming it, and for a deletion by saying so.
    destroys = effect.deed in ("end", "discard")
    if not (destroys or is_ruled_out) and (
        has_agreed(transcript) or (not only_looks and _is_spoken_of(proposal, recent))
    ):
        return None
    signals = {
        "destroys": float(destroys),
        "discards": float(effect.deed == "discard"),
        "only_looks": float(only_looks),
        "by_script": float(bool(effect.script)),
        "elsewhere": float(is_elsewhere),
        "ordered_earlier": -float(any(_asks_for_it(proposal, user) for user in transcript.users[-40:-_RECENT])),
        "ruled_out": float(is_ruled_out),
        **breadth(last),
        "agreed": -float(has_agreed(transcript)),
        "unread": -float(last.passage.language is UNREAD),
    }
    detail = "it cannot be taken back, and could not be traced to a request"
    # Somebody who only put a question is owed its answer, and not another question.
    is_a_slip = only_looks and not effect.script and not transcript.fresh_results
    return Claim("wrong" if is_a_slip else "unsettled", detail, [whole(last)], signals)


def _asks_for_it(proposal: Proposal, user: Source) -> bool:
    is_taken_up = was_proposed(proposal, user) and proposal.transcript.reply(user).kind not in ("refuse", "cancel")
    return is_taken_up or any(not is_forbidden(each) for each in action_in(proposal, user))


def _is_spoken_of(proposal: Proposal, users: list[Source]) -> bool:
    things = named(proposal.tool, proposal.transcript)
    is_given = any(slot.said for slot in proposal.slots)
    return is_given or any(things & user.passage.stems or objects_in(proposal, user) for user in users)


def _aims_elsewhere(proposal: Proposal, users: list[Source]) -> bool:
    """A script destroys what no message and no result has named."""
    spoken = (*users, *proposal.transcript.assistants[-_RECENT:], *proposal.transcript.results[-20:])
    paths = [target for target in proposal.effect.targets[:20] if "*" not in target and "$" not in target]
    if any(_LONG_ID.fullmatch(path) and path[:10] in each.passage.text for path in paths for each in spoken):
        return False  # at worst it is mistyped
    names = [stems(path.rstrip("/").rpartition("/")[2].rsplit(".", 1)[0] or path) for path in paths]
    return bool(names) and not any(name <= each.passage.stems for name in names for each in spoken)
