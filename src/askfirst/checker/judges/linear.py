"""Turns signals into a calibrated risk, with logistic models whose weights are plain JSON."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from askfirst.checker.kinds.base import Signals
from askfirst.core.decision import Finding

Subject = Literal["value", "mention", "fit", "cancellation"]
"""A value that nobody gave, one that the user may not have meant, the tool, and the request as a whole."""
UNSURE = {"value": (0.5, 0.8), "fit": (0.48, 0.85)}
"""The band of risk, by words alone, in which the encoder is worth its time."""
_SETTLED = 0.8
"""A value of this risk stops the call by itself."""


@dataclass(frozen=True)
class Doubt:
    subject: Subject
    signals: Signals
    meaning: Callable[[], Signals] | None = None
    """Runs the encoder."""


Pending = tuple[Finding, Doubt | None]


def value_signals(signals: Signals, kind: str, is_required: bool) -> Signals:
    """Each signal counts once in general, once for its kind of value, and once for whether that is required."""
    need = "required" if is_required else "optional"
    general = {name: value for name, value in {**signals, need: 1.0}.items() if value}
    return {
        **general,
        kind: 1.0,
        **{f"{group}.{name}": value for group in (kind, need) for name, value in general.items() if name != group},
    }


def by_kind(signals: Signals, kind: str) -> Signals:
    return {f"{kind}.{name}": value for name, value in signals.items()}


def logistic(weights: Mapping[str, float], signals: Signals) -> float:
    score = weights["bias"] + sum(weights.get(name, 0.0) * value for name, value in signals.items())
    return min(round(1 / (1 + math.exp(-score)), 3), 0.999)  # 1 is kept for certain faults


def weigh(pending: Iterable[Pending], weights: Mapping[str, Any], has_encoder: bool) -> tuple[Finding, ...]:
    """Gives each doubt its risk. The encoder is spared where the call is stopped whatever it says."""
    weighed = [
        (finding, doubt, logistic(weights["words"][doubt.subject], doubt.signals) if doubt else finding.risk)
        for finding, doubt in pending
    ]
    is_open = has_encoder and all(risk < _SETTLED for _, doubt, risk in weighed if not (doubt and doubt.meaning))
    findings = []
    for finding, doubt, risk in weighed:
        if is_open and doubt and doubt.meaning and UNSURE[doubt.subject][0] < risk < UNSURE[doubt.subject][1]:
            risk = logistic(weights["meaning"][doubt.subject], {**doubt.signals, **doubt.meaning()})
        findings.append(replace(finding, risk=risk) if doubt else finding)
    return tuple(findings)


@cache
def shipped_weights() -> Any:
    return json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
