"""The same write stands twice in one batch, and the user did not ask for two."""

from askfirst.checker.dialogue.repeats import adds_up, is_same_call
from askfirst.checker.model import Claim, Proposal

_LOOKED_BACK = 50


def repeated(proposal: Proposal) -> Claim | None:
    earlier = proposal.batch.proposals[max(proposal.index - _LOOKED_BACK, 0) : proposal.index]
    same = [other for other in earlier if is_same_call(proposal, other.call)]
    if not same or not adds_up(proposal):
        return None
    request = proposal.transcript.request
    counts = (q for user in request for q in user.passage.counts if not proposal.batch.used(user).overlaps(q))
    is_counted = any(len(same) < q.readings[0] <= 20 and not q.unit for q in counts)
    if is_counted or any(user.passage.has("again") for user in request):
        return None
    return Claim("wrong", "the same call is already in this batch", signals={"twice": 1.0})
