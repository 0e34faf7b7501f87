"""The planner's replies: what it has understood so far, what it sees, a question or a reason, and its signals.

Put a fruit somewhere. Fruit here: apple, peach. Which fruit? #ask
Put the peach in the bowl. #resolved #act
Put the lime on a block. I see no lime. #reject
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from askfirst.robot.catalogue import Kind, Thing

Signal = Literal["ambiguous", "resolved", "act", "reject"]
SIGNALS: tuple[Signal, ...] = ("ambiguous", "resolved", "act", "reject")

ASK, RESOLVED, ACT, REJECT = "#ask", "#resolved", "#act", "#reject"
ENDINGS = (ASK, ACT, REJECT)
CANNOT, CALLED_OFF, ABSENT = "I cannot do that.", "I will leave it.", "I see no "
REMAINING = "That leaves"
MAX_QUESTIONS = 4
"""Two for the thing, and two for the place."""

_REPLY = re.compile(rf"(?P<words>[^#]*)(?P<signals>{ASK}|{REJECT}|{RESOLVED} (?:{ACT}|{REJECT}))")
_SIGNAL_OF: dict[str, Signal] = dict(zip((ASK, RESOLVED, ACT, REJECT), SIGNALS, strict=True))


@dataclass(frozen=True)
class Reply:
    signals: tuple[Signal, ...]
    understanding: str | None
    """What the user wants, in the planner's words. Once resolved, it is the executor's instruction."""
    listing: str | None
    question: str | None
    reason: str | None
    """Why it rejects."""

    @property
    def choices(self) -> tuple[str, ...]:
        listed = self.listing.partition(": ")[2].rstrip(".").split(", ") if self.listing else []
        return tuple(each for each in listed if each != "none")


def listing(kind: Kind, things: Sequence[Thing], heading: str = "") -> str:
    heading = heading or f"{kind.capitalize()}{'' if kind == 'fruit' else 's'} here"
    return f"{heading}: {', '.join(each.word if each.kind == kind else each.name for each in things) or 'none'}."


def question(kind: Kind) -> str:
    return f"Which {kind}?"


def read_reply(text: str) -> Reply | None:
    """None where the text does not keep to the form. Of two sentences that do the same job, the later counts."""
    if not (found := _REPLY.fullmatch(text)):
        return None
    signals = tuple(_SIGNAL_OF[each] for each in found["signals"].split())
    said = {_job_of(each): each for each in map(str.strip, re.findall(r"\w[^.?]*[.?]", found["words"]))}
    understanding = said.get("understanding", "").rstrip(".") or None
    if "resolved" in signals and not understanding:
        return None
    return Reply(signals, understanding, said.get("listing"), said.get("question"), said.get("reason"))


def _job_of(sentence: str) -> str:
    if sentence.startswith((CANNOT, CALLED_OFF, ABSENT)):
        return "reason"
    return "question" if sentence.endswith("?") else "listing" if ": " in sentence else "understanding"
