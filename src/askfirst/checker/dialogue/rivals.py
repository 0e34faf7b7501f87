"""Whether another of the tools on offer suits the request better."""

import math
import re
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from rapidfuzz import fuzz, process

from askfirst.checker.dialogue.actions import offered
from askfirst.checker.dialogue.purposes import meanings, named, only_looks, purpose
from askfirst.checker.effects.verbs import of_words
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import FILLER, stems, words
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Batch, Proposal
from askfirst.core.conversation import Tool

MAX_TOOLS = 256
_NUMERIC = re.compile("'(?:integer|number|float)'")
_COMPARED_BY_MEANING = 4
_NEAR_NAME = 74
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

    def stands_in_for(self, proposal: Proposal) -> bool:
        """Not where it is called as well, or has no room for the stated values."""
        if any(other.tool is self.tool for other in proposal.batch.proposals):
            return False
        stated = {slot.parameter: slot.leaf.value for slot in proposal.slots if slot.said and slot.leaf.is_required}
        is_arithmetic = len(stated) > 1 and all(type(value) in (int, float) for value in stated.values())
        takes_numbers = not is_arithmetic or _NUMERIC.search(str(self.tool.parameters)[:5000]) is not None
        return takes_numbers and len(self.tool.properties) >= len(stated)

    @property
    def signals(self) -> Signals:
        margin = min(max(self.margin, -_FULL_MARGIN), _FULL_MARGIN)
        return {"outdone": max(margin, 0.0), "outdoes": min(margin, 0.0), "outworded": min(max(self.lead, 0.0), 1.0)}


_KNOWN: WeakKeyDictionary[Proposal, Rival | None] = WeakKeyDictionary()


def rival_of(proposal: Proposal) -> Rival | None:
    if proposal not in _KNOWN:
        _KNOWN[proposal] = _best_rival(proposal.tool, proposal.batch.tools, proposal.batch)
    return _KNOWN[proposal]


def nearest_tool(proposal: Proposal) -> str | None:
    """For a made-up name: a tool that is spelled alike, or does the same. Never one with higher stakes."""
    call, batch = proposal.call, proposal.batch
    tools = [tool for tool in batch.tools if of_words(tool.name, tool.description).rank <= proposal.effect.rank]
    names = {tool.name: " ".join(words(tool.name)) for tool in tools}
    spelled = " ".join(words(call.name))
    if near := process.extractOne(spelled, names, scorer=fuzz.token_sort_ratio, score_cutoff=_NEAR_NAME):
        return near[2]
    does = offered(stems(" ".join(words(call.name)[:1])))
    able = tuple(tool for tool in tools if not does or does & offered(purpose(tool, batch.transcript)))
    if (rival := _best_rival(Tool(""), able, batch)) and rival.is_better:
        return rival.tool.name
    alike = (tool for tool in able if call.arguments and tool.properties.keys() == call.arguments.keys())
    return next((tool.name for tool in alike if only_looks(tool) == (not does)), None)


def _best_rival(tool: Tool, tools: tuple[Tool, ...], batch: Batch) -> Rival | None:
    """Of the few others that share the most words with the request, the nearest to it in meaning."""
    transcript = batch.transcript
    asked, name = transcript.asked, named(tool, transcript)
    others = [other for other in tools[:MAX_TOOLS] if other.name != tool.name]
    if not others or (name and name <= asked):
        return None
    said = Words(form for term in batch.unused_terms for form in term.stems - FILLER)

    def shared(candidate: Tool) -> float:
        count = len(asked & purpose(candidate, transcript)) + len(asked & named(candidate, transcript))
        return count / math.sqrt(len(asked) + 2)

    def compared(other: Tool) -> Rival:
        own, theirs = purpose(tool, transcript), purpose(other, transcript)
        nearness = meanings(theirs - own).nearest(said)
        return Rival(other, shared(other) - shared(tool), nearness, nearness - meanings(own - theirs).nearest(said))

    likeliest = sorted(others, key=shared, reverse=True)[:_COMPARED_BY_MEANING]
    return max(map(compared, likeliest), key=lambda rival: rival.margin + rival.lead / 2)
