"""Fits the judge of opening requests. Most of IN3 is vague, so complete requests from other sets hold it in check."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from askfirst.checker.judges.linear import logistic
from askfirst.checker.judges.reader import log_odds
from askfirst.checker.reader.questions import on_request
from askfirst.formats.bfcl import read_bfcl
from askfirst.formats.logs import read_strictly
from askfirst.policies.requests import request_features, signals_of
from fitting.cases import BFCL_SETS, labelled
from fitting.folds import family, is_held_out
from fitting.heads import DATA, Row, at_most, fit_blend, fit_head, sgd_dialogues, written_dialogues

_NEEDLESS = 0.045
"""The share of complete requests that may draw a question, leaving a margin under 5%."""
_COMPLETE_SETS = ("bfcl", "real-calls", "requests")
_FROM_SGD = 400
_WEIGHTS = {"open-talk": 3.0}


class Request(NamedTuple):
    set: str
    text: str
    is_vague: bool
    group: str
    """Requests of one group share a fold."""
    language: str = "en"

    @property
    def is_unseen(self) -> bool:
        """By the reader."""
        return self.set == "real-calls" or is_held_out(self.group)


def fit_vagueness(data: Path) -> tuple[dict[str, Any], dict[str, float], dict[str, float]]:
    """The head, its blend with the reader, and their out-of-fold figures."""
    english = [request for request in requests(data) if request.language == "en"]
    rows = [
        Row(request_features(each.text), "vague" if each.is_vague else "clear", each.group, _WEIGHTS.get(each.set, 1.0))
        for each in english
    ]
    head, guesses = fit_head(rows, penalty=2.0)
    by_words = [log_odds(guess["vague"]) for guess in guesses]
    cut = _cut(english, by_words)
    head["bias"][1] = round(head["bias"][1] - cut, 3)
    scores = {request: score - cut for request, score in zip(english, by_words, strict=True) if request.is_unseen}
    signals = [signals_of(logistic({"bias": score}, {}), on_request(request.text)) for request, score in scores.items()]
    blend = fit_blend(signals, [request.is_vague for request in scores])
    blended = [blend["bias"] + sum(blend[name] * value for name, value in each.items()) for each in signals]
    blended_cut = _cut(list(scores), blended)
    blend["bias"] = round(blend["bias"] - blended_cut, 3)
    with_reader = {request: score - blended_cut for request, score in zip(scores, blended, strict=True)}
    return head, blend, _asked("words", scores) | _asked("reader", with_reader)


def _cut(among: list[Request], scores: list[float]) -> float:
    """The score from which a request is to be called vague."""
    clear = [(request.set, score) for request, score in zip(among, scores, strict=True) if not request.is_vague]
    sets = ([score for own, score in clear if own == name] for name in _COMPLETE_SETS)
    return max(float(np.quantile(own, 1 - _NEEDLESS)) for own in sets if own)


def _asked(model: str, scores: dict[Request, float]) -> dict[str, float]:
    kinds = sorted({(request.set, request.is_vague) for request in scores})
    return {
        f"{model}_{name}_{'vague' if is_vague else 'clear'}_asked": round(
            float(
                np.mean([score > 0 for each, score in scores.items() if (each.set, each.is_vague) == (name, is_vague)])
            ),
            3,
        )
        for name, is_vague in kinds
    }


def requests(data: Path) -> list[Request]:
    return list({request.text: request for request in _requests(data)}.values())


def _requests(data: Path) -> Iterator[Request]:
    for row in read_strictly(data / "in3" / "train.jsonl"):
        yield Request("in3", row["task"], row["vague"], row["category"])
    for row in written_dialogues():
        yield from (Request("open-talk", row[key], key == "request", row["request"]) for key in ("request", "clear"))
    for path in sorted((DATA / "reader").glob("requests*.jsonl")):
        for row in read_strictly(path):
            yield from (
                Request("requests", row[key], key == "vague", row["vague"], row["language"])
                for key in ("vague", "clear")
            )
    for name in BFCL_SETS:
        for task in read_bfcl(data / "bfcl" / f"BFCL_v4_{name}.json"):
            yield Request("bfcl", task.messages[-1]["content"], False, task.calls[0][0])
    for case in (case for path in data.glob("cases/real-calls.*") for case in labelled(path)):
        if case.action == "proceed":
            yield Request("real-calls", case.messages[-2]["content"], False, family(case))
    for talk in at_most(_FROM_SGD, sgd_dialogues(data), random.Random(0)):
        has_detail = any(act["act"] == "INFORM" for act in talk.acts[1])
        is_enough, service = "tool_calls" in talk.messages[2], talk.tools[0]["function"]["name"].partition("_")[0]
        if is_enough or not has_detail:
            yield Request("sgd", talk.messages[1]["content"], not is_enough, service.lower())
