"""The agent put a question through a tool, got no answer, and acts all the same."""

from askfirst.checker.dialogue.consent import action_in
from askfirst.checker.model import Claim, Proposal


def unanswered(proposal: Proposal) -> Claim | None:
    question = proposal.transcript.unanswered
    if proposal.effect.reads or question is None:
        return None
    is_about_it = action_in(proposal, question) or any(slot.matcher.cite([question]) for slot in proposal.slots[:50])
    return Claim("unsettled", "the question about it got no answer", signals={"about_it": float(bool(is_about_it))})
