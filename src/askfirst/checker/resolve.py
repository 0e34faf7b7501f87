"""The only place with precedence among the rules, and with the choice between asking and sending back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from askfirst.checker import exact, hints
from askfirst.checker.dialogue.at_hand import is_at_hand
from askfirst.checker.dialogue.omitted import broken_wholes, omitted
from askfirst.checker.dialogue.rivals import nearest_tool
from askfirst.checker.dialogue.suppliers import supplier_of
from askfirst.checker.model import Batch, Claim, Proposal, Slot
from askfirst.checker.parsing.transcript import Citation
from askfirst.core.decision import Action

Rule = Callable[..., Claim | None]

BEFORE_VALUES = (exact.skipped, exact.unknown_tool, exact.malformed)
"""The first of these to fire settles a call."""
ON_BATCHES = (hints.cancelled,)
ON_CALLS = (
    hints.repeated,
    hints.already_done,
    hints.unanswered,
    hints.held_back,
    hints.only_asked,
    hints.unasked,
    hints.sweeping,
    hints.wrong_tool,
)
ON_FORMS = (exact.schema,)
ON_OMISSIONS = (hints.dropped,)
ON_THE_SUPPORTED = (hints.not_meant,)
ON_THE_CLEARED = (hints.implied,)
_TO_THE_USERS_WORDS = (
    hints.withdrawn,
    hints.stale,
    hints.contradiction,
    hints.misplaced,
    hints.ambiguous,
    hints.increment,
    hints.wider_scope,
)
_TO_A_LISTING = (hints.wrong_row, hints.ambiguous, hints.guessed_person, hints.wider_scope)
ON_VALUES: dict[Rule, tuple[Rule, ...]] = {
    exact.left_out: (),
    exact.empty: (),
    hints.composed: (hints.unfinished, hints.garbled, hints.relayed),
    exact.stated: _TO_THE_USERS_WORDS,
    exact.reworded: _TO_THE_USERS_WORDS,
    hints.paraphrased: _TO_THE_USERS_WORDS,
    hints.misread: (),
    exact.tool_result: _TO_A_LISTING,
    exact.system_prompt: (hints.overridden, *_TO_A_LISTING),
    hints.accepted_offer: (hints.withdrawn, hints.stale),
    hints.derived: (hints.miscounted,),
    exact.default: (hints.overridden,),
    hints.delegated: (hints.not_offered,),
    hints.placeholder: (),
    hints.agent_choice: (hints.overridden,),
    hints.mistyped: (),
    hints.no_clock: (),
    hints.unverified: (),
    hints.mismatch: (),
    hints.assistant_only: (),
    hints.example: (),
    hints.unsupported: (hints.wider_scope, hints.miscounted),
}
"""The first to fire on a value says where it came from. The rules beside it may then object, and the riskiest wins."""


def before_values(proposal: Proposal) -> Claim | None:
    claim = next(_claims(_in_force(BEFORE_VALUES, proposal), proposal), None)
    if claim and claim.rule == "unknown_tool" and (meant := nearest_tool(proposal)):
        return replace(claim, stance="wrong", detail=f"{claim.detail}; the nearest is {meant}")
    return claim


def on_batch(batch: Batch) -> Claim | None:
    return next(_claims(ON_BATCHES, batch), None)


def on_call(proposal: Proposal) -> list[Claim]:
    return [] if proposal.effect.is_aside else list(_claims(ON_CALLS, proposal))


def on_value(parts: list[Slot]) -> Iterator[list[tuple[Slot, Claim]]]:
    """Groups of claims, of which the riskiest in each is reported. `parts` are the slots of one value."""
    groups = [[(slot, claim) for claim in trace(slot)] for slot in parts]
    doubts = [group for group in groups if group[0][1].stance != "supported"]
    if broken := next(_claims(_in_force(ON_FORMS, parts[0].proposal), parts[0]), None):
        # Mending the form of a value that nobody gave would only make a guess look right.
        yield [(parts[0], broken)]
        is_typed = (
            not any(each.keyword == "type" for each in parts[0].proposal.violations) and parts[0].leaf.is_declared
        )
        asks = (g for g in doubts if remedy(g[0][1], g[0][0]) == "ask" and (is_typed or g[0][1].rule == "placeholder"))
        yield from asks
    elif doubts:
        yield from doubts
    else:
        claims = [group[0][1] for group in groups]
        weakest = max(claims, key=lambda claim: (claim.rule == "unverified", not claim.is_exact))
        support = replace(weakest, evidence=[each for claim in claims for each in claim.evidence])
        yield [(parts[0], claim) for claim in (support, *_claims(ON_THE_SUPPORTED, parts[0], support))]


def on_cleared(grounds: Citation) -> Claim:
    """In place of a doubt that nobody gave the value, where the reader has found these words for it."""
    return next(_claims(ON_THE_CLEARED, grounds))


def trace(slot: Slot) -> list[Claim]:
    """One claim that supports the value, or all that speak against it."""
    rule, source = next((rule, claim) for rule in ON_VALUES for claim in _claims([rule], slot))
    if source.stance != "supported":
        return [source, *_claims(ON_VALUES[rule], slot, None)]
    objections = [] if slot.is_free else list(_claims(ON_VALUES[rule], slot, next(iter(source.evidence), None)))
    # A value that the assistant put forward, and the user took up, stands whatever came before.
    if objections and rule is not hints.accepted_offer and (offer := next(_claims([hints.accepted_offer], slot), None)):
        since = offer.evidence[0].order
        objections = [claim for claim in objections if any(each.order >= since for each in claim.evidence)]
    return objections or [source]


def beyond_values(proposal: Proposal) -> Iterator[tuple[Slot, Claim]]:
    """On whole lists and objects that break the schema, and on optional parameters that were not passed."""
    yield from ((slot, claim) for slot in broken_wholes(proposal) for claim in _claims(ON_FORMS, slot))
    yield from ((slot, claim) for slot in omitted(proposal) for claim in _claims(ON_OMISSIONS, slot))


def remedy(claim: Claim, about: Slot | Proposal | Batch) -> Action:
    """The user is asked only for what is theirs to give, what the call cannot do without, and what is not at hand."""
    if claim.stance in ("supported", "wrong"):
        return "proceed" if claim.stance == "supported" else "retry"
    if isinstance(about, Slot):
        is_theirs = claim.stance == "unsettled" or (supplier_of(about) == "user" and not is_at_hand(about, claim))
        return "ask" if is_theirs and (about.leaf.is_required or claim.choices) else "retry"
    if claim.stance == "unsettled":
        return "ask"
    is_one_step = isinstance(about, Proposal) and (len(about.batch.proposals) > 1 or about.transcript.fresh_results)
    return "retry" if is_one_step and not claim.is_exact else "decline"


def is_exact(rule: Rule) -> bool:
    return rule.__module__.startswith(exact.__name__)


def _in_force(rules: Iterable[Rule], proposal: Proposal) -> list[Rule]:
    """These rules cut the check short, so one that is switched off must not run, unless nothing could be checked."""
    ignored = proposal.transcript.settings.tool(proposal.call.name).ignore
    return [rule for rule in rules if rule.__name__ not in ignored or rule is exact.malformed]


def _claims(rules: Iterable[Rule], *subject: Any) -> Iterator[Claim]:
    for rule in rules:
        if claim := rule(*subject):
            yield replace(claim, rule=rule.__name__, is_exact=is_exact(rule))
