"""The planner's replies: what it sees, then a question or the full instruction, then its signals.

Fruit here: apple, peach. Which fruit? #ask
Put the peach on the plate. #resolved #act
Cups here: none. #reject
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from askfirst.robot.catalogue import Family

Signal = Literal["ambiguous", "resolved", "act", "reject"]
SIGNALS: tuple[Signal, ...] = ("ambiguous", "resolved", "act", "reject")

ASK, RESOLVED, ACT, REJECT = "#ask", "#resolved", "#act", "#reject"
ENDINGS = (ASK, ACT, REJECT)
CANNOT, CALLED_OFF = "I cannot do that.", "I will leave it."
HEADINGS: dict[Family, str] = {"fruit": "Fruit here", "cup": "Cups here", "block": "Blocks here"}
QUESTIONS: dict[Family, str] = {"fruit": "Which fruit?", "cup": "Which cup?", "block": "Which block goes on top?"}
REMAINING = "That leaves"

_REPLY = re.compile(
    rf"(?P<words>(?:[^:.#]+: (?P<things>[^.#]+)\. ?)?(?P<rest>[^#]*?)) ?"
    rf"(?P<signals>{ASK}|{REJECT}|{RESOLVED} (?:{ACT}|{REJECT}))"
)
_SIGNAL_OF: dict[str, Signal] = dict(zip((ASK, RESOLVED, ACT, REJECT), SIGNALS, strict=True))


@dataclass(frozen=True)
class Reply:
    signals: tuple[Signal, ...]
    words: str
    things: tuple[str, ...] = ()
    """Those that it listed."""
    instruction: str | None = None


def listing(heading: str, things: Sequence[str]) -> str:
    return f"{heading}: {', '.join(things) or 'none'}."


def read_reply(text: str) -> Reply | None:
    """None where the text does not keep to the form."""
    if not (found := _REPLY.fullmatch(text)):
        return None
    signals = tuple(_SIGNAL_OF[each] for each in found["signals"].split())
    things = tuple(each for each in (found["things"] or "none").split(", ") if each != "none")
    instruction = found["rest"].rstrip(". ") if "resolved" in signals else None
    return None if instruction == "" else Reply(signals, found["words"].strip(), things, instruction)
