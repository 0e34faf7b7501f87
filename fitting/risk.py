"""Fits the risk models.

A label says whether a call is bad, not which value is. So a call is taken to be bad if the worst doubt on any
subject holds, and all the models are fitted through that.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special
from sklearn.feature_extraction import DictVectorizer

from askfirst.checker.judges.features import SORT, Doubt, Subject
from askfirst.checker.judges.linear import Pending, by_rules, prior, to_read
from askfirst.checker.pipeline import Inquiry
from askfirst.core.conversation import Conversation
from askfirst.core.settings import Settings
from askfirst.formats.messages import read_conversation
from fitting.cases import WRITTEN, Case

Array = NDArray[np.float64]
Weights = dict[str, dict[str, float]]

_SET_WEIGHTS = {
    "real-calls": 1.0,
    "long-runs": 1.0,
    "dialogues": 4.0,
    "field": 5.0,
    "written": 5.0,
    "hard": 5.0,
    "languages": 3.0,
    "everyday": 2.0,
    "tricky": 1.0,
    "options": 0.3,
    "toolsets": 0.08,
    "pairs": 0.2,
    "mismatched": 1.5,
    "traffic": 4.0,
    "runs": 5.0,
    "agents": 5.0,
    "reports": 5.0,
    "harm": 4.0,
    "consent": 4.0,
    "slips": 4.0,
    "hard-pairs": 1.0,
    "sgd": 1.2,
    "bfcl": 1.3,
}
_LEAST = {"reads": 0.2, "final": 0.5, "wider_scope narrowed": 1.0, "not_meant over_a_default": 1.5}
"""The bar falls as the stakes rise. Too few cases show the last two to learn their weights from."""
_SETTLED = 0.7
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
_SUSPECTS: dict[str, tuple[Subject, ...]] = {
    "proceed": (),
    "ask": ("value", "mention"),
    "decline": ("fit", "cancellation", "consent"),
    "stop": SUBJECTS,
}


class Recipe(NamedTuple):
    sets: Mapping[str, float]
    """How much a case of each set counts."""
    penalty: float
    caution: Mapping[str, float]
    """Added to the log-odds. To do what was called off, or never asked for, costs more than one wrong value."""


RULES = Recipe(_SET_WEIGHTS, penalty=0.7, caution={"cancellation": 1.0, "fit": 0.3, "consent": 0.8})
# The rules were written while reading those sets, which would teach the judge to trust them too much.
READER = Recipe(
    _SET_WEIGHTS | dict.fromkeys(WRITTEN, 2.5) | {"hard-pairs": 2.0, "tricky": 2.0},
    penalty=12.0,
    caution={"cancellation": 0.8, "consent": 1.0, "value": -0.15},
)


@dataclass(frozen=True)
class Example:
    case: Case
    conversation: Conversation
    pending: list[Pending]

    @property
    def doubts(self) -> list[Doubt]:
        return [doubt for group in self.pending for _, doubt in group if doubt]

    @property
    def is_certain(self) -> bool:
        return any(finding.risk == 1 for group in self.pending for finding, _ in group)


def observe(case: Case) -> Example:
    conversation = read_conversation(case.messages, case.tools)
    return Example(case, conversation, list(Inquiry(conversation, Settings()).pending()))


def referred(example: Example, weights: Weights) -> Example | None:
    """With only the doubts that go to the reader, as its judge sees them. None if another doubt stops the call."""
    groups = [[by_rules(*each, weights) for each in group] for group in example.pending]
    read = [each for index in to_read(groups) for each in groups[index] if each.doubt and each.doubt.referral]
    if any(each.finding.risk >= _SETTLED for group in groups for each in group if each not in read):
        return None
    pending: list[Pending] = [
        [(each.finding, Doubt(each.doubt.subject, each.doubt.referral.signals(each.finding.rule, each.finding.risk)))]
        for each in read
        if each.doubt and each.doubt.referral
    ]
    return replace(example, pending=pending)


def fit(examples: list[Example], recipe: Recipe) -> Weights:
    examples = [example for example in examples if not (example.is_certain or _is_mislabelled(example))]
    names = [name for name in SUBJECTS if any(d.subject == name for e in examples for d in e.doubts)]
    subjects = [_Subject(name, examples) for name in names]
    # Several models making one call is some evidence of how common it is, but not one more case each.
    importance = np.array([recipe.sets[e.case.set] * e.case.weight**0.5 for e in examples])
    is_suspect = np.array([[name in _suspects(e.case) for e in examples] for name in names])
    is_cleared = ~is_suspect
    # The values of a call that should not be made at all are neither right nor wrong.
    is_cleared[:2] &= np.array([example.case.action != "decline" for example in examples])
    is_explained = np.any(is_suspect & [subject.present for subject in subjects], axis=0)
    start = np.concatenate([subject.prior for subject in subjects])
    ends = np.cumsum([subject.size for subject in subjects])

    def loss(parameters: Array) -> tuple[float, Array]:
        worst = [subject.worst(own) for subject, own in zip(subjects, np.split(parameters, ends[:-1]), strict=True)]
        risks = np.minimum([risk for risk, _ in worst], 1 - 1e-9)
        either = np.maximum(1 - np.prod(1 - risks * is_suspect, axis=0), 1e-9)
        total = -(np.log(1 - risks * is_cleared).sum(axis=0) + np.log(either) * is_explained) @ importance
        slopes = importance * risks * (is_cleared - is_suspect * (1 - either) / either)
        gradient = np.concatenate([signals.T @ slope for (_, signals), slope in zip(worst, slopes, strict=True)])
        moved = parameters - start
        return total + recipe.penalty * moved @ moved / 2, gradient + recipe.penalty * moved

    bounds = [bound for subject in subjects for bound in subject.bounds]
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    fitted = zip(names, subjects, np.split(best, ends[:-1]), strict=True)
    models: Weights = {name: {"bias": 0.0} for name in SUBJECTS}  # a small sample may raise no doubt of some subject
    models |= {name: subject.named(own) for name, subject, own in fitted}
    for name, model in models.items():
        model["bias"] = round(model["bias"] + recipe.caution.get(name, 0), 3)
    return models


def _is_mislabelled(example: Example) -> bool:
    """BFCL's answers give dollars where a schema asks for cents. Those still count against us in every figure."""
    is_good_there = (example.case.set, example.case.action) == ("real-calls", "proceed")
    return is_good_there and any(finding.rule == "misread" for group in example.pending for finding, _ in group)


