"""Training dialogues about one scene, with the replies that the planner should give."""

from collections.abc import Iterator
from random import Random

from askfirst.llm.model import Json
from askfirst.robot.catalogue import FAMILIES, Family, Goal, goals_of
from askfirst.robot.planner import signals
from askfirst.robot.planner.signals import ACT, ASK, REJECT, RESOLVED
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.world.layout import Layout

_REPLIES = {
    "answers": 55,
    "corrections": 4,
    "exclusions": 7,
    "contradictions": 8,
    "evasions": 14,
    "free_choices": 8,
    "cancellations": 4,
}
# Things that people may well ask for, and that are never there.
_UNKNOWN: dict[Family, list[Goal]] = {
    "fruit": [Goal("fruit", word, "", "plate") for word in "banana pear lemon mango cherry kiwi melon grape".split()],
    "cup": [Goal("cup", word, word, "bowl") for word in "blue yellow pink purple brown".split()],
    "block": [Goal("block", word, word, "blue block") for word in "red green white black".split()],
}
_MAX_QUESTIONS = 3


class Playwright:
    def __init__(self, layout: Layout, draw: Random) -> None:
        self._layout, self._draw, self._say = layout, draw, Wordings("train", draw)

    def dialogues(self) -> list[list[Json]]:
        """One about each family, so that every thing in the picture is named, and one more that tends to run longer."""
        crowded = [family for family in FAMILIES if len(self._layout.present(family)) > 1]
        scripts = [self._script(family, is_vague=self._draw.random() < 0.55) for family in FAMILIES]
        scripts += [self._script(family, is_vague=True) for family in self._draw.sample(crowded, min(len(crowded), 1))]
        if self._draw.random() < 0.2:
            scripts.append(iter((self._say.unrelated_request(), f"{signals.CANNOT} {REJECT}")))
        roles = ("user", "assistant")
        return [[{"role": roles[at % 2], "content": line} for at, line in enumerate(script)] for script in scripts]

    def _script(self, family: Family, is_vague: bool) -> Iterator[str]:
        present = self._layout.present(family)
        seen = signals.listing(signals.HEADINGS[family], [goal.word for goal in present])
        options = [goal for goal in present if self._layout.allows(goal)]
        if not is_vague:
            goal = self._wanted(family, present, is_there=0.5)
            yield self._say.full_request(goal)
            yield f"{seen} {self._resolved(goal)}"
            return
        yield self._say.vague_request(family)
        if len(options) > 1:
            yield f"{seen} {signals.QUESTIONS[family]} {ASK}"
            yield from self._clarification(family, options)
        else:
            yield f"{seen} {self._resolved(options[0]) if options else REJECT}"

    def _clarification(self, family: Family, options: list[Goal]) -> Iterator[str]:
        again = f"{signals.QUESTIONS[family]} {ASK}"
        for _ in range(_MAX_QUESTIONS):
            (kind,) = self._draw.choices(list(_REPLIES), list(_REPLIES.values()))
            goal, other = self._draw.sample(options, 2)
            if kind == "answers":
                goal = self._wanted(family, options, is_there=0.75)
            yield self._say.reply(kind, goal, other)
            if kind in ("contradictions", "evasions"):
                yield again
            elif kind == "exclusions" and len(options) > 2:
                options = [each for each in options if each != other]
                yield f"{signals.listing(signals.REMAINING, [each.word for each in options])} {again}"
            elif kind == "cancellations":
                yield f"{signals.CALLED_OFF} {REJECT}"
                return
            else:
                yield self._resolved(options[0] if kind == "free_choices" else goal)
                return

    def _wanted(self, family: Family, present: list[Goal], is_there: float) -> Goal:
        if present and self._draw.random() < is_there:
            return self._draw.choice(present)
        return self._draw.choice(_UNKNOWN[family] if self._draw.random() < 0.2 else goals_of(family))

    def _resolved(self, goal: Goal) -> str:
        return f"{goal.instruction}. {RESOLVED} {ACT if self._layout.allows(goal) else REJECT}"
