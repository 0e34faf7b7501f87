"""Fits the head that tells apart the five languages in Latin letters, on the reader's model-written talks."""

import re
from statistics import fmean
from typing import Any

from askfirst.checker.parsing.detection import LETTERS, language_features
from askfirst.formats.logs import read_strictly
from fitting.heads import DATA, Row, fit_head

_LATIN = ("en", "de", "es", "fr", "pt")


def fit_languages() -> tuple[dict[str, Any], dict[str, float]]:
    rows = [
        Row(language_features(written), language, record["domain"])
        for path in sorted((DATA / "reader").glob("[av]*.jsonl"))
        for record in read_strictly(path)
        for language, talk, _ in record["talks"]
        for turn in re.sub("[⟦⟧]", "", talk).split(" | ")
        if language in _LATIN and turn.startswith(("U: ", "A: ")) and (written := LETTERS.findall(turn[3:]))
    ]
    head, guesses = fit_head(rows, emphasis={"en": 2.0})
    right = (max(guess, key=guess.__getitem__) == row.label for row, guess in zip(rows, guesses, strict=True))
    return head, {"accuracy": round(fmean(right), 3)}
