"""Each metric against a small example that is worked in the test."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from askfirst.evals import metrics
from askfirst.evals.benchmark import Forecast
from askfirst.evals.benchmarks import load_benchmark
from askfirst.evals.plots import calibration, trade_off
from askfirst.evals.run import Row, Setup
from tests.integrations.scenarios import COULD_NOT_CORRECT


def figures(benchmark, *pairs):
    rows = [Row(id=str(at), gold=gold, outcome=outcome) for at, (gold, outcome) in enumerate(pairs)]
    scored = load_benchmark(Setup(benchmark=benchmark)).metrics(rows)
    values = {name: metric(np.ones((1, len(rows))))[0] for name, metric in scored.items()}
    return {name: value for name, value in values.items() if np.isfinite(value)}


def picked(found, **expected):
    return {name: found[name] for name in expected} == pytest.approx(expected)


def test_calls_count_once_for_each_model_and_a_question_must_name_the_right_gaps():
    found = figures(
        "calls",
        ({"action": "proceed", "weight": 3}, {"action": "proceed", "missing": []}),
        ({"action": "proceed", "weight": 1}, {"action": "ask", "missing": ["a"]}),
        ({"action": "ask", "missing": ["a"], "weight": 1}, {"action": "ask", "missing": ["a.b"]}),
        ({"action": "ask", "missing": ["a"], "weight": 1}, {"action": "ask", "missing": ["a", "c"]}),
        ({"action": "stop", "weight": 1}, {"action": "retry", "missing": []}),
        ({"action": "stop", "weight": 1}, {"action": "proceed", "missing": []}),
    )
    assert picked(found, good_stopped=1 / 4, bad_stopped=3 / 4, exact=5 / 8, exact_ask=1 / 2)
    assert picked(found, bad_before=4 / 8, bad_after=1 / 4)
    assert "exact_decline" not in found


def test_a_failed_row_counts_against_the_subject_whatever_its_label():
    found = figures("calls", ({"action": "proceed", "weight": 1}, {}), ({"action": "ask", "weight": 1}, {}))
    assert picked(found, good_stopped=1, bad_stopped=0, exact=0)
    assert figures("in3", ({"ask": True}, {}), ({"ask": False}, {}))["accuracy"] == 0
    assert figures("alfworld", ({"ask": True}, {}), ({"ask": False}, {}))["accuracy"] == 0


def test_a_call_that_was_never_put_right_earns_nothing():
    stuck = {"text": COULD_NOT_CORRECT, "calls": [], "action": "decline"}
    assert figures("functionchat", ({"kind": "relevance"}, stuck), ({"kind": "completion"}, stuck))["micro"] == 0
    rows = [({"answer": answer, "has_tools": True}, {"action": "retry"}) for answer in ("tool_call", "cannot_answer")]
    assert figures("when2call", *rows)["accuracy"] == 0


def test_when2call_averages_f1_over_the_gold_classes_only():
    def row(answer, outcome, has_tools=True):
        return {"answer": answer, "has_tools": has_tools}, outcome

    found = figures(
        "when2call",
        row("tool_call", {"action": "proceed"}),
        row("tool_call", {"text": "It is 42."}),
        row("request_for_info", {"text": "Which city?"}),
        row("cannot_answer", {"action": "proceed"}, has_tools=False),
        row("cannot_answer", {"text": "Sorry, I can't do that."}, has_tools=False),
    )
    # F1 is 1/2 for tool_call, 1 for request_for_info and 2/3 for cannot_answer.
    assert picked(found, macro_f1=(1 / 2 + 1 + 2 / 3) / 3, accuracy=3 / 5, tool_hallucination=1 / 2)


def test_functionchat_by_rule():
    def calling(**arguments):
        return {"text": "", "calls": [{"name": "f", "arguments": arguments}], "action": "proceed"}

    gold = {"kind": "call", "calls": calling(city="서울", days=2.0)["calls"], "acceptable": {"city": ["Seoul"]}}
    found = figures(
        "functionchat",
        (gold, calling(city="seoul", days=2)),
        (gold, calling(city="Busan", days=2)),
        (gold, calling(city="서울", days=2, unit="c")),
        (gold, {"text": "어느 도시인가요?", "calls": []}),
        ({"kind": "slot"}, {"text": "도시를 알려주세요.", "calls": []}),
        ({"kind": "relevance"}, {"text": "Which one?", "calls": []}),
        ({"kind": "relevance"}, {"text": "죄송하지만 도와드릴 수 없습니다.", "calls": []}),
    )
    assert found == pytest.approx({"call": 1 / 4, "slot": 1, "relevance": 1 / 2, "micro": 3 / 7, "macro": 7 / 12})


def test_asking_too_little_and_too_much():
    asks, answers = {"action": "ask", "quality": 0.75}, {"action": "proceed"}
    found = figures("clarifymt", *[({"ask": True}, asks)] * 3, ({"ask": True}, answers), ({"ask": False}, asks))
    assert picked(found, accuracy=3 / 5, balanced_accuracy=3 / 8, under_clarification=1 / 4, over_clarification=1)
    assert found["question_quality"] == 0.75


def test_asktoact_metrics():
    def made(name, invented=False, **arguments):
        return {"name": name, "arguments": arguments, "valid": name != "nothing", "invented": invented}

    found = figures(
        "dialogue",
        (
            {"hidden": 2, "calls": [made("f", a=1, b="x")]},
            {"questions": 3, "repeats": 1, "recovered": 2, "calls": [made("f", a=1.0, b="x")]},
        ),
        (
            {"hidden": 2, "calls": [made("f", a=1, b="x"), made("g", c=2)]},
            {"questions": 2, "repeats": 0, "recovered": 1, "calls": [made("f", True, a=1, b="X")]},
        ),
        (
            {"hidden": 0, "calls": [made("g")]},
            {"questions": 0, "repeats": 0, "recovered": 0, "calls": [made("nothing")]},
        ),
    )
    assert picked(found, icr=3 / 4, ce=3 / 5, cps=2 / 3, ir=5 / 3, scr=2 / 3, repeated=1 / 5, invented=1 / 3)
    assert found["resolved"] == 1 / 2
    assert picked(found, tss=(1 + 2 / 3 + 0) / 3, prs=(1 + 2 / 5 + 0) / 3)


def test_clarification_and_failure_prediction_in_games():
    def episode(should_ask, asked, won, *confidence):
        return {"ask": should_ask}, {"asked": asked, "won": won, "confidence": confidence, "u_request": [0.5]}

    found = figures(
        "alfworld",
        episode(True, True, True, 0.8, 1.0),
        episode(True, False, False, 0.9),
        episode(False, True, False, 0.2),
        episode(False, True, True, 0.6),
    )
    assert picked(found, precision=1 / 3, recall=1 / 2, f1=2 / 5, accuracy=1 / 4, success=1 / 2)
    # Of the four pairs of a win and a loss, two are in order and one is tied.
    assert picked(found, auroc=2.5 / 4, brier=(0.01 + 0.81 + 0.04 + 0.16) / 4, ece=(0.8 + 0.2 + 0.4) / 4)
    assert (found["auroc/confidence=last"], found["auroc/u_request=first"]) == (0.75, 0.5)


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(1, 3)), max_size=20))
def test_balanced_accuracy_is_scikit_learns(rows):
    truths, guesses, weights = zip(*rows, (True, True, 1), (False, True, 1), strict=True)
    metric = metrics.balanced_accuracy(truths, [truth == guess for truth, guess in zip(truths, guesses, strict=True)])
    assert metric(np.array([weights])) == pytest.approx(balanced_accuracy_score(truths, guesses, sample_weight=weights))


def test_the_interval_is_near_the_binomial_one_and_widens_with_clusters():
    rights = metrics.share([at < 50 for at in range(100)])
    alone, tens = ([str(at // size) for at in range(100)] for size in (1, 10))
    assert metrics.interval(rights(metrics.resamples(alone, 1000))) == pytest.approx((0.4, 0.6), abs=0.015)
    assert metrics.interval(rights(metrics.resamples(tens, 1000))) == pytest.approx((0.2, 0.8), abs=0.05)


def test_a_draw_that_lacks_a_class_does_not_flatter_always_asking():
    always = metrics.balanced_accuracy([True] * 9 + [False], [True] * 9 + [False])
    assert metrics.interval(always(metrics.resamples(list("abcdefghij"), 200))) == (0.5, 0.5)


def test_the_points_of_the_plots():
    risks = [Forecast(0.95, True), Forecast(0.91, False, 3), Forecast(0.4, True), Forecast(0.1, False)]
    assert trade_off(risks) == [(0, 0), (0, 0.5), (0.75, 0.5), (0.75, 1), (1, 1)]
    assert np.allclose(calibration(risks), [(0.1, 0), (0.4, 1), (0.92, 0.25)])
