"""Turns a doubt's signals into a risk, with logistic models whose weights are plain JSON."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from askfirst.checker.judges.features import SORT, Doubt
from askfirst.checker.kinds.base import Signals
from askfirst.core.decision import Finding
from askfirst.core.settings import Strictness

LEAST, MOST = 0.001, 0.999
"""0 and 1 are kept for exact rules."""
THRESHOLDS: dict[Strictness, float] = {"lenient": 0.85, "balanced": 0.7, "strict": 0.5}
UNSURE = {"value": (0.5, 0.8), "fit": (0.48, 0.85)}
"""The band of risk, by words alone, in which the encoder is worth its time."""
_SETTLED = 0.8
"""A value of this risk stops the call by itself."""

Pending = list[tuple[Finding, Doubt | None]]
"""Findings on one subject, of which the riskiest is reported."""


def prior(signal: str) -> float:
    """The weight before any fitting. A signal is taken to count for something, so that a new rule works at once."""
    return 0.0 if signal == "bias" or SORT in signal or "." in signal else 1.0


def logistic(weights: Mapping[str, float], signals: Signals) -> float:
    score = weights["bias"] + sum(
        (weights[name] if name in weights else prior(name)) * value for name, value in signals.items()
    )
    return min(max(round(1 / (1 + math.exp(-score)), 3), LEAST), MOST)


def weigh(pending: Iterable[Pending], weights: Mapping[str, Any], has_encoder: bool) -> tuple[Finding, ...]:
    """Gives each doubt its risk. The encoder is spared where the call is stopped whatever it says."""

    def by_words(finding: Finding, doubt: Doubt | None) -> tuple[float, Finding, Doubt | None]:
        if doubt is None or doubt.is_demanded:
            return MOST if doubt else finding.risk, finding, None
        return logistic(weights["words"][doubt.subject], doubt.signals), finding, doubt

    weighed = [max((by_words(*each) for each in group), key=lambda each: each[0]) for group in pending]
    is_open = has_encoder and all(risk < _SETTLED for risk, _, doubt in weighed if not (doubt and doubt.meaning))
    findings = []
    for risk, finding, doubt in weighed:
        if is_open and doubt and doubt.meaning and UNSURE[doubt.subject][0] < risk < UNSURE[doubt.subject][1]:
            risk = logistic(weights["meaning"][doubt.subject], {**doubt.signals, **doubt.meaning()})
        findings.append(finding if risk == finding.risk else replace(finding, risk=risk))
    return tuple(findings)


@cache
def shipped_weights() -> Any:
    return json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
