"""Fits one linear head, and guesses each row from the folds that do not hold it."""

import random
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from askfirst.checker.parsing.heads import Features
from askfirst.formats.logs import read_strictly
from askfirst.formats.sgd import Dialogue, read_sgd

T = TypeVar("T")
FOLDS = 5
DATA = Path(__file__).parent / "data"
_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Row:
    features: Features
    label: str
    group: str
    """Rows of one group, such as the replies to one question, share a fold."""
    weight: float = 1.0


def at_most(count: int, rows: Sequence[T], draw: random.Random) -> list[T]:
    return draw.sample(rows, min(count, len(rows)))


@cache
def sgd_dialogues(data: Path) -> list[Dialogue]:
    return list(read_sgd(data / "sgd" / "train"))


def written_dialogues() -> list[dict[str, Any]]:
    return [dialogue for path in sorted(DATA.glob("dialogues-*.jsonl")) for dialogue in read_strictly(path)]


def fit_head(
    rows: list[Row], emphasis: Mapping[str, float] | None = None, penalty: float = 0.5
) -> tuple[dict[str, Any], list[dict[str, float]]]:
    """Labels weigh the same however many rows they have, but for `emphasis`."""
    counts, sizes = Counter(name for row in rows for name in row.features), Counter(row.label for row in rows)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform({n: v for n, v in row.features.items() if counts[n] > 1} for row in rows)
    labels = [row.label for row in rows]
    weights = np.array(
        [row.weight * (emphasis or {}).get(row.label, 1) * len(rows) / len(sizes) / sizes[row.label] for row in rows]
    )
    model, folds = (
        LogisticRegression(C=1 / penalty, max_iter=2000),
        PredefinedSplit([zlib.crc32(row.group.encode()) % FOLDS for row in rows]),
    )
    guessed = cross_val_predict(
        model, matrix, labels, cv=folds, method="predict_proba", params={"sample_weight": weights}
    )
    model.fit(matrix, labels, sample_weight=weights)
    columns, bias, names = model.coef_.T, model.intercept_, vectorizer.feature_names_
    if len(sizes) == 2:  # scikit-learn then keeps only the second label's weights
        columns, bias = np.hstack([0 * columns, columns]), np.array([0, *bias])
    head = {
        "labels": model.classes_.tolist(),
        "bias": bias.round(3).tolist(),
        "features": {n: c.round(2).tolist() for n, c in zip(names, columns, strict=True) if abs(c).max() > _NEGLIGIBLE},
    }
    return head, [dict(zip(head["labels"], guess, strict=True)) for guess in guessed]


def fit_blend(signals: list[Features], truth: list[bool]) -> dict[str, float]:
    """The weights of a head's answer and the reader's, from rows that the reader has not seen."""
    model = LogisticRegression(class_weight="balanced").fit([list(each.values()) for each in signals], truth)
    return dict(zip(("bias", *signals[0]), np.append(model.intercept_, model.coef_).round(3).tolist(), strict=True))