def _suspects(case: Case) -> tuple[Subject, ...]:
    """Where the fault may lie."""
    if case.action == "retry":
        return _SUSPECTS["ask"] if case.set in ("bfcl", "options") else ("value", "mention", "fit", "consent")
    return SUBJECTS if case.set in ("agents", "reports") and case.action == "ask" else _SUSPECTS[case.action]


class _Subject:
    """The doubts of one subject as a matrix, with the example that each row belongs to."""

    def __init__(self, subject: str, examples: list[Example]) -> None:
        doubts = [(n, d) for n, e in enumerate(examples) for d in e.doubts if d.subject == subject]
        self.vectorizer = DictVectorizer()
        rows = ({"bias": 1.0, **doubt.signals} for _, doubt in doubts)
        self.matrix = self.vectorizer.fit_transform(rows)
        self.owner = np.array([n for n, _ in doubts], dtype=int)
        self.size = self.matrix.shape[1]
        self.bounds = [_bounds(name) for name in self.vectorizer.feature_names_]
        self.prior = np.array([prior(name) for name in self.vectorizer.feature_names_])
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
        return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def _bounds(signal: str) -> tuple[float | None, float | None]:
    """A signal may push the risk only the way that its rule says, whatever the data's accidents."""
    return (None, None) if signal == "bias" or SORT in signal else (_LEAST.get(signal, 0.0), None)
