"""Whether another of the tools on offer suits the request better."""

import math
import re
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from askfirst.checker.dialogue.actions import offered
from askfirst.checker.dialogue.purposes import named, only_looks, purpose
from askfirst.checker.effects.verbs import of_words
from askfirst.checker.lang.text import stems, words
from askfirst.checker.model import Batch, Proposal
from askfirst.core.conversation import Tool

MAX_TOOLS = 256
_NUMERIC = re.compile("'(?:integer|number|float)'")
_NEAR_NAME = 74
_CLEAR_LEAD = 0.6


@dataclass(frozen=True)
class Rival:
    tool: Tool
    lead: float
    """In words shared with the request."""

    @property
    def is_better(self) -> bool:
        return self.lead >= _CLEAR_LEAD

    def stands_in_for(self, proposal: Proposal) -> bool:
        """Not where it is called as well, or has no room for the stated values."""
        if any(other.tool is self.tool for other in proposal.batch.proposals):
            return False
        stated = {slot.parameter: slot.leaf.value for slot in proposal.slots if slot.said and slot.leaf.is_required}
        is_arithmetic = len(stated) > 1 and all(type(value) in (int, float) for value in stated.values())
        takes_numbers = not is_arithmetic or _NUMERIC.search(str(self.tool.parameters)[:5000]) is not None
        return takes_numbers and len(self.tool.properties) >= len(stated)


def rival_of(proposal: Proposal) -> Rival | None:
    return _best_rival(proposal.tool, proposal.batch.tools, proposal.batch)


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
    """The other tool that shares the most words with the request."""
    transcript = batch.transcript
    asked, name = transcript.asked, named(tool, transcript)
    others = [other for other in tools[:MAX_TOOLS] if other.name != tool.name]
    if not others or (name and name <= asked):
        return None

    def shared(candidate: Tool) -> float:
        count = len(asked & purpose(candidate, transcript)) + len(asked & named(candidate, transcript))
        return count / math.sqrt(len(asked) + 2)

    best = max(others, key=shared)
    return Rival(best, shared(best) - shared(tool))
