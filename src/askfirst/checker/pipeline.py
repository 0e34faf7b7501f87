"""Reads a conversation, makes its slots, gathers the rules' claims and has them judged. It holds no rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from askfirst.checker import resolve
from askfirst.checker.doubts.matter import Matter
from askfirst.checker.doubts.triage import matters_in
from askfirst.checker.findings import Reporter
from askfirst.checker.judges.features import Doubt, doubt_of
from askfirst.checker.judges.linear import Pending, Weighed, shipped_weights, weigh
from askfirst.checker.kinds import matchers_for
from askfirst.checker.model import Batch, Claim, Proposal, Slot
from askfirst.checker.parsing.transcript import Transcript
from askfirst.checker.schema.leaves import Leaf, show_path, walk
from askfirst.checker.schema.validation import UnusableSchemaError, Validator
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding
from askfirst.core.limits import MAX_VALUES
from askfirst.core.settings import Settings

_TOO_MANY = f"the calls hold more than {MAX_VALUES:,} values"
_CLEARED = 0.2
_ATTACHED = "a value may come from content that is not read here, such as an image"
_LEFT_OUT = "a value may come from earlier turns that are not here"


@dataclass(frozen=True)
class Review:
    findings: tuple[Finding, ...]
    """Each with the action that it calls for, should its risk be too high."""
    notes: tuple[str, ...]
    unchecked: str | None
    """Why the findings do not tell that the calls are right."""
    past_limit: str | None
    inquiry: "Inquiry"


def review(conversation: Conversation, settings: Settings) -> Review:
    inquiry = Inquiry(conversation, settings)
    weighed = weigh(inquiry.pending(), shipped_weights(), bool(settings.encoder), lambda f: not settings.ignores(f))
    findings = tuple(map(inquiry.finding_of, weighed))
    unchecked = None if conversation.calls or findings else "the last message holds no tool call"
    transcript = inquiry.batch.transcript
    if any(finding.rule == "unverified" for finding in findings) and (transcript.attachment or transcript.gap):
        unchecked = _ATTACHED if transcript.attachment else _LEFT_OUT
    return Review(findings, tuple(inquiry.notes), unchecked, _TOO_MANY if inquiry.is_past_limit else None, inquiry)


def slots(conversation: Conversation) -> list[Slot]:
    """The values of the proposed calls, with the required ones that they leave out."""
    return Inquiry(conversation, Settings()).batch.slots


class Inquiry:
    def __init__(self, conversation: Conversation, settings: Settings) -> None:
        self.settings = settings
        self.batch = Batch(Transcript(conversation, settings), conversation.tools)
        self.notes: list[str] = []
        self.is_past_limit, self._values_left = False, MAX_VALUES
        self._is_open = bool(conversation.calls) or conversation.messages[-1].role == "user"
        self._settled: dict[Proposal, Claim] = {}
        for index, call in enumerate(conversation.calls):
            proposal = Proposal(index, call, self.batch.tool(call.name), self.batch.effect_of(call), self.batch)
            self.batch.proposals.append(proposal)
            if claim := resolve.before_values(proposal):
                self._settled[proposal] = claim
            else:
                self._add_slots(proposal)
        self.reporter = Reporter(settings, self.batch.slots)

    def pending(self) -> Iterator[Pending]:
        """For each subject, the findings that compete to stand for it, each with its doubt if a hint raised it."""
        if self._is_open and (claim := resolve.on_batch(self.batch)):
            finding = self.reporter.on_call(None, claim, resolve.remedy(claim, self.batch))
            yield [(finding, doubt_of(claim, self.batch))]
        for proposal in self.batch.proposals:
            is_whole = proposal not in self._settled and not self.is_past_limit
            claims = resolve.on_call(proposal) if is_whole else filter(None, [self._settled.get(proposal)])
            if competing := [self._on_call(proposal, claim) for claim in claims]:
                yield competing
            for _, parts in groupby(proposal.slots, key=lambda slot: slot.leaf):
                yield from self._on_value(list(parts))
            for slot, claim in resolve.beyond_values(proposal) if is_whole else ():
                yield [self._on_slot(slot, claim)]

    def finding_of(self, weighed: Weighed) -> Finding:
        """A value that the reader has cleared is reported with the words that it relied on."""
        finding, doubt = weighed.finding, weighed.doubt
        if not (weighed.is_read and doubt and doubt.referral and doubt.subject == "value" and finding.risk < _CLEARED):
            return finding
        reading, slot = doubt.referral.reading(), doubt.referral.slot
        if reading.odds <= 0 or not reading.grounds or not slot:
            return finding
        return self.reporter.on_value(slot, resolve.on_cleared(reading.grounds), "proceed")

    def matters(self, findings: Sequence[Finding], stops: Sequence[Finding]) -> list[Matter]:
        """What a second look should be asked about. `stops` are the findings that the threshold did not let pass."""
        return [] if self.is_past_limit else matters_in(self.batch, findings, stops, self.reporter)

    def _on_value(self, parts: list[Slot]) -> Iterator[Pending]:
        if not self.is_past_limit or parts[0].leaf.is_absent:
            yield from ([self._on_slot(*each) for each in competing] for competing in resolve.on_value(parts))

    def _on_call(self, proposal: Proposal, claim: Claim) -> tuple[Finding, Doubt | None]:
        finding = self.reporter.on_call(proposal, claim, resolve.remedy(claim, proposal))
        return finding, doubt_of(claim, proposal)

    def _on_slot(self, slot: Slot, claim: Claim) -> tuple[Finding, Doubt | None]:
        return self.reporter.on_value(slot, claim, resolve.remedy(claim, slot)), doubt_of(claim, slot)

    def _add_slots(self, proposal: Proposal) -> None:
        if not self.batch.knows_tools:
            self.notes.append("no tools were given, so schemas and tool fit were not checked")
        rule, leaves = self.settings.tool(proposal.tool.name), self._leaves(proposal)
        self._values_left -= len(leaves)
        self.is_past_limit = self._values_left < 0
        # Such a tool has no schema to say what a value means. It is judged by what it does.
        is_unshaped = proposal.tool.kind != "function" and not proposal.effect.script
        for leaf in leaves:
            source = rule.parameter(show_path(leaf.path)).source if rule.parameters else None
            source = source or ("free" if is_unshaped else None)
            is_taken_on = not self.is_past_limit or leaf.is_absent or leaf.is_secret
            for matcher in matchers_for(leaf, self.batch.transcript, source in (None, "free")) if is_taken_on else ():
                self.batch.add(Slot(proposal, matcher, source))

    def _leaves(self, proposal: Proposal) -> list[Leaf]:
        validator, arguments, name = Validator(proposal.tool.parameters), proposal.call.arguments, proposal.tool.name
        try:
            leaves, proposal.violations = walk(arguments, validator), validator.violations(arguments)
        except UnusableSchemaError as error:
            self.notes.append(f"the schema of {name} was not applied: {error}")
            return walk(arguments, Validator({}))
        if validator.skipped_pattern:
            self.notes.append(f"a pattern in the schema of {name} is malformed or too slow, and was not applied")
        return leaves
