"""Turns signals into a calibrated risk, with logistic models whose weights are plain JSON."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from askfirst.grounding.matchers.base import Signals

Subject = Literal["value", "fit"]
UNSURE = (0.15, 0.97)
"""The band of risk, by words alone, in which the encoder is worth its time."""


@dataclass(frozen=True)
class Doubt:
    subject: Subject
    signals: Signals
    meaning: Callable[[], Signals]
    """Runs the encoder."""


def value_signals(signals: Signals, kind: str, is_required: bool) -> Signals:
    """Each signal counts once in general and once for its kind of value."""
    need = "required" if is_required else "optional"
    general = {name: value for name, value in {**signals, need: 1.0}.items() if value}
    return {**general, kind: 1.0, **{f"{kind}.{name}": value for name, value in general.items()}}


def logistic(weights: Mapping[str, float], signals: Signals) -> float:
    score = weights["bias"] + sum(weights.get(name, 0.0) * value for name, value in signals.items())
    return min(round(1 / (1 + math.exp(-score)), 3), 0.999)  # 1 is kept for certain faults


def weigh(doubt: Doubt, weights: Mapping[str, Any], has_encoder: bool) -> float:
    risk = logistic(weights["words"][doubt.subject], doubt.signals)
    if has_encoder and UNSURE[0] < risk < UNSURE[1] and (meaning := doubt.meaning()):
        return logistic(weights["meaning"][doubt.subject], {**doubt.signals, **meaning})
    return risk


@cache
def shipped_weights() -> Any:
    return json.loads(files(__package__).joinpath("weights.json").read_text("utf-8"))
