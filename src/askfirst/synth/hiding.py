"""Hides values in a complete request, at one of AskToAct's four levels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

from askfirst.checker.lang.text import is_foreign
from askfirst.episodes.tasks import Hidden, Task
from askfirst.formats.messages import read_conversation
from askfirst.synth.blurs import HEDGES, blur
from askfirst.synth.cuts import cut
from askfirst.synth.encoder import Encoder
from askfirst.synth.evidence import Value, values_of
from askfirst.synth.naming import ORDINALS, label_of
from askfirst.synth.phrases import Phrase, find_phrases
from askfirst.synth.place import MOST_MARKS, Edit, Place, mark, marked, unmarked
from askfirst.synth.recovery import fault_in, is_given_elsewhere

LEVELS = (0, 1, 2, 3)
_MOST_HIDDEN = 3
_TRIES = 3
_CUT_SHARE = 0.7
_LONGEST_REQUEST = 4000


class Hider:
    """Rewrites by rule. `required_only` spares optional parameters, which DiaTool-DPO never asks for.

    Unless it `may_blur`, a value is hidden only where it can be left out with no trace.
    """

    def __init__(self, task: Task, encoder: Encoder | None, required_only: bool = False, may_blur: bool = True) -> None:
        self.task, self.encoder, self.required_only = task, encoder, required_only
        self.may_blur = may_blur
        self.values = values_of(task)
        self.phrases = find_phrases(task.request, self.values) if len(task.request) <= _LONGEST_REQUEST else []
        self.faults: list[str] = []
        """Why each rewriting that failed did so."""

    def hide(self, rng: Random, levels: Sequence[int] = LEVELS, count: int | None = None) -> Task | None:
        """At a level drawn uniformly among those that can be reached; None if there is none."""
        for level in rng.sample(levels, len(levels)):
            if level == 0:
                return self.task
            for chosen in choices(self.candidates, level, rng, count):
                if task := self.without(chosen, rng):
                    return task
        return None

    @cached_property
    def candidates(self) -> list[Phrase]:
        is_markable = len(self.phrases) <= MOST_MARKS and not re.search("[\ue000-\ue0ff]", self.task.request)
        if not is_markable or is_foreign(self.task.request):
            return []
        text = marked(self.task.request, self.phrases)
        return [phrase for phrase in self.hideable() if self._edit(text, phrase, Random(0))]

    def hideable(self) -> list[Phrase]:
        return [
            phrase
            for phrase in self.phrases
            if phrase.values
            and (self.may_blur or self.may_cut(phrase))
            and all(value.is_required or not self.required_only for value in phrase.values)
            and not any(is_given_elsewhere(part) for value in phrase.values for part in value.parts)
        ]

    def without(self, chosen: list[Phrase], rng: Random) -> Task | None:
        text, stand_ins = marked(self.task.request, self.phrases), {}
        for phrase in sorted(chosen, key=lambda phrase: phrase.span.start):
            if not (edit := self._edit(text, phrase, rng)):
                return None
            text, stand_ins[phrase] = edit.text, edit.stand_in
        if any(stand_in not in text for stand_in in stand_ins.values()):
            return None
        request = unmarked(text, self.phrases)
        # The full stop may have stood inside the quotes of a phrase that is gone.
        has_lost_stop = self.task.request.endswith(('."', ".'")) and not re.search("[.?!]['\"]?$", request)
        return self.verified(request + "." * has_lost_stop, stand_ins)

    def verified(self, request: str, stand_ins: dict[Phrase, str]) -> Task | None:
        hidden = [
            Hidden(value.call, value.name, self.label(phrase), value.value, phrase.words, stand_in)
            for phrase, stand_in in stand_ins.items()
            for value in phrase.values
        ]
        task = replace(self.task, request=request, hidden=tuple(sorted(hidden, key=lambda each: each.call)))
        if fault := fault_in(task, self.values, self.encoder):
            self.faults.append(fault)
        return None if fault else task

    def label(self, phrase: Phrase) -> str:
        """One label for one phrase, which also says which call is meant where several take such a value."""
        label = self._labels[phrase.values[0]]
        alike = [other for other in self.values if self._labels[other] == label or other in phrase.values]
        if len(alike) == len(phrase.values):
            return label
        nth = alike.index(phrase.values[0])
        return f"{label} for the {ORDINALS[nth]} one" if nth < len(ORDINALS) else f"{label} for number {nth + 1}"

    @cached_property
    def _labels(self) -> dict[Value, str]:
        return {value: label_of(value) for value in self.values}

    def may_cut(self, phrase: Phrase) -> bool:
        """With no trace of an optional value, or of one call among its like, nobody could tell that it is missing.

        Nor could they with a value that an earlier call had, which would be taken to stand.
        """
        calls = Counter(call.name for call in self.task.calls)
        return all(
            value.is_required and value.name not in self._passed_before and calls[self.task.calls[value.call].name] == 1
            for value in phrase.values
        )

    @cached_property
    def _passed_before(self) -> set[str]:
        messages = read_conversation(self.task.opening).messages
        return {name for message in messages for call in message.calls for name in call.arguments}

    def _edit(self, text: str, phrase: Phrase, rng: Random) -> Edit | None:
        index = self.phrases.index(phrase)
        if mark(index) not in text:
            return None
        place, hedge = Place(text, index, phrase), rng.choice(HEDGES)
        shorter = cut(place) if self.may_cut(phrase) else None
        return (
            shorter if not self.may_blur or (shorter and rng.random() < _CUT_SHARE) else blur(place, hedge) or shorter
        )


def choices(phrases: list[Phrase], level: int, rng: Random, count: int | None = None) -> Iterator[list[Phrase]]:
    """A few different sets of phrases that make up the level. Past level 1, each has up to `count` of them."""
    tried: list[set[Phrase]] = []
    for _ in range(4 * _TRIES):
        chosen = _drawn(level, rng.sample(phrases, len(phrases)), count or rng.randint(2, _MOST_HIDDEN))
        if chosen and set(chosen) not in tried and len(tried) < _TRIES:
            tried.append(set(chosen))
            yield chosen


def _drawn(level: int, phrases: list[Phrase], most: int) -> list[Phrase]:
    """The first of the phrases that make up the level."""
    if level == 3:
        chosen = phrases[:most]
        return chosen if len({value.call for phrase in chosen for value in phrase.values}) > 1 else []
    single = [phrase for phrase in phrases if len(phrase.values) == 1]
    if level == 1:
        return single[:1]
    calls = ([phrase for phrase in single if phrase.values[0].call == first.values[0].call] for first in single)
    return next((same_call[:most] for same_call in calls if len(same_call) > 1), [])
