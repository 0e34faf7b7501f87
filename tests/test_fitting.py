"""The fitting pipeline, on the development cases."""

from dataclasses import replace

import pytest

from askfirst import Decision
from askfirst.checker.judges.linear import logistic, shipped_weights
from askfirst.checker.reading.replies import ReplyReader
from fitting.cases import TEST_DATA, Case, labelled
from fitting.folds import family, fold
from fitting.risk import SUBJECTS, fit, observe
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
    assert logistic(weights["value"], {"mistyped": 1}) > logistic(weights["value"], {"coverage": -1})
    assert logistic(weights["value"], {"is identifier": 1, "is required": 1, "opaque": 1}) > 0.5
    assert logistic(weights["fit"], {"wrong_tool object_alike": -1, "wrong_tool purpose_alike": -1}) < logistic(
        weights["fit"], {}
    )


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
@pytest.mark.parametrize("subject", SUBJECTS)
def test_with_the_shipped_weights_the_bar_falls_as_the_stakes_rise(model, subject):
    weights = shipped_weights()[model][subject]
    assert logistic(weights, {"reads": -1}) <= logistic(weights, {}) < logistic(weights, {"final": 1})
