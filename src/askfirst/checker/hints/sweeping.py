"""SQL changes every row of a table, or a command removes by a bare wildcard, and the user did not ask for all."""

from askfirst.checker.dialogue.consent import has_agreed, is_own_work, was_proposed
from askfirst.checker.dialogue.signals import has_a_spare_name
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.parsing.transcript import whole


def sweeping(proposal: Proposal) -> Claim | None:
    request = proposal.transcript.request
    if not proposal.effect.is_sweeping or not request or is_own_work(proposal):
        return None
    if has_agreed(proposal.transcript) and was_proposed(proposal, request[-1]):
        return None
    if any(user.passage.has("everything") for user in request):
        return None
    figures = (user.passage.quote(each) for user in request for each in user.passage.quantities[:50])
    names_one = any(figure.isdigit() and figure not in proposal.effect.script for figure in figures)
    is_narrowed = any(user.passage.has("restricting") or has_a_spare_name(proposal.slots[0], user) for user in request)
    if not (names_one or is_narrowed or proposal.effect.is_final):
        return None  # to raise "the prices" is to raise them all
    signals = {
        "agreed": -float(has_agreed(proposal.transcript)),
        "names_one": float(names_one),
    }
    return Claim("unsettled", "its reach could not be traced to what the user asked for", [whole(request[-1])], signals)
