"""The fitting pipeline, on the development cases."""

import random
from dataclasses import replace

import pytest

from askfirst import Decision
from askfirst.checker.judges.linear import logistic, shipped_weights
from fitting.cases import TEST_DATA, Case, labelled
from fitting.folds import family, fold, is_unseen
from fitting.heads import DATA
from fitting.reader.labelled import labelled_pairs
from fitting.reader.written import written_pairs
from fitting.risk import RULES, SUBJECTS, fit, observe, referred
from fitting.validation import by_fold, figures
from tests.chat import call


def case(tool_name="f", action="proceed", **fields):
    return Case(
        **{"set": "real-calls", "id": "", "messages": [call(tool_name)], "tools": [], "action": action} | fields
    )


@pytest.fixture(scope="module")
def examples():
    return [observe(each) for each in labelled(TEST_DATA / "written.jsonl")]


@pytest.mark.parametrize("names", [("Hotels_1_Reserve", "Hotels_4_Search"), ("get_weather", "currentWeatherNow")])
def test_related_tools_share_a_fold(names):
    first, second = map(case, names)
    assert (family(first), fold(first)) == (family(second), fold(second))


def test_fitted_signals_push_the_way_a_person_expects(examples):
    weights = fit(examples, RULES)
    assert logistic(weights["value"], {"mistyped": 1}) > logistic(weights["value"], {"coverage": -1})
    assert logistic(weights["value"], {"is identifier": 1, "is required": 1, "opaque": 1}) > 0.5
    assert logistic(weights["fit"], {"wrong_tool object_named": -1, "wrong_tool purpose_named": -1}) < logistic(
        weights["fit"], {}
    )


def test_a_fold_is_judged_by_weights_that_never_saw_it(examples):
    sets = ("real-calls", "dialogues", "sgd")
    spread = [replace(e, case=replace(e.case, set=sets[n % 3])) for n, e in enumerate(examples)]
    assert by_fold(spread, RULES)[0] == fit([e for e in spread if fold(e.case) != 0], RULES)


def test_the_readers_judge_sees_only_the_two_answers_and_what_sorts_them(examples):
    read = list(filter(None, (referred(example, shipped_weights()["rules"]) for example in examples[:40])))
    names = {name for example in read for doubt in example.doubts for name in doubt.signals}
    assert {name for name in names if not name.startswith("is ")} == {
        "by rules",
        "for",
        "against",
        "surely for",
        "surely against",
    }


def test_no_case_that_the_readers_judge_is_fitted_on_trains_the_reader():
    cases = [*labelled(DATA / "consent.jsonl"), *labelled(DATA / "hard-pairs.jsonl")]
    unseen, seen = ([case for case in cases if is_unseen(case) == side] for side in (True, False))
    assert all(pair.is_held_out for pair in labelled_pairs(unseen, random.Random(0)))
    assert {pair.is_held_out for pair in labelled_pairs(seen[:20], random.Random(0))} == {False}


def test_every_written_talk_gives_a_pair_that_quotes_it():
    pairs = list(written_pairs(random.Random(0)))
    holding = [pair for pair in pairs if pair.holds]
    assert 0.35 < len(holding) / len(pairs) < 0.65
    assert sum(pair.deciding is not None for pair in holding) > 0.95 * len(holding)
    assert not any("⟦" in line for pair in pairs for line in pair.lines)


def test_figures_count_a_call_once_for_each_model_that_made_it():
    go, ask = Decision(action="proceed"), Decision(action="ask")
    scored = figures([(case(weight=3), go), (case(), ask), (case(action="stop"), ask), (case(action="retry"), ask)])
    assert (scored["good_stopped"], scored["bad_stopped"], scored["retry"]) == (25.0, 100.0, 0.0)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_with_the_shipped_weights_the_bar_falls_as_the_stakes_rise(subject):
    weights = shipped_weights()["rules"][subject]
    assert logistic(weights, {"reads": -1}) <= logistic(weights, {}) < logistic(weights, {"final": 1})
