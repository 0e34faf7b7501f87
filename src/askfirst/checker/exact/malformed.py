"""The arguments are not a JSON object."""

from askfirst.checker.model import Claim, Proposal


def malformed(proposal: Proposal) -> Claim | None:
    return Claim("wrong", proposal.call.fault) if proposal.call.fault else None
