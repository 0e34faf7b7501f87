"""The settings skip this tool."""

from askfirst.checker.model import Claim, Proposal


def skipped(proposal: Proposal) -> Claim | None:
    is_skipped = proposal.transcript.settings.tool(proposal.call.name).skip
    return Claim("supported", "the settings skip this tool") if is_skipped else None
