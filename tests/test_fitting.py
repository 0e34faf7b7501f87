"""The fitting pipeline, on the development cases."""

from dataclasses import replace
from typing import get_args

import pytest

from askfirst import Decision
from askfirst.checker.judges.linear import logistic, shipped_weights
from askfirst.checker.reading.replies import ReplyReader
from askfirst.core.settings import Strictness
from fitting.cases import TEST_DATA, Case, labelled
from fitting.folds import family, fold
from fitting.risk import fit, observe, thresholds
from fitting.validation import cross_validate, figures
from tests.chat import call


def case(tool_name="f", action="proceed", **fields):
    return Case(
        **{"set": "real-calls", "id": "", "messages": [call(tool_name)], "tools": [], "action": action} | fields
    )


@pytest.fixture(scope="module")
def examples():
    reader = ReplyReader(None)
    return [observe(each, reader) for each in labelled(TEST_DATA / "written.jsonl")]


@pytest.mark.parametrize("names", [("Hotels_1_Reserve", "Hotels_4_Search"), ("get_weather", "currentWeatherNow")])
def test_related_tools_share_a_fold(names):
    first, second = map(case, names)
    assert (family(first), fold(first)) == (family(second), fold(second))


def test_fitted_signals_push_the_way_a_person_expects(examples):
    weights = fit(examples, with_meaning=False)
    assert weights["value"]["mistyped"] >= 0 >= weights["value"]["coverage"]
    assert logistic(weights["value"], {"identifier": 1, "required": 1}) > 0.5
    assert logistic(weights["fit"], {"object_alike": 1, "purpose_alike": 1}) < logistic(weights["fit"], {})


def test_a_threshold_stops_no_more_than_its_share_of_good_calls():
    scored = [(case(set=name), n / 1000) for name in ("real-calls", "dialogues", "sgd") for n in range(1000)]
    chosen = thresholds([*scored, *[(case(set="tricky"), 0.999)] * 100])
    assert chosen["strict"] < chosen["balanced"] < chosen["lenient"]
    assert sum(n / 1000 >= chosen["balanced"] for n in range(1000)) in (13, 14)


def test_a_fold_is_judged_by_weights_that_never_saw_it(examples):
    sets = ("real-calls", "dialogues", "sgd")
    spread = [replace(e, case=replace(e.case, set=sets[n % 3])) for n, e in enumerate(examples)]
    fitted, decisions = cross_validate(spread, with_meaning=False, words=None)
    assert fitted[0]["value"] == fit([e for e in spread if fold(e.case) != 0], with_meaning=False)["value"]
    assert len(decisions) == len(spread)


def test_figures_count_a_call_once_for_each_model_that_made_it():
    go, ask = Decision(action="proceed"), Decision(action="ask")
    scored = figures([(case(weight=3), go), (case(), ask), (case(action="stop"), ask), (case(action="retry"), ask)])
    assert (scored["good_stopped"], scored["bad_stopped"], scored["retry"]) == (25.0, 100.0, 0.0)


@pytest.mark.parametrize("model", ["words", "meaning"])
def test_shipped_thresholds_are_in_order(model):
    lenient, balanced, strict = (shipped_weights()[model]["thresholds"][name] for name in get_args(Strictness))
    assert 1 > lenient > balanced > strict > 0
