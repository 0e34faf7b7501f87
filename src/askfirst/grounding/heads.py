"""Small linear classifiers of text, over named features and, with the encoder, its vector. Weights are plain JSON."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from askfirst.grounding.encoder import Vectors

Features = dict[str, float]
Task = Literal["act", "persona", "vagueness"]


class Head:
    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.labels: list[str] = weights["labels"]
        self._bias, self._meaning = np.array(weights["bias"]), np.array(weights["meaning"])
        self._features: Mapping[str, list[float]] = weights["features"]

    def __call__(self, features: Features, vector: Vectors | None = None) -> dict[str, float]:
        """The probability of each label."""
        known = sorted(name for name in features if name in self._features)
        scores = self._bias + np.array([features[name] for name in known]) @ np.array(
            [self._features[name] for name in known]
        )
        if vector is not None:
            scores = scores + self._meaning @ vector
        odds = np.exp(scores - scores.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))


@cache
def head(task: Task, with_meaning: bool) -> Head:
    weights = json.loads(files(__package__).joinpath("weights", f"{task}.json").read_text("utf-8"))
    return Head(weights["meaning" if with_meaning else "words"])
