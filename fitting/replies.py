"""Fits the reader of replies on model-written examples and on SGD's annotated user turns."""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from sklearn.metrics import balanced_accuracy_score

from askfirst.checker.lang import ENGLISH, GLOSSED, Language
from askfirst.checker.reading.encoder import Encoder
from askfirst.checker.reading.replies import act_features, persona_features
from askfirst.policies.requests import SETTLING
from fitting.heads import DATA, Fitted, Row, fit_head, sgd_dialogues, written_dialogues

PERSONAS = {name: name for name in ("precise", "refusal", "vague", "off_focus", "contradictory")} | {
    "wrong": "factually_wrong"
}
_FROM_SGD = {"accept": 350, "refuse": 120, "delegate": 40, "defer": 60, "other": 900}
_ACTS = {"refusal": "delegate", "vague": "defer"}
_PRECISE_FROM_SGD = 300


def fit_acts(data: Path, encoder: Encoder) -> Fitted:
    written = [(row["text"], row["kind"]) for row in _table(ENGLISH)]
    abroad = [
        Row(row["text"], act_features(row["text"], language), row["kind"], row["text"])
        for language in GLOSSED
        for row in _table(language)
    ]
    open_talk = [
        (text, _ACTS.get(persona, "other"))
        for dialogue in written_dialogues()[::3]
        for persona, text in dialogue["replies"].items()
    ]
    labelled = (*written, *_acts_from_sgd(data), *open_talk)
    rows = [Row(text, act_features(text), kind, group=text) for text, kind in labelled]
    weights, figures = {}, {}
    for name, used in (("words", None), ("meaning", encoder)):
        # The encoder knows only English.
        weights[name], guesses = fit_head(rows if used else [*rows, *abroad], used, penalty=0.7)
        figures[f"{name}_balanced_accuracy"] = _balanced_accuracy(rows[: len(written)], guesses[: len(written)])
        if not used:
            figures["abroad_balanced_accuracy"] = _balanced_accuracy(abroad, guesses[len(rows) :])
    return weights, figures


def _table(language: Language) -> list[dict[str, str]]:
    with (DATA / "replies" / f"{language.code}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _balanced_accuracy(rows: list[Row], guesses: list[dict[str, float]]) -> float:
    likeliest = [max(guess, key=guess.__getitem__) for guess in guesses]
    return round(float(balanced_accuracy_score([row.label for row in rows], likeliest)), 3)


def fit_personas(data: Path, encoder: Encoder) -> Fitted:
    """The figure is for the decision: does a reply settle the question or not?"""
    written = [
        (text, dialogue["question"], dialogue["request"], PERSONAS[persona])
        for dialogue in written_dialogues()
        for persona, text in dialogue["replies"].items()
    ]
    answers = random.Random(0).sample(sorted(set(_answers_from_sgd(data))), _PRECISE_FROM_SGD)
    labelled = [*written, *((*answer, "precise") for answer in (*_bare_options(), *answers))]
    weights, figures = {}, {}
    for name, used in (("words", None), ("meaning", encoder)):
        rows = [
            Row(text, persona_features(text, question, request, used), label, group=request)
            for text, question, request, label in labelled
        ]
        weights[name], guesses = fit_head(rows, used, emphasis=dict.fromkeys(SETTLING, 2.0), penalty=2.0)
        settles = [sum(guess[persona] for persona in SETTLING) > 0.5 for guess in guesses]
        truth = [row.label in SETTLING for row in rows[: len(written)]]
        figures[f"{name}_balanced_accuracy"] = round(balanced_accuracy_score(truth, settles[: len(written)]), 3)
        figures[f"{name}_sgd_answers_taken"] = round(float(sum(settles[-len(answers) :])) / len(answers), 3)
    return weights, figures


def _bare_options() -> Iterator[tuple[str, str, str]]:
    """People often answer "this or that?" with just the option, which the written replies seldom do."""
    for dialogue in written_dialogues():
        if option := re.search(r"\bor (?!some|any|not|both|another)((?:\w+ ){0,4}\w+)\?$", dialogue["question"]):
            yield f"{option[1].capitalize()}.", dialogue["question"], dialogue["request"]


def _answers_from_sgd(data: Path) -> Iterator[tuple[str, str, str]]:
    """A reply that gives all that was asked for, the question, and the opening request."""
    for dialogue in sgd_dialogues(data):
        for asking, answering in pairwise(dialogue.acts):
            asked = {act["slot"] for act in dialogue.acts[asking] if act["act"] == "REQUEST"}
            given = {act["slot"] for act in dialogue.acts[answering] if act["act"] == "INFORM"}
            if dialogue.messages[answering]["role"] == "user" and asked and asked <= given:
                reply, question, request = (dialogue.messages[at]["content"] for at in (answering, asking, 1))
                yield reply, question, request


def _acts_from_sgd(data: Path) -> list[tuple[str, str]]:
    by_kind = defaultdict(set)
    for dialogue in sgd_dialogues(data):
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
    if names == {"REQUEST"}:
        return "defer"
    return "other" if names <= {"INFORM", "INFORM_INTENT", "REQUEST_ALTS"} else None
