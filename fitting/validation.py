"""Cross-validation by tool family. A fold is judged with weights taken from the other folds."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from askfirst.checker.judges.linear import THRESHOLDS, weigh
from askfirst.clarifier.conclusion import conclude
from askfirst.core.decision import Decision
from askfirst.core.settings import Settings, Strictness
from askfirst.policies import Assessment
from fitting.cases import Case
from fitting.folds import fold
from fitting.heads import FOLDS
from fitting.risk import Example, Recipe, Weights, fit

ByFold = dict[int | None, Weights]
"""By the fold that they left out; under None, those fitted on everything."""


def by_fold(examples: list[Example], recipe: Recipe) -> ByFold:
    folds = [fold(example.case) for example in examples]
    return {
        left_out: fit([example for example, own in zip(examples, folds, strict=True) if own != left_out], recipe)
        for left_out in (*range(FOLDS), None)
    }


def decide(example: Example, rules: ByFold, reader: ByFold | None, strictness: Strictness = "balanced") -> Decision:
    """With the weights that left its fold out."""
    own = fold(example.case)
    weighed = weigh(example.pending, {"rules": rules[own], "reader": reader and reader[own]}, reader is not None)
    assessment = Assessment(tuple(each.finding for each in weighed))
    return conclude(assessment, THRESHOLDS, example.conversation, Settings(strictness=strictness))


def figures(decided: list[tuple[Case, Decision]]) -> dict[str, Any]:
    """Percentages. A call that several models made counts once for each."""

    def share(among: Callable[[Case], bool], holds: Callable[[Case, Decision], bool]) -> float | None:
        rows = [(case.weight, holds(case, decision)) for case, decision in decided if among(case)]
        return round(100 * sum(weight for weight, held in rows if held) / sum(w for w, _ in rows), 1) if rows else None

    runs = {case.run: False for case, _ in decided if case.run}
    runs |= {case.run: True for case, decision in decided if case.run and decision.action != "proceed"}
    actions = sorted({case.action for case, _ in decided} - {"stop"})
    return {
        "cases": len(decided),
        "good_stopped": share(lambda case: case.action == "proceed", lambda _, d: d.action != "proceed"),
        "bad_stopped": share(lambda case: case.action != "proceed", lambda _, d: d.action != "proceed"),
        **({"runs": len(runs), "runs_interrupted": sum(runs.values())} if runs else {}),
        "exact": share(lambda _: True, Case.is_met_by),
        **{action: share(lambda case, wanted=action: case.action == wanted, Case.is_met_by) for action in actions},  # type: ignore[misc]
    }


def by_rule(decided: list[tuple[Example, Decision]]) -> dict[str, dict[str, int]]:
    """For each hint, the good and the bad calls on which it raised a doubt, and those that it stopped."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for example, decision in decided:
        label = "good" if example.case.action == "proceed" else "bad"
        stopping = {finding.rule for finding in decision.findings if finding.action != "proceed"}
        for rule in {finding.rule for group in example.pending for finding, doubt in group if doubt}:
            counts[rule].update({f"doubted_{label}": 1, f"stopped_{label}": int(rule in stopping)})
    return {rule: dict(sorted(own.items())) for rule, own in sorted(counts.items())}
