import math
from fractions import Fraction
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst.clarifier.conformal import conversations_needed, lowest_threshold, stopped

RATES = st.integers(1, 99).map(lambda percent: Fraction(percent, 100))
RISKS = st.integers(0, 1000).map(lambda step: step / 1000) | st.sampled_from([0.0, 0.5, 1.0])


@given(st.lists(RISKS, min_size=1, max_size=60), RATES)
def test_with_one_call_each_it_is_just_above_the_conformal_quantile(risks, rate):
    rank = math.ceil((len(risks) + 1) * (1 - rate))
    quantile = [*sorted(risks), 1][rank - 1]
    assert lowest_threshold([[risk] for risk in risks], rate) == (round(quantile + 0.001, 3) if quantile < 1 else None)


@given(st.lists(st.lists(RISKS | st.floats(0, 1), min_size=1, max_size=5), min_size=2, max_size=12), RATES)
def test_each_conversation_left_out_in_turn_keeps_to_the_rate(risks, rate):
    """The guarantee itself, with no sampling error: any of them is as likely to be the new one."""
    thresholds = [lowest_threshold(risks[:at] + risks[at + 1 :], rate) for at in range(len(risks))]
    shares = [stopped([new], threshold) for new, threshold in zip(risks, thresholds, strict=True) if threshold]
    assert sum(shares) / len(risks) <= rate


@pytest.mark.parametrize(("rate", "hard", "needed"), [("0.02", "0", 49), ("0.1", "0", 9), ("0.02", "0.01", 98)])
def test_the_number_needed_is_just_enough(rate, hard, needed):
    calls = [1.0] * int(Fraction(hard) * 100) + [0.2] * int(100 - Fraction(hard) * 100)
    assert conversations_needed(Fraction(rate), Fraction(hard)) == needed
    assert [lowest_threshold([calls] * count, Fraction(rate)) for count in (needed - 1, needed)] == [None, 0.201]


def test_no_number_will_do_once_hard_rules_use_up_the_rate():
    assert conversations_needed(Fraction("0.02"), Fraction("0.02")) is None


def test_coverage_holds_where_counting_calls_would_break_it():
    """All twenty calls of a conversation share one uniform risk, so a threshold stops a known share of new calls."""
    draw, rate = Random(0), Fraction("0.1")
    logs = [[[draw.random()] * 20 for _ in range(14)] for _ in range(300)]
    by_conversation = fmean(1 - lowest_threshold(log, rate) for log in logs)
    by_call = fmean(1 - lowest_threshold([[risk] for calls in log for risk in calls], rate) for log in logs)
    assert by_conversation == pytest.approx(1 / 15, abs=0.012)
    assert by_conversation < rate < by_call
