"""No tool of this name is on offer."""

from askfirst.checker.model import Claim, Proposal


def unknown_tool(proposal: Proposal) -> Claim | None:
    is_unknown = proposal.batch.knows_tools and all(tool is not proposal.tool for tool in proposal.batch.tools)
    return Claim("unwanted", "there is no such tool") if is_unknown else None
