"""Split conformal prediction, with the conversation as the unit, since its calls are not independent.

This is conformal risk control (Angelopoulos et al., ICLR 2024), with the share of a conversation's calls that
are stopped as the loss. With one call in each conversation it is the usual conformal quantile.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from fractions import Fraction

Risks = Collection[Collection[float]]
"""By conversation, the risk of each call. One of 1 is stopped at any threshold."""

THRESHOLDS = [step / 1000 for step in range(1, 1001)]


def stopped(risks: Risks, threshold: float) -> Fraction:
    """The share of a conversation's calls that are stopped, on average. Exact, since it is compared with a bound."""
    shares = Counter((sum(risk >= threshold for risk in calls), len(calls)) for calls in risks)
    return Fraction(sum(count * Fraction(*share) for share, count in shares.items()), len(risks))


def lowest_threshold(risks: Risks, rate: Fraction) -> float | None:
    """The lowest that would keep to the rate even with one more conversation, in which every call is stopped."""
    count = len(risks)
    at = bisect_left(THRESHOLDS, True, key=lambda each: (count * stopped(risks, each) + 1) / (count + 1) <= rate)
    return THRESHOLDS[at] if at < len(THRESHOLDS) else None


def conversations_needed(rate: Fraction, always_stopped: Fraction) -> int | None:
    """None where the calls that no threshold lets through use up the rate."""
    return math.ceil((1 - rate) / (rate - always_stopped)) if always_stopped < rate else None
