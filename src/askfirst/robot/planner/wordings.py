"""What users say to the robot, put together from the patterns in wordings.toml."""

import re
import tomllib
from importlib.resources import files
from random import Random
from typing import Any, Literal

from askfirst.robot.catalogue import BOWL, SOMETHING, SOMEWHERE, Goal, Kind, Role, Thing

Side = Literal["train", "test"]

_PATTERNS: dict[str, Any] = tomllib.loads(files(__package__).joinpath("wordings.toml").read_text("utf-8"))
_STANDS_ALONE = "="
"""Marks a pattern that is no command, and so takes no "please" in front."""


def strangers(kind: Kind) -> list[Thing]:
    """What people may well ask for, and is never there."""
    return [Thing(kind, word) for word in _PATTERNS["strangers"][kind]]


class Wordings:
    def __init__(self, side: Side, draw: Random) -> None:
        self._patterns, self._draw = _PATTERNS[side], draw

    def request(self, wish: Goal) -> str:
        patterns = self._patterns["requests"]["somewhere" if wish.place == SOMEWHERE else wish.action]
        if wish.action == "pour" and wish.place != BOWL:
            patterns = [each for each in patterns if "{on}" in each or "{there}" in each]
        idioms = self._patterns["idioms"]
        fitting = [*idioms.get(f"{wish.thing.kind} {wish.place.name}", ()), *idioms.get(wish.instruction, ())]
        is_idiom = fitting and wish.action == ("pour" if wish.thing.kind == "cup" else "put")
        pattern = self._draw.choice(fitting if is_idiom and self._draw.random() < 0.35 else patterns)
        return self._sentence(pattern.format(**self._slots(wish)))

    def unrelated_request(self, thing: Thing) -> str:
        return self._sentence(self._pick("unrelated").format(it=self.name(thing)))

    def reply(self, kind: str, wish: Goal, role: Role, other: Thing) -> str:
        """To a question on this part of the wish. `kind` is one of the lists of replies, such as `answers`."""
        part = wish.part(role)
        if kind == "answers" and role == "place" and self._draw.random() < 0.35:
            return self._cased(self._pick("place_answers").format(**self._slots(wish)))
        it, rival = self.name(part, in_reply=True), self.name(other, in_reply=True)
        bare, noun = self._draw.choice((part.word or part.name, part.name)), self._draw.choice((role, part.kind))
        return self._cased(self._pick(kind).format(it=it, bare=bare, other=rival, kind=noun))

    def two_answers(self, goal: Goal) -> str:
        return self._cased(self._pick("two_answers").format(**self._slots(goal)))

    def ordinal(self, position: str) -> str:
        return self._cased(self._pick("ordinals").format(position))

    def name(self, thing: Thing, in_reply: bool = False) -> str:
        """Once the robot has asked, "the red one" is enough."""
        if thing == SOMETHING:
            return self._pick("something")
        noun = self._draw.choice(_PATTERNS["nouns"].get(thing.word or thing.kind, [thing.word]))
        if not thing.word:
            return self._pick("any").format(noun)
        if thing.kind in ("cup", "block") or (thing.colour and self._draw.random() < 0.2):
            is_short = in_reply and thing.colour and self._draw.random() < 0.5
            nouns = ["one"] if is_short else _PATTERNS["nouns"][thing.kind]
            noun = f"{thing.colour or thing.word} {self._draw.choice(nouns)}"
        elif thing.colour not in ("", thing.word) and self._draw.random() < 0.06:
            noun = f"{thing.colour} {noun}"
        return re.sub(r"^a (?=[aeiou])", "an ", self._pick("articles").format(noun))

    def _slots(self, wish: Goal) -> dict[str, str]:
        are_blocks = wish.thing.kind == wish.place.kind == "block"
        if are_blocks and not wish.place.word:
            there = self._pick("other_block")
        else:
            there = "somewhere" if wish.place == SOMEWHERE else self.name(wish.place, in_reply=are_blocks)
        key = "pour" if wish.action == "pour" else "block" if wish.place.kind == "block" else wish.preposition
        return {
            "it": self.name(wish.thing),
            "there": there,
            "on": f"{self._draw.choice(_PATTERNS['prepositions'][key])} {there}",
        }

    def _pick(self, kind: str) -> str:
        pattern: str = self._draw.choice(self._patterns[kind])
        return pattern

    def _sentence(self, core: str) -> str:
        opening = "" if core.startswith(_STANDS_ALONE) else self._pick("openings")
        return self._cased(opening + core.removeprefix(_STANDS_ALONE) + self._pick("closings"))

    def _cased(self, text: str) -> str:
        return text[0].upper() + text[1:] if self._draw.random() < 0.6 else text.lower()
