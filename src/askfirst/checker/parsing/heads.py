"""Small linear classifiers of text, over named features. Weights are plain JSON."""

import json
import math
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, Literal, get_args

from askfirst.core import caches

Features = dict[str, float]
Task = Literal["act", "language", "persona", "vagueness"]


class Head:
    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.labels: list[str] = weights["labels"]
        self._bias: list[float] = weights["bias"]
        self._features: Mapping[str, list[float]] = weights["features"]

    def favours(self, feature: str, label: str) -> bool:
        return feature in self._features and self._features[feature][self.labels.index(label)] > 0

    def __call__(self, features: Features) -> dict[str, float]:
        """The probability of each label. The rows are so short that NumPy would be slower."""
        known = ((self._features.get(name), value) for name, value in features.items())
        rows = [row if value == 1 else [weight * value for weight in row] for row, value in known if row]
        scores = list(map(math.fsum, zip(self._bias, *rows, strict=True)))
        top = max(scores)
        odds = [math.exp(score - top) for score in scores]
        total = sum(odds)
        return {label: each / total for label, each in zip(self.labels, odds, strict=True)}


@caches.table(get_args(Task))
def head(task: Task) -> Head:
    return Head(json.loads(files(__package__).joinpath("weights", f"{task}.json").read_text("utf-8")))
