"""Whether another of the tools on offer suits the request better."""

import math
import re
from dataclasses import dataclass

from askfirst.checker.dialogue.purposes import meanings, named, purpose
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import FILLER
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Argument, Batch, is_lookup
from askfirst.checker.reading.transcript import Transcript
from askfirst.core.conversation import Call, Tool

MAX_TOOLS = 256
_NUMERIC = re.compile("'(?:integer|number|float)'")
_COMPARED_BY_MEANING = 4
_CLEAR_LEAD = 0.6
_CLEAR_MARGIN = 0.15
_ASKED_FOR = 0.45
_FULL_MARGIN = 0.5
"""More is a word shared by chance as often as a sign."""


@dataclass(frozen=True)
class Rival:
    tool: Tool
    lead: float
    """In words shared with the request."""
    nearness: float
    """Of the request to the words that set the rival apart."""
    margin: float
    """By how much that is more than for the words that set the called tool apart."""

    @property
    def is_better(self) -> bool:
        return self.lead >= _CLEAR_LEAD or (self.nearness > _ASKED_FOR and self.margin > _CLEAR_MARGIN)

    def stands_in_for(self, tool: Tool, calls: tuple[Call, ...], arguments: list[Argument]) -> bool:
        """Not where it is called as well, has no room for the stated values, or a look-up may be a step towards it."""
        if any(call.name == self.tool.name for call in calls) or not _has_room(self.tool, arguments):
            return False
        is_as_ready = is_lookup(self.tool.name) and listed(self.tool, "required") <= listed(tool, "required")
        return is_as_ready or not is_lookup(tool.name)

    @property
    def signals(self) -> Signals:
        margin = min(max(self.margin, -_FULL_MARGIN), _FULL_MARGIN)
        return {"outdone": max(margin, 0.0), "outdoes": max(-margin, 0.0), "outworded": min(max(self.lead, 0.0), 1.0)}


def _has_room(tool: Tool, arguments: list[Argument]) -> bool:
    stated = {
        argument.slot: argument.leaf.value for argument in arguments if argument.said and argument.leaf.is_required
    }
    is_arithmetic = len(stated) > 1 and all(type(value) in (int, float) for value in stated.values())
    takes_numbers = not is_arithmetic or _NUMERIC.search(str(tool.parameters)[:5000]) is not None
    return takes_numbers and len(listed(tool, "properties")) >= len(stated)


def listed(tool: Tool, keyword: str) -> set[str]:
    names = tool.parameters.get(keyword) if isinstance(tool.parameters, dict) else None
    return set(map(str, names)) if isinstance(names, list | dict) else set()


def best_rival(tool: Tool, tools: tuple[Tool, ...], transcript: Transcript, batch: Batch) -> Rival | None:
    """Of the few others that share the most words with the request, the nearest to it in meaning."""
    asked, name = transcript.asked, named(tool, transcript)
    others = [other for other in tools[:MAX_TOOLS] if other.name != tool.name]
    if not others or (name and name <= asked):
        return None
    said = Words(form for term in batch.unused_terms(transcript) for form in term.stems - FILLER)

    def shared(candidate: Tool) -> float:
        count = len(asked & purpose(candidate, transcript)) + len(asked & named(candidate, transcript))
        return count / math.sqrt(len(asked) + 2)

    def compared(other: Tool) -> Rival:
        own, theirs = purpose(tool, transcript), purpose(other, transcript)
        nearness = meanings(theirs - own).nearest(said)
        return Rival(other, shared(other) - shared(tool), nearness, nearness - meanings(own - theirs).nearest(said))

    likeliest = sorted(others, key=shared, reverse=True)[:_COMPARED_BY_MEANING]
    return max(map(compared, likeliest), key=lambda rival: rival.margin + rival.lead / 2)
