"""Fits the judge of opening requests. Most of IN3 is vague, so complete requests from other sets hold it in check."""

import math
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from askfirst.checker.reading.encoder import Encoder
from askfirst.formats.bfcl import read_bfcl
from askfirst.formats.logs import read_strictly
from askfirst.policies.requests import request_features
from fitting.cases import BFCL_SETS, labelled
from fitting.folds import family
from fitting.heads import Fitted, Row, fit_head, sgd_dialogues, written_dialogues

_NEEDLESS = 0.03
"""The share of complete requests that may draw a question, leaving a margin under 5%."""
_COMPLETE_SETS = ("bfcl", "real-calls")
_FROM_SGD = 400
_WEIGHTS = {"written": 3.0}


def fit_vagueness(data: Path, encoder: Encoder) -> Fitted:
    requests = list({request[1]: request for request in _requests(data)}.values())
    rows = [
        Row(text, request_features(text), "vague" if is_vague else "clear", group, _WEIGHTS.get(name, 1.0))
        for name, text, is_vague, group in requests
    ]
    sets, vague = np.array([request[0] for request in requests]), np.array([request[2] for request in requests])
    weights, figures = {}, {}
    for name, used in (("words", None), ("meaning", encoder)):
        weights[name], guesses = fit_head(rows, used, penalty=2.0)
        risks = np.array([guess["vague"] for guess in guesses])
        cut = max(np.quantile(risks[sets == each], 1 - _NEEDLESS) for each in _COMPLETE_SETS)
        # Moves the bias so that the head says "vague" from that cut on.
        weights[name]["bias"][1] = round(weights[name]["bias"][1] - math.log(cut / (1 - cut)), 3)
        for each in dict.fromkeys(sets):
            for label, among in (("vague", vague), ("clear", ~vague)):
                if (chosen := among & (sets == each)).any():
                    figures[f"{name}_{each}_{label}_asked"] = round(float((risks[chosen] > cut).mean()), 3)
    return weights, figures


def _requests(data: Path) -> Iterator[tuple[str, str, bool, str]]:
    """The set, the text, whether it is vague, and the group that it shares a fold with."""
    for row in read_strictly(data / "in3" / "train.jsonl"):
        yield "in3", row["task"], row["vague"], row["category"]
    for dialogue in written_dialogues():
        yield from (("written", dialogue[key], key == "request", dialogue["request"]) for key in ("request", "clear"))
    for name in BFCL_SETS:
        for task in read_bfcl(data / "bfcl" / f"BFCL_v4_{name}.json"):
            yield "bfcl", task.messages[-1]["content"], False, task.calls[0][0]
    for case in labelled(data / "cases" / "real-calls.jsonl.gz"):
        if case.action == "proceed":
            yield "real-calls", case.messages[-2]["content"], False, family(case)
    for talk in random.Random(0).sample(sgd_dialogues(data), _FROM_SGD):
        has_detail = any(act["act"] == "INFORM" for act in talk.acts[1])
        is_enough = "tool_calls" in talk.messages[2]
        if is_enough or not has_detail:
            yield "sgd", talk.messages[1]["content"], not is_enough, talk.tools[0]["function"]["name"].partition("_")[0]
