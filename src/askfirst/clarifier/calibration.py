"""Takes a threshold from the risks of a team's own calls."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any

from askfirst.clarifier.clarifier import Clarifier, assess, load
from askfirst.clarifier.conformal import conversations_needed, lowest_threshold, stopped
from askfirst.clarifier.threshold import stamp, threshold_for
from askfirst.core.decision import Finding
from askfirst.core.errors import InputError
from askfirst.formats.labels import Proposal
from askfirst.policies import Policy

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Effect:
    """What a threshold does to the log's own calls."""

    threshold: float
    good_stopped: float
    bad_stopped: float | None


@dataclass(frozen=True)
class HardRule:
    rule: str
    tool: str
    calls: int
    example: str


@dataclass(frozen=True, kw_only=True)
class Calibration:
    max_needless: float
    calibrated_for: str
    conversations: int
    conversations_needed: int | None
    """None where no number would do, since hard rules use up the rate."""
    good_calls: int
    bad_calls: int
    before: Effect
    after: Effect | None
    always_stopped: float
    """The share of good calls that no threshold lets through."""
    hard_rules: list[HardRule]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"threshold": self.after and self.after.threshold, **asdict(self), "version": FORMAT_VERSION}


@dataclass
class Measurement:
    """A call's risk is here the highest threshold that stops it."""

    good: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """By conversation."""
    bad: list[float] = field(default_factory=list)
    hard_rules: defaultdict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    """By rule and tool, the places of the good calls that it stops."""
    notes: Counter[str] = field(default_factory=Counter)

    def at(self, threshold: float) -> Effect:
        bad_stopped = round(float(stopped([self.bad], threshold)), 4) if self.bad else None
        return Effect(threshold, round(float(stopped(self.good.values(), threshold)), 4), bad_stopped)


def calibrate(clarifier: Clarifier, proposals: Iterable[Proposal], rate: Fraction) -> Calibration:
    measured = measure(clarifier, proposals)
    if not (good := measured.good.values()):
        raise InputError("there are no good tool calls to calibrate on")
    policy, threshold, always_stopped = load(clarifier), lowest_threshold(good, rate), stopped(good, 1)
    hard_rules = [HardRule(*key, len(places), places[0]) for key, places in sorted(measured.hard_rules.items())]
    return Calibration(
        max_needless=float(rate),
        calibrated_for=stamp(clarifier._policy_name, policy),
        conversations=len(good),
        conversations_needed=conversations_needed(rate, always_stopped),
        good_calls=sum(map(len, good)),
        bad_calls=len(measured.bad),
        before=measured.at(threshold_for("", policy.thresholds, clarifier.settings)),
        after=measured.at(threshold) if threshold else None,
        always_stopped=round(float(always_stopped), 4),
        hard_rules=sorted(hard_rules, key=lambda each: -each.calls),
        notes=[f"In {calls:,} of the calls: {note}." for note, calls in measured.notes.most_common(5)],
    )


def measure(clarifier: Clarifier, proposals: Iterable[Proposal]) -> Measurement:
    measured, labelled_bad = Measurement(), set()
    scored: dict[tuple[str, str], tuple[str, float, set[tuple[str, str]]]] = {}
    for proposal in proposals:
        identity = (proposal.group, proposal.digest)
        if not proposal.is_good:  # wherever it stands, a label outranks the same call seen as history
            labelled_bad.add(identity)
        if identity in scored:
            continue
        assessment = assess(clarifier, proposal.conversation)
        if assessment.failure:  # to count it as let through would pull the threshold down
            raise InputError(f"{proposal.place}: {assessment.failure}; nothing was written")
        measured.notes.update(filter(None, (*assessment.notes, assessment.unchecked)))
        risks = [(finding, _reach(finding, load(clarifier))) for finding in assessment.findings]
        worst = max((risk for _, risk in risks), default=0.0)
        scored[identity] = (proposal.place, worst, {(each.rule, each.tool) for each, risk in risks if risk >= 1})
    for (group, digest), (place, worst, causes) in scored.items():
        if (group, digest) in labelled_bad:
            measured.bad.append(worst)
            continue
        measured.good[group].append(worst)
        for cause in causes:
            measured.hard_rules[cause].append(place)
    return measured


def _reach(finding: Finding, policy: Policy) -> float:
    """A tool with its own strictness is stopped at every threshold, or at none."""
    if finding.action == "proceed":
        return 0.0
    if policy.settings.tool(finding.tool).strictness:
        return float(finding.risk >= threshold_for(finding.tool, policy.thresholds, policy.settings))
    return finding.risk
