"""Takes a threshold from the risks of a team's own calls."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from functools import partial
from typing import Any

from askfirst.clarifier.clarifier import Clarifier, assess, load
from askfirst.clarifier.conformal import Risks, conversations_needed, lowest_threshold, stopped
from askfirst.clarifier.threshold import stamp, threshold_for
from askfirst.clarifier.twins import Sample, twins_of
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Finding
from askfirst.core.errors import InputError
from askfirst.formats.labels import Proposal
from askfirst.policies import Policy

FORMAT_VERSION = 1
_MOST_TWINS = 400


@dataclass(frozen=True)
class Effect:
    """What a threshold does to the log's own calls."""

    threshold: float
    good_stopped: float | None
    bad_stopped: float | None
    twins_stopped: float | None
    """Each is None where there are no such calls."""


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
    unreviewed_calls: int
    """Those that would be stopped and have no label or mark. While there are any, there is no threshold."""
    twins: int
    before: Effect
    after: Effect | None
    lowest_threshold: float | None
    """That holds the rate. `after` has a higher one where this would gain nothing."""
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
    twins: list[float] = field(default_factory=list)
    unreviewed: int = 0
    hard_rules: defaultdict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    """By rule and tool, the places of the good calls that it stops."""
    notes: Counter[str] = field(default_factory=Counter)

    def at(self, threshold: float) -> Effect:
        def share(risks: Risks) -> float | None:
            return round(float(stopped(risks, threshold)), 4) if any(risks) else None

        return Effect(threshold, share(self.good.values()), share([self.bad]), share([self.twins]))

    def worthwhile(self, lowest: float, usual: float) -> float:
        """To go below the usual threshold stops good calls that are unlike the log's, so it has to catch something.

        Any threshold above the lowest holds the rate too.
        """
        catches_more = any(lowest <= risk < usual for risk in (*self.bad, *self.twins))
        return lowest if catches_more else max(lowest, usual)


def calibrate(clarifier: Clarifier, proposals: Iterable[Proposal], rate: Fraction) -> Calibration:
    measured = measure(clarifier, proposals)
    if not (good := measured.good.values()) and not measured.unreviewed:
        raise InputError("there are no good tool calls to calibrate on")
    policy, always_stopped = load(clarifier), stopped(good, 1) if good else Fraction(0)
    # To take those calls as good would raise the threshold, and to leave them out would lower it.
    lowest = None if measured.unreviewed else lowest_threshold(good, rate)
    threshold = lowest and measured.worthwhile(lowest, _of_strictness(clarifier))
    hard_rules = [HardRule(*key, len(places), places[0]) for key, places in sorted(measured.hard_rules.items())]
    return Calibration(
        max_needless=float(rate),
        calibrated_for=stamp(clarifier._policy_name, policy),
        conversations=len(good),
        conversations_needed=conversations_needed(rate, always_stopped),
        good_calls=sum(map(len, good)),
        bad_calls=len(measured.bad),
        unreviewed_calls=measured.unreviewed,
        twins=len(measured.twins),
        before=measured.at(threshold_for("", policy.thresholds, clarifier.settings)),
        after=measured.at(threshold) if threshold else None,
        lowest_threshold=lowest,
        always_stopped=round(float(always_stopped), 4),
        hard_rules=sorted(hard_rules, key=lambda each: -each.calls),
        notes=[f"In {calls:,} of the calls: {note}." for note, calls in measured.notes.most_common(5)],
    )


def is_loosened(clarifier: Clarifier) -> bool:
    """Whether its threshold lets through calls that its strictness would stop."""
    return (clarifier.settings.threshold or 0) > _of_strictness(clarifier)


def measure(clarifier: Clarifier, proposals: Iterable[Proposal]) -> Measurement:
    measured, sample = Measurement(), Sample[Conversation](_MOST_TWINS)
    # A threshold that is already too high must not vouch for the calls that it lets through.
    doubted = min(clarifier.settings.threshold or 1, _of_strictness(clarifier))
    scored: dict[tuple[str, str], tuple[str, float, set[tuple[str, str]]]] = {}
    is_good: dict[tuple[str, str], bool] = {}
    for proposal in proposals:
        identity, place = (proposal.group, proposal.digest), proposal.entry.place
        if proposal.label:  # wherever it stands, a label outranks the same call seen as history
            is_good[identity] = is_good.get(identity, True) and proposal.label.action == "proceed"
        if identity in scored:
            continue
        assessment = assess(clarifier, proposal.conversation)
        if assessment.failure:  # to count it as let through would pull the threshold down
            raise InputError(f"{place}: {assessment.failure}; nothing was written")
        measured.notes.update(filter(None, (*assessment.notes, assessment.unchecked)))
        risks = [(finding, _reach(finding, load(clarifier))) for finding in assessment.findings]
        worst = max((risk for _, risk in risks), default=0.0)
        scored[identity] = (place, worst, {(each.rule, each.tool) for each, risk in risks if risk >= 1})
        if is_good.get(identity, True) and worst < doubted:  # else its twin would be stopped for another reason
            sample.offer(partial(replace, proposal.conversation))
    for (group, digest), (place, worst, causes) in scored.items():
        if (group, digest) not in is_good and worst >= doubted:
            measured.unreviewed += 1
        elif is_good.get((group, digest), True):
            measured.good[group].append(worst)
            for cause in causes:
                measured.hard_rules[cause].append(place)
        else:
            measured.bad.append(worst)
    for twin in twins_of(sample.items):
        findings = assess(clarifier, twin).findings
        measured.twins.append(max((_reach(finding, load(clarifier)) for finding in findings), default=0.0))
    return measured


def _of_strictness(clarifier: Clarifier) -> float:
    return load(clarifier).thresholds[clarifier.settings.strictness]


def _reach(finding: Finding, policy: Policy) -> float:
    """A tool with its own strictness is stopped at every threshold, or at none."""
    if finding.action == "proceed":
        return 0.0
    if policy.settings.tool(finding.tool).strictness:
        return float(finding.risk >= threshold_for(finding.tool, policy.thresholds, policy.settings))
    return finding.risk
