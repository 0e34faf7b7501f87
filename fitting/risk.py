"""Fits the risk models and their thresholds.

A label says whether a call is bad, not which value is. So a call is taken to be bad if the worst doubt on any
subject holds, and all the models are fitted through that.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special
from sklearn.feature_extraction import DictVectorizer

from askfirst.checker.judges.linear import Doubt, Subject
from askfirst.checker.kinds.base import Kind
from askfirst.checker.pipeline import Review
from askfirst.checker.reading.replies import ReplyReader
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding
from askfirst.core.settings import Settings
from askfirst.formats.messages import read_conversation
from fitting.cases import Case
from fitting.heads import MEANING_SCALE

Array = NDArray[np.float64]

_ORDINARY = ("real-calls", "long-runs", "dialogues", "sgd")
"""The sets that are like everyday traffic. They are pooled, since the tail of any one is too thin to cut."""
_GOOD_STOPPED = {"lenient": 0.007, "balanced": 0.014, "strict": 0.022}
"""The share of their good calls that may be stopped on a doubt. Certain faults come on top, at any strictness."""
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
    "sgd": 0.3,
    "bfcl": 1.3,
}
_NEUTRAL = frozenset(get_args(Kind)).union(
    """against_reply among_rows bias borrowed by_meaning carried_over countered dropped foreign opening optional
    other_field outnamed outranked required stretched unseen""".split()
)
_RAISING = frozenset(
    """acts_on_question after_pause after_question all_named another_nearer apart asked_for asked_to_confirm asks_only
    calls_off clause_off correcting declines dropped_plainly ends_off evaded example forbidden guessed mistyped
    named_anew named_another narrowed no_question nothing_left only_claim only_looks only_value opposite other_action
    other_object other_option other_tools_action outdone outright outworded paired placeholder proper put_off puts_off
    quoted rival rough says_no set_phrase skipped surely_off trailing turned_down two_ends unasked_undoing unexplained
    unrelated unsaid_digits wavering""".split()
)
_SIMILARITIES = frozenset(
    "similarity likeness lead other_option discussed object_alike purpose_alike verb_alike values_alike"
    " nearest another_nearer outdone outdoes".split()
)
_PENALTY = 0.7
_CAUTION = {"cancellation": 1.0, "fit": 0.3}
"""Added to the log-odds. To do what was called off, or never asked for, costs more than one wrong value."""
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
_SUSPECTS: dict[str, tuple[Subject, ...]] = {
    "proceed": (),
    "ask": ("value", "mention"),
    "decline": ("fit", "cancellation"),
    "stop": SUBJECTS,
}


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
    subjects = [_Subject(name, examples, with_meaning) for name in SUBJECTS]
    # Several models making one call is some evidence of how common it is, but not one more case each.
    importance = np.array([_SET_WEIGHTS[e.case.set] * e.case.weight**0.5 for e in examples])
    is_suspect = np.array([[name in _suspects(e.case) for e in examples] for name in SUBJECTS])
    is_cleared = ~is_suspect
    # The values of a call that should not be made at all are neither right nor wrong.
    is_cleared[:2] &= np.array([example.case.action != "decline" for example in examples])
    is_explained = np.any(is_suspect & [subject.present for subject in subjects], axis=0)
    ends = np.cumsum([subject.size for subject in subjects])

    def loss(parameters: Array) -> tuple[float, Array]:
        worst = [subject.worst(own) for subject, own in zip(subjects, np.split(parameters, ends[:-1]), strict=True)]
        risks = np.minimum([risk for risk, _ in worst], 1 - 1e-9)
        either = np.maximum(1 - np.prod(1 - risks * is_suspect, axis=0), 1e-9)
        total = -(np.log(1 - risks * is_cleared).sum(axis=0) + np.log(either) * is_explained) @ importance
        slopes = importance * risks * (is_cleared - is_suspect * (1 - either) / either)
        gradient = np.concatenate([signals.T @ slope for (_, signals), slope in zip(worst, slopes, strict=True)])
        return total + _PENALTY * parameters @ parameters / 2, gradient + _PENALTY * parameters

    bounds = [bound for subject in subjects for bound in subject.bounds]
    best = optimize.minimize(loss, np.zeros(ends[-1]), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    fitted = zip(SUBJECTS, subjects, np.split(best, ends[:-1]), strict=True)
    models: dict[str, dict[str, float]] = {name: subject.named(own) for name, subject, own in fitted}
    for name, caution in _CAUTION.items():
        models[name]["bias"] = round(models[name]["bias"] + caution, 3)
    return models


def _suspects(case: Case) -> tuple[Subject, ...]:
    """Where the fault may lie."""
    if case.action == "retry":
        return _SUSPECTS["ask"] if case.set in ("bfcl", "options") else ("value", "mention", "fit")
    return _SUSPECTS[case.action]


class _Subject:
    """The doubts of one subject as a matrix, with the example that each row belongs to."""

    def __init__(self, subject: str, examples: list[Example], with_meaning: bool) -> None:
        doubts = [(n, d) for n, e in enumerate(examples) for _, d in e.findings if d and d.subject == subject]
        meanings = [doubt.meaning() if with_meaning and doubt.meaning else {} for _, doubt in doubts]
        self.vectorizer = DictVectorizer()
        rows = ({"bias": 1.0, **doubt.signals, **meaning} for (_, doubt), meaning in zip(doubts, meanings, strict=True))
        self.matrix = self.vectorizer.fit_transform({n: v * _scale(n) for n, v in row.items()} for row in rows)
        self.owner = np.array([n for n, _ in doubts], dtype=int)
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


def thresholds(scored: Iterable[tuple[Case, float]]) -> dict[str, float]:
    """From out-of-fold risks: for each strictness, the lowest threshold that keeps to its share."""
    good = [risk for case, risk in scored if case.action == "proceed" and case.set in _ORDINARY and risk < 1]
    risks = sorted(good, reverse=True)
    return {strictness: round(risks[int(share * len(risks))] + 0.001, 3) for strictness, share in _GOOD_STOPPED.items()}
