"""Finds the settings that would let the wrong stops through, and replays the log to show what else they would do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from random import Random
from typing import Any

from askfirst.clarifier import Clarifier
from askfirst.clarifier.twins import twins_of
from askfirst.core.conversation import Conversation
from askfirst.core.decision import SECOND_LOOK, Finding
from askfirst.formats.marks import Mark
from askfirst.proxy.review.changes import Change, applied, remedies
from askfirst.proxy.review.index import Index, Stop, causes_of, judge

_MOST_MARKED, _MOST_UNMARKED, _MOST_TWINS = 500, 150, 150
"""Of each group, so that a preview takes seconds on a log of any size."""
_ROUNDS = 4
"""With one rule off, the next may speak."""


class Tuning:
    def __init__(self, index: Index, marks: Mapping[str, Mark], clarifier: Clarifier) -> None:
        self._index, self._today = index, clarifier
        self._stops: dict[Mark | None, list[Stop]] = {"wrong": [], "right": [], None: []}
        for stop in index.stops[:]:
            self._stops[marks.get(stop.digest)].append(stop)

    def proposals(self) -> dict[str, Any]:
        wrong = _some(self._stops["wrong"], _MOST_MARKED)
        needs = [self._needs(stop) for stop in wrong]
        needed = Counter(change for changes in needs for change in changes or ())
        right = [self._causes(stop, self._today) for stop in _some(self._of("right", list(needed)), _MOST_MARKED)]
        changes = [
            {**asdict(change), "wrong": count, "right": sum(bool(c) and all(map(change.lifts, c)) for c in right)}
            for change, count in needed.most_common()
        ]
        return {"changes": changes, "tried": len(wrong), "gone": needs.count([]), "beyond": needs.count(None)}

    def effects(self, changes: Sequence[Change]) -> dict[str, dict[str, int]]:
        """For the calls of the changed tools: how many of each group are stopped today, and how many would be."""
        changed, effects = self._with(changes), {}
        for mark in self._stops:
            stops = self._of(mark, changes)
            tried = _some(stops, _MOST_MARKED if mark else _MOST_UNMARKED)
            before, after = (sum(bool(self._causes(stop, by)) for stop in tried) for by in (self._today, changed))
            effects[mark or "open"] = {"all": len(stops), "tried": len(tried), "before": before, "after": after}
        twins = list(twins_of(self._good(changes)))
        before, after = (sum(bool(causes_of(judge(by, twin))) for twin in twins) for by in (self._today, changed))
        return effects | {"twins": {"all": len(twins), "tried": len(twins), "before": before, "after": after}}

    def _needs(self, stop: Stop) -> list[Change] | None:
        """Nothing where it goes through already, and None where no setting would do."""
        conversation, _ = self._index.open(stop)
        changes: list[Change] = []
        for _ in range(_ROUNDS):
            clarifier = self._with(changes)
            if not (causes := self._causes(stop, clarifier)):
                return changes
            more = [change for cause in causes for change in remedies(cause, conversation, clarifier.settings)]
            if not more:
                break
            changes = list(dict.fromkeys((*changes, *more)))
        return None

    def _causes(self, stop: Stop, clarifier: Clarifier) -> list[Finding]:
        """A second look is not taken again, so its logged finding stands while the settings allow it."""
        conversation, story = self._index.open(stop)
        settings = clarifier.settings
        looked = [
            each
            for each in story.causes
            if each.rule == SECOND_LOOK and settings.second_look and not settings.ignores(each)
            if settings.tool(each.tool).parameter(each.path).source != "free"
        ]
        return [*causes_of(judge(clarifier, conversation)), *looked]

    def _of(self, mark: Mark | None, changes: Sequence[Change]) -> list[Stop]:
        tools = {change.tool for change in changes}
        return [stop for stop in self._stops[mark] if not tools.isdisjoint(stop.kind.tools)]

    def _good(self, changes: Sequence[Change]) -> list[Conversation]:
        samples = (self._index.good.get(tool) for tool in sorted({change.tool for change in changes}))
        places = [place for sample in samples if sample for place in sample.items]
        places += [stop.shelved for stop in self._of("wrong", changes)]
        return [self._index.shelf.get(place)[0] for place in _some(places, _MOST_TWINS)]

    def _with(self, changes: Sequence[Change]) -> Clarifier:
        if not changes:
            return self._today
        return Clarifier(applied(self._today.settings, changes), policy=self._today._policy_name)


def _some(items: list[Any], most: int) -> list[Any]:
    return items if len(items) <= most else Random(0).sample(items, most)
