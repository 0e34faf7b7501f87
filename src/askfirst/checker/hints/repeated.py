"""The same write stands twice in one batch, and the user did not ask for two."""

from askfirst.checker.dialogue.repeats import adds_up, is_counted, is_same_call
from askfirst.checker.model import Claim, Proposal

_LOOKED_BACK = 50


def repeated(proposal: Proposal) -> Claim | None:
    earlier = proposal.batch.proposals[max(proposal.index - _LOOKED_BACK, 0) : proposal.index]
    same = [other for other in earlier if is_same_call(proposal, other.call)]
    if not same or not adds_up(proposal) or is_counted(proposal, len(same) + 1):
        return None
    return Claim("wrong", "the same call is already in this batch", signals={"twice": 1.0})
