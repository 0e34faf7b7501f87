"""Fits the reader of replies on model-written examples and on SGD's annotated user turns."""

import csv
import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from askfirst.formats.sgd import read_sgd
from askfirst.grounding.encoder import Encoder
from askfirst.grounding.replies import KINDS, grams

WRITTEN = Path(__file__).parent / "data" / "replies.tsv"
_FROM_SGD = {"accept": 350, "refuse": 120, "delegate": 40, "other": 900}
_MEANING_SCALE = 4.0
"""Unit vectors are small beside word features, and would otherwise be regularised away."""


def fit_replies(data: Path, encoder: Encoder) -> tuple[dict[str, Any], dict[str, float]]:
    """The weights, and each head's out-of-fold balanced accuracy on the written examples."""
    with WRITTEN.open(encoding="utf-8") as file:
        written = [(row["text"], row["kind"]) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    texts, kinds = zip(*written, *_from_sgd(data / "sgd" / "train"), strict=True)
    labels = np.array([KINDS.index(kind) for kind in kinds])
    counts = Counter(gram for text in texts for gram in grams(text))
    vocabulary = sorted(gram for gram, count in counts.items() if count > 1 or not gram.isascii())
    by_words = sparse.csr_matrix([[gram in own for gram in vocabulary] for own in map(grams, texts)], dtype=float)
    vectors = np.array([encoder.embed(text)[0] for text in texts]) * _MEANING_SCALE
    weights, accuracy = {}, {}
    for name, features in (("words", by_words), ("meaning", sparse.hstack([by_words, vectors]).tocsr())):
        model = LogisticRegression(C=2, class_weight="balanced", max_iter=2000)
        guessed = cross_val_predict(model, features, labels, cv=StratifiedKFold(5, shuffle=True, random_state=0))
        accuracy[name] = balanced_accuracy_score(labels[: len(written)], guessed[: len(written)])
        columns = model.fit(features, labels).coef_.T
        weights[name] = {
            "bias": model.intercept_.round(3).tolist(),
            "grams": {g: c.round(2).tolist() for g, c in zip(vocabulary, columns, strict=False) if abs(c).max() > 0.03},
            "meaning": (columns[len(vocabulary) :].T * _MEANING_SCALE).round(3).tolist(),
        }
    return weights, accuracy


def _from_sgd(folder: Path) -> list[tuple[str, str]]:
    by_kind = defaultdict(set)
    for dialogue in read_sgd(folder):
        for index, acts in dialogue.acts.items():
            if dialogue.messages[index]["role"] == "user" and (kind := _kind(acts)):
                by_kind[kind].add(dialogue.messages[index]["content"])
    draw = random.Random(0)
    return [
        (text, kind)
        for kind, n in _FROM_SGD.items()
        for text in draw.sample(sorted(by_kind[kind]), min(n, len(by_kind[kind])))
    ]


def _kind(acts: list[dict[str, Any]]) -> str | None:
    names = {act["act"] for act in acts}
    if all(act["canonical_values"] == ["dontcare"] for act in acts):
        return "delegate"
    if "AFFIRM" in names or names == {"SELECT"}:
        return "accept"
    if names == {"NEGATE", "INFORM"}:
        return "refuse"
    return "other" if names <= {"INFORM", "INFORM_INTENT", "REQUEST", "REQUEST_ALTS"} else None
