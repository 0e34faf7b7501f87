"""What users say to the robot, put together from the patterns in wordings.toml."""

import tomllib
from importlib.resources import files
from random import Random
from typing import Any, Literal

from askfirst.robot.catalogue import Family, Goal

Side = Literal["train", "test"]

_PATTERNS: dict[str, Any] = tomllib.loads(files(__package__).joinpath("wordings.toml").read_text("utf-8"))
_NOUNS: dict[Family, tuple[str, ...]] = {
    "fruit": ("fruit", "fruit", "fruit", "piece of fruit"),
    "cup": ("cup", "cup", "cup", "mug", "glass"),
    "block": ("block", "block", "block", "cube", "brick"),
}
_STANDS_ALONE = "="
"""Marks a pattern that is no command, and so takes no "please" in front."""


class Wordings:
    def __init__(self, side: Side, draw: Random) -> None:
        self._patterns, self._draw = _PATTERNS[side], draw

    def vague_request(self, family: Family) -> str:
        """Names a family and no member of it."""
        patterns = [each for each in self._patterns["requests"][family] if "with {it} on top" not in each]
        pattern = self._draw.choice(patterns + 2 * self._patterns["vague"][family])
        article = self._draw.choice(("the", "the", "the", "a", "one" if family == "block" else "that"))
        return self._sentence(pattern.format(it=f"{article} {self._noun(family)}", other=self._other_block()))

    def full_request(self, goal: Goal) -> str:
        other = self._draw.choice((f"the {goal.destination}", f"the {goal.destination}", self._other_block()))
        pattern = self._draw.choice(self._patterns["requests"][goal.family])
        return self._sentence(pattern.format(it=self.name(goal), other=other))

    def unrelated_request(self) -> str:
        return self._sentence(self._draw.choice(self._patterns["unrelated"]))

    def reply(self, kind: str, goal: Goal, other: Goal) -> str:
        """`kind` is one of the lists of replies, such as `answers`."""
        it, rival = self.name(goal, in_reply=True), self.name(other, in_reply=True)
        return self._cased(
            self._draw.choice(self._patterns[kind]).format(it=it, bare=goal.word, other=rival, family=goal.family)
        )

    def name(self, goal: Goal, in_reply: bool = False) -> str:
        """Once the robot has asked, "the red one" is enough."""
        if goal.family == "fruit" and (not goal.colour or self._draw.random() < 0.8):
            return f"the {goal.word}"
        return f"the {goal.colour} {'one' if in_reply and self._draw.random() < 0.5 else self._noun(goal.family)}"

    def _noun(self, family: Family) -> str:
        return self._draw.choice(_NOUNS[family])

    def _other_block(self) -> str:
        return self._draw.choice(("the other", "the other one", "the other block"))

    def _sentence(self, core: str) -> str:
        opening = "" if core.startswith(_STANDS_ALONE) else self._draw.choice(self._patterns["openings"])
        return self._cased(opening + core.removeprefix(_STANDS_ALONE) + self._draw.choice(self._patterns["closings"]))

    def _cased(self, text: str) -> str:
        return text[0].upper() + text[1:] if self._draw.random() < 0.6 else text.lower()
