"""Fits the reader of replies on model-written examples and on SGD's annotated user turns."""

import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.metrics import balanced_accuracy_score

from askfirst.checker.judges.linear import logistic
from askfirst.checker.lang import ENGLISH, GLOSSED, Language
from askfirst.checker.parsing.replies import act_features, persona_features
from askfirst.checker.reader.questions import on_reply
from askfirst.policies.requests import SETTLING, signals_of
from fitting.folds import is_held_out
from fitting.heads import DATA, Row, at_most, fit_blend, fit_head, sgd_dialogues, written_dialogues

PERSONAS = {name: name for name in ("precise", "refusal", "vague", "off_focus", "contradictory")} | {
    "wrong": "factually_wrong"
}
_FROM_SGD = {"accept": 350, "refuse": 120, "delegate": 40, "defer": 60, "other": 900}
_ACTS = {"refusal": "delegate", "vague": "defer"}
_PRECISE_FROM_SGD = 300
_SPARING = 1.4
"""In log-odds. To ask again after a good answer costs about four times as much as to take a poor one."""


class Answer(NamedTuple):
    reply: str
    question: str
    request: str
    persona: str


def fit_acts(data: Path) -> tuple[dict[str, Any], dict[str, float]]:
    written = [(row["text"], row["kind"]) for row in _table(ENGLISH)]
    abroad = [
        Row(act_features(row["text"], language), row["kind"], row["text"])
        for language in GLOSSED
        for row in _table(language)
    ]
    open_talk = [
        (text, _ACTS.get(persona, "other"))
        for dialogue in written_dialogues()[::3]
        for persona, text in dialogue["replies"].items()
    ]
    rows = [Row(act_features(text), kind, group=text) for text, kind in (*written, *_acts_from_sgd(data), *open_talk)]
    head, guesses = fit_head([*rows, *abroad], penalty=0.7)
    return head, {
        "balanced_accuracy": _balanced_accuracy(rows[: len(written)], guesses[: len(written)]),
        "abroad_balanced_accuracy": _balanced_accuracy(abroad, guesses[len(rows) :]),
    }


def _table(language: Language) -> list[dict[str, str]]:
    with (DATA / "replies" / f"{language.code}.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _balanced_accuracy(rows: list[Row], guesses: list[dict[str, float]]) -> float:
    likeliest = [max(guess, key=guess.__getitem__) for guess in guesses]
    return round(float(balanced_accuracy_score([row.label for row in rows], likeliest)), 3)


def fit_personas(data: Path) -> tuple[dict[str, Any], dict[str, float], dict[str, float]]:
    """The head, its blend with the reader, and figures for the decision: does a reply settle the question or not?"""
    labelled = answers(data)
    rows = [
        Row(persona_features(each.reply, each.question, each.request), each.persona, each.request) for each in labelled
    ]
    head, guesses = fit_head(rows, emphasis=dict.fromkeys(SETTLING, 2.0), penalty=2.0)
    unseen = [(each, guess) for each, guess in zip(labelled, guesses, strict=True) if is_held_out(each.request)]
    by_words = [1 - sum(guess[persona] for persona in SETTLING) for _, guess in unseen]
    questions = (on_reply(each.request, each.question, each.reply) for each, _ in unseen)
    signals, truth = list(map(signals_of, by_words, questions)), [each.persona not in SETTLING for each, _ in unseen]
    blend = fit_blend(signals, truth)
    blend["bias"] = round(blend["bias"] - _SPARING, 3)
    risks = {"words": by_words, "reader": [logistic(blend, each) for each in signals]}
    figures = {name: balanced_accuracy_score(truth, [risk > 0.5 for risk in own]) for name, own in risks.items()}
    return head, blend, {f"{name}_balanced_accuracy": round(figure, 3) for name, figure in figures.items()}


def answers(data: Path) -> list[Answer]:
    written = [
        Answer(text, dialogue["question"], dialogue["request"], PERSONAS[persona])
        for dialogue in written_dialogues()
        for persona, text in dialogue["replies"].items()
    ]
    spoken = at_most(_PRECISE_FROM_SGD, sorted(set(_answers_from_sgd(data))), random.Random(0))
    return [*written, *(Answer(*each, "precise") for each in (*_bare_options(), *spoken))]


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
    return [(text, kind) for kind, n in _FROM_SGD.items() for text in at_most(n, sorted(by_kind[kind]), draw)]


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
