"""Puts the doubts that the rules leave open to the reader, and weighs its answer beside theirs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang import UNREAD
from askfirst.checker.model import Batch, Claim, Proposal, Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.transcript import Citation
from askfirst.checker.reader.model import Reading, ask
from askfirst.checker.reader.questions import on_action, on_value

_LEFT_TO_THE_RULES = frozenset(
    "placeholder mistyped garbled unfinished relayed no_clock increment miscounted dropped"
    " repeated already_done unanswered sweeping assistant_only withdrawn wider_scope".split()
)
"""These are about spelling, arithmetic or what has already run; or the reader is misled by seeing the value said."""
_SUREST_RULE = 3.0
_SURE, _SUREST = 0.9, 4.0
_EDGE = 1e-4


@dataclass(frozen=True)
class Referral:
    reading: Callable[[], Reading]
    groups: tuple[str, ...]
    """What the doubt is like. The reader is trusted more in some groups than in others."""
    slot: Slot | None = None

    def signals(self, rule: str, risk_by_rules: float) -> Signals:
        odds = max(min(self.reading().odds, _SUREST), -_SUREST) / 2
        answer = {"against": max(-odds, 0.0), "for": -max(odds, 0.0)}
        within = {f"is {group}.{name}": value / 2 for group in self.groups for name, value in answer.items()}
        # Its surest answers are far more often right than their odds say.
        answer |= {"surely against": 2 * max(-odds - _SURE, 0.0), "surely for": -2 * max(odds - _SURE, 0.0)}
        sorts = {f"is {each}": 0.5 for each in (rule, *self.groups)}
        return {"by rules": min(log_odds(risk_by_rules), _SUREST_RULE), **answer, **within, **sorts}


def log_odds(probability: float) -> float:
    return math.log((probability + _EDGE) / (1 - probability + _EDGE))


def referral_of(claim: Claim, about: Slot | Proposal | Batch) -> Referral | None:
    transcript = about.transcript
    if claim.rule in _LEFT_TO_THE_RULES or not transcript.users or transcript.language is UNREAD:
        return None
    traits = {"foreign": transcript.is_foreign, "working": transcript.fresh_results, "talk": transcript.last_prompt}
    groups = tuple(name for name, holds in traits.items() if holds)
    if isinstance(about, Slot):
        if not _is_a_matter_of_meaning(claim, about):
            return None
        groups = (*groups, about.matcher.family or "other", *[claim.stance] * claim.is_a_hunch)
        if claim.is_a_hunch and claim.evidence:
            return Referral(lambda: _against(about, claim.evidence[0]), (*groups, "default"))
        return Referral(lambda: ask(on_value(transcript, about.tool, about.leaf)), groups, about)
    calls = about.proposals if isinstance(about, Batch) else [about]
    if not calls:
        return None
    gravest = max(calls, key=lambda proposal: proposal.effect.rank)
    tool, arguments, effect = gravest.tool, gravest.call.arguments, gravest.effect
    return Referral(lambda: ask(on_action(transcript, tool, arguments, effect.script)), (*groups, effect.stakes))


def _is_a_matter_of_meaning(claim: Claim, slot: Slot) -> bool:
    """Not an id that stands nowhere, a figure that differs from the one given, or which date was meant."""
    matcher = slot.matcher
    is_made_up = matcher.is_verbatim and not (slot.said or slot.returned or claim.is_a_hunch)
    is_miscalculated = matcher.is_figure and claim.rule in ("mismatch", "misread")
    return not (is_made_up or is_miscalculated or (matcher.is_calendar and slot.said) or slot.leaf.is_secret)


def _against(slot: Slot, rival: Citation) -> Reading:
    """A default needs no support, so the question is whether the rival has any."""
    value = f"{rival.span.readings[0]:g}" if isinstance(rival.span, Quantity) else rival.text
    return Reading(-ask(on_value(slot.transcript, slot.tool, replace(slot.leaf, value=value))).odds)
