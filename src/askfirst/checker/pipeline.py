"""Takes a batch of calls through schema, roles and evidence. What stays in doubt is left to the risk model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from askfirst.checker.dialogue.rivals import best_rival
from askfirst.checker.findings import Reporter
from askfirst.checker.hints import calls, fit
from askfirst.checker.hints.cancellation import cancellation
from askfirst.checker.hints.omissions import omissions
from askfirst.checker.judges import meaning
from askfirst.checker.judges.linear import Doubt, Pending, by_kind, value_signals
from askfirst.checker.kinds import matchers_for
from askfirst.checker.model import Argument, Batch, Verdict
from askfirst.checker.reading.replies import ReplyReader
from askfirst.checker.reading.transcript import Transcript
from askfirst.checker.resolve import trace
from askfirst.checker.schema.leaves import Leaf, show_path, walk
from askfirst.checker.schema.stand_ins import is_default
from askfirst.checker.schema.validation import UnusableSchemaError, Validator, Violation
from askfirst.core.conversation import Call, Conversation, Tool
from askfirst.core.limits import MAX_VALUES
from askfirst.core.settings import Settings, ToolRule

_MAX_TRACED = 200
"""Each value is sought in the whole conversation, so their number is bounded."""


@dataclass
class _Proposal:
    index: int
    call: Call
    rule: ToolRule
    tool: Tool | None = None
    verdict: Verdict | None = None
    """Set where the arguments need no further look."""
    violations: list[Violation] = field(default_factory=list)
    arguments: dict[Leaf, list[Argument]] = field(default_factory=dict)
    is_cut_short: bool = False
    properties: Mapping[str, object] = field(default_factory=dict)


class Review:
    def __init__(self, conversation: Conversation, settings: Settings, reader: ReplyReader) -> None:
        self.conversation, self.settings, self.encoder = conversation, settings, reader.encoder
        self.transcript = Transcript(conversation, settings, reader)
        self.notes: list[str] = []
        self.unchecked: str | None = None
        self.batch, self.values = Batch(), 0
        self.proposals = [self._prepare(index, call) for index, call in enumerate(conversation.calls)]
        self.reporter = Reporter(settings, self.batch)

    def findings(self) -> Iterator[Pending]:
        names = [proposal.call.name for proposal in self.proposals if not proposal.rule.skip]
        tools = self.conversation.tools or ()
        is_open = names or self.conversation.messages[-1].role == "user"
        if is_open and (cancelled := cancellation(self.transcript, names, tools, self.batch)):
            doubt = Doubt("cancellation", cancelled.signals) if cancelled.signals else None
            yield self.reporter.on_call(None, "", cancelled), doubt
        elif not self.proposals:
            self.unchecked = "the last message holds no tool call"
        for proposal in self.proposals:
            if proposal.verdict:
                yield self.reporter.on_call(proposal.index, proposal.call.name, proposal.verdict), None
            else:
                yield from self._fit(proposal)
                yield from self._values(proposal)
                yield from self._omissions(proposal)

    def _prepare(self, index: int, call: Call) -> _Proposal:
        tools, rule = self.conversation.tools, self.settings.tool(call.name)
        proposal = _Proposal(index, call, rule, self.conversation.tool(call.name))
        if rule.skip:
            return replace(proposal, verdict=Verdict("skipped", detail="the settings skip this tool"))
        if tools is None:
            self.notes.append("no tools were given, so schemas and tool fit were not checked")
        elif proposal.tool is None:
            return replace(proposal, verdict=calls.unknown_tool(call, tools, self.transcript))
        if verdict := calls.malformed(call, self.conversation.calls[max(index - 50, 0) : index], self.transcript):
            return replace(proposal, verdict=verdict)
        tool = proposal.tool or Tool(call.name)
        leaves = self._validate(proposal, tool)
        self.values += len(leaves)
        if self.values > MAX_VALUES:
            self.unchecked = f"the calls hold more than {MAX_VALUES:,} values"
            return replace(proposal, verdict=Verdict("unverified", detail=self.unchecked))
        for leaf in leaves:
            if len(self.batch) >= _MAX_TRACED:
                self.notes.append(f"values past the first {_MAX_TRACED} were checked against the schema only")
                proposal.is_cut_short = True
                break
            source = rule.parameter(show_path(leaf.path)).source if rule.parameters else None
            matchers = matchers_for(leaf, self.transcript, may_compose=source is None)
            proposal.arguments[leaf] = [Argument(index, tool, matcher, source, self.batch) for matcher in matchers]
            self.batch += proposal.arguments[leaf]
        return proposal

    def _validate(self, proposal: _Proposal, tool: Tool) -> list[Leaf]:
        validator, arguments = Validator(tool.parameters), proposal.call.arguments
        try:
            leaves, proposal.violations = walk(arguments, validator), validator.violations(arguments)
            proposal.properties = validator.root.get("properties", {})
        except UnusableSchemaError as error:
            self.notes.append(f"the schema of {tool.name} was not applied: {error}")
            return walk(arguments, Validator({}))
        if validator.skipped_pattern:
            self.notes.append(f"a pattern in the schema of {tool.name} is malformed or too slow, and was not applied")
        return leaves

    def _fit(self, proposal: _Proposal) -> Iterator[Pending]:
        tool, transcript, tools = proposal.tool, self.transcript, self.conversation.tools or ()
        arguments = [argument for parts in proposal.arguments.values() for argument in parts]
        if (
            not tool
            or proposal.is_cut_short
            or (signals := fit.open_actions(tool, tools, arguments, transcript)) is None
        ):
            return
        is_twin_wanted = any(map(signals.get, ("other_tools_action", "forbidden", "opposite", "unasked_undoing")))
        lookup = fit.looking_twin(tool, tools, arguments) if signals.get("asks_only") else None
        if transcript.is_foreign:
            signals = by_kind(signals, "abroad")  # a gloss does not show that a verb is a command
        signals |= fit.word_signals(tool, arguments, transcript, self.batch)
        rival = best_rival(tool, tools, transcript, self.batch)
        verdict = (
            calls.better_fit(lookup) if lookup else calls.poor_fit(tool, rival, is_twin_wanted, self.conversation.calls)
        )
        other = None
        if rival and rival.stands_in_for(tool, self.conversation.calls, arguments):
            signals, other = signals | rival.signals, rival.tool
        closer = partial(meaning.of_tool, tool, other, transcript, self.encoder) if self.encoder else None
        yield self.reporter.on_call(proposal.index, tool.name, verdict), Doubt("fit", signals, closer)

    def _values(self, proposal: _Proposal) -> Iterator[Pending]:
        violations = {violation.path: violation for violation in proposal.violations if violation.keyword != "required"}
        for leaf, parts in proposal.arguments.items():
            violation = violations.pop(leaf.path, None)
            if not leaf.is_declared:
                unknown = Verdict("schema", "retry", "the tool has no such parameter", state="conflict")
                yield self.reporter.on_value(parts[0], unknown), None
                continue
            if any(
                leaf.path[: len(path)] == path
                for path, broken in violations.items()
                if path and broken.keyword == "type"
            ):
                continue  # a part of a value that is of the wrong type as a whole
            verdicts = [(argument, trace(argument)) for argument in parts]
            stops = [(argument, verdict) for argument, verdict in verdicts if verdict.action != "proceed"]
            # Models send null for an optional value, and schemas list defaults that their own rules forbid.
            if violation and leaf.value is not None and not is_default(leaf):
                yield self.reporter.on_value(parts[0], _broken(violation)), None
                stops = [
                    (argument, verdict)
                    for argument, verdict in stops
                    if verdict.action == "ask" and (violation.keyword != "type" or verdict.rule == "placeholder")
                ]
            elif not stops:
                cited = [citation for _, verdict in verdicts for citation in verdict.citations]
                weakest = min((verdict for _, verdict in verdicts), key=lambda verdict: verdict.rule != "unverified")
                yield self.reporter.on_value(parts[0], replace(weakest, citations=cited)), None
            yield from (self._stop(argument, verdict) for argument, verdict in stops)
        untraced = [violation for violation in proposal.violations if violation.keyword == "required"]
        for violation in (*violations.values(), *(untraced if proposal.is_cut_short else ())):
            finding = self.reporter.on_call(proposal.index, proposal.call.name, _broken(violation))
            yield replace(finding, path=show_path(violation.path)), None

    def _omissions(self, proposal: _Proposal) -> Iterator[Pending]:
        given = [argument for parts in proposal.arguments.values() for argument in parts]
        if given and not proposal.is_cut_short:
            lost = omissions(given, proposal.properties)
            yield from (
                self._stop(*each) for each in lost if proposal.rule.parameter(each[0].leaf.name).source != "free"
            )

    def _stop(self, argument: Argument, verdict: Verdict) -> Pending:
        finding = self.reporter.on_value(argument, verdict)
        is_mentioned = bool(argument.said) or verdict.rule in ("ambiguous", "wrong_row")
        if verdict.signals is None or (argument.source == "user" and not is_mentioned):
            return finding, None
        if is_mentioned:
            return finding, Doubt("mention", verdict.signals)
        kind, encoder = argument.matcher.kind, self.encoder
        signals = value_signals(verdict.signals, kind, argument.leaf.is_required)
        if not (encoder and "likeness" in verdict.signals and argument.spare and argument.leaf.is_required):
            return finding, Doubt("value", signals)
        return finding, Doubt("value", signals, lambda: by_kind(meaning.of_value(argument, encoder), kind))


def _broken(violation: Violation) -> Verdict:
    return Verdict("schema", "retry", violation.message, state="conflict")
