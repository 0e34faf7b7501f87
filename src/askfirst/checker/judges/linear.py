"""Turns a doubt's signals into a risk, with logistic models whose weights are plain JSON."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

from askfirst.checker.judges.features import SORT, Doubt
from askfirst.checker.kinds.base import Signals
from askfirst.core import caches
from askfirst.core.decision import Finding
from askfirst.core.settings import Strictness

LEAST, MOST = 0.001, 0.999
"""0 and 1 are kept for exact rules."""
THRESHOLDS: dict[Strictness, float] = {"lenient": 0.85, "balanced": 0.7, "strict": 0.5}
WORTH_READING = 0.07
"""From this risk by the rules alone, a doubt is worth the reader's time."""
_MOST_READINGS = 6
_NOTABLE = 0.3
"""A hunch of less risk is not reported."""

Pending = list[tuple[Finding, Doubt | None]]
"""Findings on one subject, of which the riskiest is reported."""


@dataclass(frozen=True)
class Weighed:
    finding: Finding
    doubt: Doubt | None
    is_read: bool = False


def prior(signal: str) -> float:
    """The weight before any fitting. A signal is taken to count for something, so that a new rule works at once."""
    return 0.0 if signal == "bias" or SORT in signal or "." in signal else 1.0


def logistic(weights: Mapping[str, float], signals: Signals) -> float:
    score = weights["bias"] + sum(
        (weights[name] if name in weights else prior(name)) * value for name, value in signals.items()
    )
    return min(max(round(1 / (1 + math.exp(-score)), 3), LEAST), MOST)


def weigh(
    pending: Iterable[Pending],
    weights: Mapping[str, Any],
    with_reader: bool,
    counts: Callable[[Finding], bool] = lambda _: True,
) -> list[Weighed]:
    """The riskiest finding on each subject. One that does not count hides none that does."""
    groups = [[by_rules(*each, weights["rules"]) for each in group] for group in pending]
    for index in to_read(groups) if with_reader else ():
        groups[index] = [_with_the_reader(each, weights["reader"]) for each in groups[index]]
    reported = (list(filter(_is_reported, group)) for group in groups)
    return [max(group, key=lambda each: (counts(each.finding), each.finding.risk)) for group in reported if group]


def by_rules(finding: Finding, doubt: Doubt | None, weights: Mapping[str, Any]) -> Weighed:
    if doubt is None:
        return Weighed(finding, None)
    risk = MOST if doubt.is_demanded else logistic(weights[doubt.subject], doubt.signals)
    return Weighed(replace(finding, risk=risk), doubt)


def to_read(groups: Sequence[Sequence[Weighed]]) -> list[int]:
    """The subjects that are most in doubt, by their places."""
    risks = [
        max((each.finding.risk for each in group if each.doubt and each.doubt.referral), default=0) for group in groups
    ]
    doubted = (index for index, risk in enumerate(risks) if risk >= WORTH_READING)
    return sorted(doubted, key=lambda index: -risks[index])[:_MOST_READINGS]


def _with_the_reader(weighed: Weighed, weights: Mapping[str, Any]) -> Weighed:
    finding, doubt = weighed.finding, weighed.doubt
    if not doubt or not doubt.referral:
        return weighed
    risk = logistic(weights[doubt.subject], doubt.referral.signals(finding.rule, finding.risk))
    return Weighed(replace(finding, risk=risk), doubt, is_read=True)


def _is_reported(weighed: Weighed) -> bool:
    doubt = weighed.doubt
    if not doubt or not doubt.is_a_hunch:
        return True
    is_borne_out = weighed.is_read and doubt.referral is not None and doubt.referral.reading().odds < 0
    return is_borne_out and weighed.finding.risk >= _NOTABLE


@caches.table()
def shipped_weights() -> Any:
    return json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
