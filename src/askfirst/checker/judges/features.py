"""What the judge is shown of a doubt: the hint's own signals, and the circumstances that bear on every hint."""

from dataclasses import dataclass, replace
from typing import Literal

from askfirst.checker.dialogue.consent import has_agreed, is_confirmed
from askfirst.checker.dialogue.purposes import only_looks
from askfirst.checker.dialogue.rivals import MAX_TOOLS
from askfirst.checker.judges.reader import Referral, referral_of
from askfirst.checker.kinds.base import Signals
from askfirst.checker.model import Batch, Claim, Proposal, Slot

Subject = Literal["value", "mention", "fit", "cancellation", "consent"]
"""A value that nobody gave; one that may not be the one meant; the tool; the request as a whole; and the action."""
_ON_THE_UNTRACED = ("placeholder", "mistyped", "mismatch", "assistant_only", "example", "unsupported")
"""These share their signals, and so their weights."""
_ON_CALLS: dict[str, Subject] = {"cancelled": "cancellation", "wrong_tool": "fit"}
SORT = "is "
"""Starts the name of a feature that only sorts doubts, and so may weigh either way."""


@dataclass(frozen=True)
class Doubt:
    subject: Subject
    signals: Signals
    referral: Referral | None = None
    is_a_hunch: bool = False
    is_demanded: bool = False
    """The settings say that only the user may supply the value."""


def doubt_of(claim: Claim, about: Slot | Proposal | Batch) -> Doubt | None:
    if claim.is_exact or claim.stance == "supported":
        return None
    calls = about.proposals if isinstance(about, Batch) else [about.proposal if isinstance(about, Slot) else about]
    circumstances = {
        "reads": -float(bool(calls) and all(each.effect.reads for each in calls)),
        "final": float(any(each.effect.is_final for each in calls)),
        "working": -float(bool(about.transcript.fresh_results)),
    }
    if isinstance(about, Slot):
        doubt = _of_value(claim, about, circumstances)
    else:
        doubt = Doubt(_ON_CALLS.get(claim.rule, "consent"), _with_rule(claim, circumstances))
    referral = None if doubt.is_demanded else referral_of(claim, about)
    return replace(doubt, referral=referral, is_a_hunch=claim.is_a_hunch)


def _of_value(claim: Claim, slot: Slot, circumstances: Signals) -> Doubt:
    if claim.rule not in _ON_THE_UNTRACED:
        agreement = {"agreed": -float(has_agreed(slot.transcript)), "read_back": -float(is_confirmed(slot))}
        is_demanded = slot.source == "user" and not slot.said and not claim.is_a_hunch
        return Doubt("mention", _with_rule(claim, circumstances | agreement), is_demanded=is_demanded)
    # Work in between may explain a value, but less surely on a final call, and never an id.
    working = circumstances.pop("working") * (not slot.matcher.is_opaque)
    circumstances["working_up_to_it" if slot.effect.is_final else "working"] = working
    is_preparing = slot.effect.reads and not all(map(only_looks, slot.batch.tools[:MAX_TOOLS]))
    circumstances["preparing"] = -float(is_preparing and not slot.leaf.is_required)
    kind, need = slot.matcher.kind, "required" if slot.leaf.is_required else "optional"
    own = {**slot.matcher.resemblance(), **claim.signals, **circumstances, "free_form": -float(slot.leaf.is_free_form)}
    general = {name: value for name, value in own.items() if value} | {SORT + claim.rule: 1.0, SORT + need: 1.0}
    signals = {**general, SORT + kind: 1.0, **_within(kind, general), **_within(need, general)}
    return Doubt("value", signals, is_demanded=slot.source == "user")


def _with_rule(claim: Claim, circumstances: Signals) -> Signals:
    shared = {name: value for name, value in circumstances.items() if value}
    own = {f"{claim.rule} {name}": value for name, value in claim.signals.items() if value}
    return {SORT + claim.rule: 1.0, **own, **shared, **_within(claim.rule, shared)}


def _within(group: str, signals: Signals) -> Signals:
    """A signal counts once in general, and once more for each group that the doubt is in."""
    return {f"{group}.{name}": value for name, value in signals.items()}
