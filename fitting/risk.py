"""Fits the risk models and their thresholds.

A label says whether a call is bad, not which value is. So a call's risk is taken to be that of its worst value,
or of its tool not fitting, and both models are fitted through that.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special
from sklearn.feature_extraction import DictVectorizer

from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding
from askfirst.core.settings import Settings
from askfirst.formats.messages import read_conversation
from askfirst.grounding.matchers.base import Kind
from askfirst.grounding.replies import ReplyReader
from askfirst.policies.grounded.review import Review
from askfirst.policies.grounded.risk import Doubt
from fitting.cases import Case
from fitting.heads import MEANING_SCALE

Array = NDArray[np.float64]

_GOOD_STOPPED = {"real-calls": 0.007, "dialogues": 0.02, "sgd": 0.021}
"""The share of good calls that may be stopped on a doubt. Certain faults come on top, at any strictness."""
_STRICTNESS = {"lenient": 0.4, "balanced": 1.0, "strict": 4.0}
_SET_WEIGHTS = {
    "real-calls": 1.0,
    "long-runs": 1.0,
    "dialogues": 1.5,
    "field": 5.0,
    "written": 5.0,
    "hard": 5.0,
    "languages": 3.0,
    "mismatched": 1.5,
    "sgd": 0.3,
    "bfcl": 0.7,
}
_NEUTRAL = {"bias", "required", "optional", "dropped", "foreign", *get_args(Kind)}
_RAISING = frozenset(
    """placeholder example mistyped rival unsaid_digits proper two_ends other_option named_another nothing_left evaded
    dropped_plainly only_looks unexplained other_action other_tools_action""".split()
)
_SIMILARITIES = frozenset(
    "similarity likeness lead other_option discussed object_alike purpose_alike verb_alike values_alike".split()
)
_PENALTY = 0.5


@dataclass(frozen=True)
class Example:
    case: Case
    conversation: Conversation
    findings: list[tuple[Finding, Doubt | None]]

    @property
    def is_certain(self) -> bool:
        return any(finding.action != "proceed" and doubt is None for finding, doubt in self.findings)


def observe(case: Case, reader: ReplyReader) -> Example:
    conversation = read_conversation(case.messages, case.tools)
    findings = [(f, doubt and _settled(doubt)) for f, doubt in Review(conversation, Settings(), reader).findings()]
    return Example(case, conversation, findings)


def _settled(doubt: Doubt) -> Doubt:
    return replace(doubt, meaning=doubt.meaning().copy) if doubt.meaning else doubt


def fit(examples: list[Example], with_meaning: bool) -> dict[str, dict[str, float]]:
    examples = [example for example in examples if not example.is_certain]
    values, fits = (_Subject(name, examples, with_meaning) for name in ("value", "fit"))
    actions = np.array([example.case.action for example in examples])
    # Several models making one call is some evidence of how common it is, but not one more case each.
    importance = np.array([_SET_WEIGHTS[e.case.set] * e.case.weight**0.5 for e in examples])
    is_good, is_stop = actions == "proceed", actions == "stop"
    value_known = importance * ~is_stop * (actions != "decline")
    fit_known = importance * ~is_stop
    value_bad, fit_bad = ~is_good, actions == "decline"

    def loss(parameters: Array) -> tuple[float, Array]:
        first, second = np.split(parameters, [values.size])
        (p, worst_value), (q, worst_fit) = values.worst(first), fits.worst(second)
        either = np.maximum(1 - (1 - p) * (1 - q), 1e-9)
        total = _entropy(p, value_bad) @ (value_known * values.present) + _entropy(q, fit_bad) @ (
            fit_known * fits.present
        )
        total -= np.log(either) @ (importance * is_stop)
        shared = importance * is_stop * (1 - either) / either
        by_value = value_known * (p - value_bad) - shared * p
        by_fit = fit_known * (q - fit_bad) - shared * q
        gradient = np.concatenate([worst_value.T @ (by_value * values.present), worst_fit.T @ (by_fit * fits.present)])
        return total + _PENALTY * parameters @ parameters / 2, gradient + _PENALTY * parameters

    start = np.zeros(values.size + fits.size)
    first, second = np.split(
        optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=values.bounds + fits.bounds).x, [values.size]
    )
    return {"value": values.named(first), "fit": fits.named(second)}


class _Subject:
    """The doubts of one subject as a matrix, with the example that each row belongs to."""

    def __init__(self, subject: str, examples: list[Example], with_meaning: bool) -> None:
        doubts = [(n, d) for n, e in enumerate(examples) for _, d in e.findings if d and d.subject == subject]
        meanings = [doubt.meaning() if with_meaning and doubt.meaning else {} for _, doubt in doubts]
        self.vectorizer = DictVectorizer()
        rows = ({"bias": 1.0, **doubt.signals, **meaning} for (_, doubt), meaning in zip(doubts, meanings, strict=True))
        self.matrix = self.vectorizer.fit_transform({n: v * _scale(n) for n, v in row.items()} for row in rows)
        self.owner = np.array([n for n, _ in doubts])
        self.size = self.matrix.shape[1]
        self.bounds = [_bounds(name.rpartition(".")[2]) for name in self.vectorizer.feature_names_]
        self.present = np.bincount(self.owner, minlength=len(examples)) > 0

    def worst(self, weights: Array) -> tuple[Array, Any]:
        """For each example, its highest risk and the signals behind it."""
        scores = self.matrix @ weights
        rows = np.zeros(len(self.present), dtype=int)
        ascending = np.argsort(scores, kind="stable")
        rows[self.owner[ascending]] = ascending
        return special.expit(scores[rows]) * self.present, self.matrix[rows]

    def named(self, weights: Array) -> dict[str, float]:
        names = self.vectorizer.feature_names_
        return {name: round(float(weight) * _scale(name), 3) for name, weight in zip(names, weights, strict=True)}


def _scale(signal: str) -> float:
    return MEANING_SCALE if signal.rpartition(".")[2] in _SIMILARITIES else 1.0


def _bounds(signal: str) -> tuple[float | None, float | None]:
    """A signal may push the risk only the way that a person would expect, whatever the data's accidents."""
    if signal in _NEUTRAL:
        return None, None
    return (0, None) if signal in _RAISING else (None, 0)


def _entropy(risk: Array, is_bad: NDArray[np.bool_]) -> Array:
    return -np.log(np.maximum(np.where(is_bad, risk, 1 - risk), 1e-9))


def thresholds(scored: Iterable[tuple[Case, float]]) -> dict[str, float]:
    """From out-of-fold risks: for each strictness, the lowest threshold at which every set keeps to its share."""
    good = sorted(
        ((risk, case) for case, risk in scored if case.action == "proceed" and risk < 1), key=lambda pair: -pair[0]
    )

    def lowest(name: str, share: float) -> float:
        risks, weights = zip(*((risk, case.weight) for risk, case in good if case.set == name), strict=True)
        return float(risks[np.searchsorted(np.cumsum(weights) / sum(weights), share, side="right")])

    return {
        strictness: round(max(lowest(name, share * scale) for name, share in _GOOD_STOPPED.items()) + 0.001, 3)
        for strictness, scale in _STRICTNESS.items()
    }
