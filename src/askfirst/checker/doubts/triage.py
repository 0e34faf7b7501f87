"""Picks what is worth a second look. The higher the stakes, the less doubt it takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from askfirst.checker.dialogue.consent import has_agreed, is_confirmed, is_qualified, orders, was_proposed
from askfirst.checker.dialogue.omitted import omitted
from askfirst.checker.dialogue.rows import own_row
from askfirst.checker.doubts.matter import Matter
from askfirst.checker.effects import Effect
from askfirst.checker.effects.sql import is_sql
from askfirst.checker.findings import Reporter
from askfirst.checker.lang.text import ends_asking, fold, stems
from askfirst.checker.model import Batch, Proposal, Slot
from askfirst.checker.parsing.transcript import Source
from askfirst.checker.schema.leaves import show_path
from askfirst.core.decision import SECOND_LOOK, Finding
from askfirst.core.settings import Stakes

_MOST_MATTERS = 16
_DOUBTFUL: dict[Stakes, float] = {"read": 0.5, "write": 0.3, "final": 0.2}
"""The risk above which a hint's finding is a doubt. On a call that was plainly asked for, it is that of a read."""
_GUESSED = ("paraphrased", "implied", "derived", "delegated", "accepted_offer", "no_clock", "unverified")
"""These support a value, and prove nothing."""


def matters_in(batch: Batch, findings: Sequence[Finding], stops: Sequence[Finding], reporter: Reporter) -> list[Matter]:
    """The riskiest come first. What an exact rule found at fault is no matter: nothing can excuse it."""
    by_place: defaultdict[tuple[int | None, str], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda each: -each.risk):
        by_place[finding.call, finding.path].append(finding)
    about: list[tuple[Slot | Proposal | Batch, list[Finding]]] = []
    if any(_is_a_doubt(each, "write" if _writes(batch) else "read", stops) for each in by_place[None, ""]):
        about.append((batch, by_place[None, ""]))
    for proposal in batch.proposals:
        own, values = by_place[proposal.index, ""], list(_values_in_doubt(proposal, by_place, stops))
        if not any(each.risk >= 1 for each in own):
            about += values
            if any(_is_a_doubt(each, "read", stops) for each in own) or _needs_consent(proposal, own):
                about.append((proposal, own))
    about = [(subject, own) for subject, own in about if not _is_waived(subject, own)]
    about.sort(key=lambda each: -max((finding.risk for finding in each[1]), default=0))
    return [Matter(subject, tuple(own), reporter) for subject, own in about[:_MOST_MATTERS]]


def _is_waived(subject: Slot | Proposal | Batch, findings: Sequence[Finding]) -> bool:
    """A model is not asked to bring back a stop that the settings have switched off."""
    settings = subject.transcript.settings
    rules = {SECOND_LOOK, *(each.rule for each in findings[:1])}
    proposals = subject.proposals if isinstance(subject, Batch) else [subject]
    return all(rules.intersection(settings.tool(each.tool.name).ignore) for each in proposals)


def _writes(batch: Batch) -> bool:
    return not all(proposal.effect.reads for proposal in batch.proposals)


def _is_a_doubt(finding: Finding, stakes: Stakes, stops: Sequence[Finding]) -> bool:
    return finding.action != "proceed" and finding.risk < 1 and (finding.risk > _DOUBTFUL[stakes] or finding in stops)


def _values_in_doubt(
    proposal: Proposal, by_place: dict[tuple[int | None, str], list[Finding]], stops: Sequence[Finding]
) -> Iterator[tuple[Slot, list[Finding]]]:
    slots = {show_path(slot.leaf.path): slot for slot in reversed([*omitted(proposal), *proposal.slots])}
    for path, slot in reversed(slots.items()):
        own = by_place[proposal.index, path]
        is_open = any(_is_a_doubt(each, slot.effect.stakes, stops) or _is_unproven(slot, each) for each in own)
        if is_open and own[0].risk < 1:
            yield slot, own


def _is_unproven(slot: Slot, finding: Finding) -> bool:
    """On a write: nobody gave the value, or only a hint says so, or it is from one of several rows."""
    if slot.is_the_agents or slot.leaf.is_absent or is_confirmed(slot):
        return False
    if slot.effect.reads:
        return _may_be_corrected(slot)
    if finding.action != "proceed" and not slot.said and not slot.returned:
        return True
    if slot.returned and not slot.said:
        return own_row(slot, slot.returned.source) is not None
    return finding.rule in _GUESSED


def _may_be_corrected(slot: Slot) -> bool:
    """The user has just corrected something, and no value of the call comes from that message."""
    transcript = slot.transcript
    if not slot.said or transcript.fresh_results or not transcript.users[-1].passage.has("correction"):
        return False
    return not any(each.source is transcript.users[-1] for other in slot.batch.slots for each in other.said)


def _needs_consent(proposal: Proposal, findings: Sequence[Finding]) -> bool:
    effect, transcript = proposal.effect, proposal.transcript
    if effect.reads or transcript.settings.tool(proposal.call.name).skip or not transcript.users:
        return False
    # A step on the way, such as an edit or a build, is the agent's to take.
    is_own = all(slot.is_the_agents for slot in proposal.slots) and not is_sql(effect.script)
    if is_own and transcript.fresh_results and not effect.is_final and not transcript.is_unread:
        return any(_is_a_doubt(each, "write", ()) for each in findings)
    return transcript.is_unread or not _is_plainly_asked_for(proposal, transcript.users[-1])


def _is_plainly_asked_for(proposal: Proposal, user: Source) -> bool:
    """The user's last message says yes to it, or orders it, and has nothing that could qualify that."""
    effect, transcript = proposal.effect, proposal.transcript
    if is_qualified(user):
        return False
    if has_agreed(transcript) and was_proposed(proposal, user):
        return not ends_asking(user.passage.text) and not user.passage.has("addition")
    if effect.script and (effect.is_final or is_sql(effect.script)) and not _does_just_that(effect, user):
        return False
    done = (proposal.batch.effect_of(call) for result in transcript.fresh_results for call in result.calls)
    is_spent = effect.is_final and any(each.is_final for each in done)
    return bool(orders(proposal, user)) and not is_spent


def _does_just_that(effect: Effect, user: Source) -> bool:
    """The values inside a script are not traced, so it must do no more than name what the user named."""
    names = [stems(target.rstrip("/").rpartition("/")[2]) for target in effect.targets]
    return bool(names) and all(name <= user.passage.stems for name in names) and "where" not in fold(effect.script)
