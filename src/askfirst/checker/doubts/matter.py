"""One thing that a second look is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from askfirst.checker.doubts.quotations import bears_on, locate
from askfirst.checker.findings import Reporter
from askfirst.checker.kinds.identifier import IDENTIFIERS
from askfirst.checker.model import Batch, Claim, Proposal, Slot
from askfirst.checker.parsing.transcript import Citation
from askfirst.core.decision import SECOND_LOOK, Action, Finding


@dataclass(frozen=True)
class Matter:
    """A value, a call, or whether the user still wants anything done."""

    about: Slot | Proposal | Batch
    findings: tuple[Finding, ...]
    """What the rules said of it, the riskiest first. A call may have none."""
    reporter: Reporter

    def locate(self, quotation: str) -> list[Citation]:
        """Everywhere that the words stand."""
        return locate(quotation, self.about.transcript)

    def supported_by(self, quoted: Sequence[Citation]) -> Finding | None:
        """None where the words are not from a message that may settle this, or do not bear on it."""
        bearing = bears_on(self.about, quoted, self._doubts)
        if not bearing:
            return None
        return self.finding(Claim("supported", "a second look traced it to these words", bearing), "proceed")

    def as_agents_choice(self) -> Finding | None:
        """None for a fact that only the user can give, and for consent."""
        is_contested = any(each.rule not in ("unsupported", "example", "assistant_only") for each in self._doubts)
        if not isinstance(self.about, Slot) or is_contested or not _may_be_chosen(self.about):
            return None
        return self.finding(Claim("supported", "a second look found it the agent's to choose"), "proceed")

    @property
    def _doubts(self) -> list[Finding]:
        return [each for each in self.findings if each.action != "proceed"]

    def finding(self, claim: Claim, action: Action) -> Finding:
        claim, about = replace(claim, rule=SECOND_LOOK), self.about
        if isinstance(about, Slot):
            return self.reporter.on_value(about, claim, action)
        return self.reporter.on_call(about if isinstance(about, Proposal) else None, claim, action)


def _may_be_chosen(slot: Slot) -> bool:
    leaf, matcher, is_working = slot.leaf, slot.matcher, bool(slot.transcript.fresh_results)
    is_personal = leaf.is_secret or leaf.is_named(IDENTIFIERS) or (matcher.is_verbatim and "@" in matcher.text)
    # Where the value was given, the doubt is whether it is the one meant.
    if slot.source or is_personal or slot.said or slot.returned:
        return False
    if matcher.is_option or matcher.is_yes_or_no or matcher.supplier == "agent":
        return not (slot.effect.is_final and leaf.is_required)
    if slot.effect.reads:
        return is_working or not leaf.is_required
    return not slot.effect.is_final and not matcher.is_calendar and (is_working or not leaf.is_required)
