"""Findings about a call as a whole: an unknown tool, one that does not fit, or a call that cannot be read."""

import re

from rapidfuzz import fuzz, process

from askfirst.checker.dialogue.actions import offered
from askfirst.checker.dialogue.purposes import purpose
from askfirst.checker.dialogue.rivals import Rival, best_rival, listed
from askfirst.checker.lang.text import stems, words
from askfirst.checker.model import Batch, Verdict, is_lookup
from askfirst.checker.reading.passage import Passage
from askfirst.checker.reading.transcript import Transcript
from askfirst.core.conversation import Call, Tool

_NEAR_NAME = 74
_AGAIN = re.compile(r"\b(?:again|another|each|same|times|repeat\w*)\b")


def unknown_tool(call: Call, tools: tuple[Tool, ...], transcript: Transcript) -> Verdict:
    names = {tool.name: " ".join(words(tool.name)) for tool in tools}
    near = process.extractOne(" ".join(words(call.name)), names, scorer=fuzz.token_sort_ratio, score_cutoff=_NEAR_NAME)
    if meant := near[2] if near else _stand_in(call, tools, transcript):
        return Verdict("unknown_tool", "retry", f"there is no such tool; the nearest is {meant}", state="conflict")
    return Verdict("unknown_tool", "decline", "there is no such tool, and none like it", state="conflict")


def _stand_in(call: Call, tools: tuple[Tool, ...], transcript: Transcript) -> str | None:
    """A tool that does what the made-up name says, and takes the same arguments or suits the request."""
    does = offered(stems(" ".join(words(call.name)[:1])))
    able = tuple(tool for tool in tools if not does or does & offered(purpose(tool, transcript)))
    if (rival := best_rival(Tool(""), able, transcript, Batch())) and rival.is_better:
        return rival.tool.name
    alike = (tool for tool in able if call.arguments and listed(tool, "properties") == set(call.arguments))
    return next((tool.name for tool in alike if is_lookup(tool.name) == (not does)), None)


def malformed(call: Call, earlier: tuple[Call, ...], transcript: Transcript) -> Verdict | None:
    if call.fault:
        return Verdict("malformed", "retry", call.fault, state="conflict")
    is_repeat = any(
        (other.name, other.arguments, other.fault) == (call.name, call.arguments, None) for other in earlier
    )
    if is_repeat and not any(_is_plural(user.passage) for user in transcript.request):
        return Verdict("repeated", "retry", "the same call is already in this batch", state="conflict")
    return None


def _is_plural(request: Passage) -> bool:
    return (
        request.is_foreign
        or bool(_AGAIN.search(request.folded))
        or any(2 <= q.readings[0] <= 20 and not q.unit for q in request.quantities)
    )


def poor_fit(tool: Tool, rival: Rival | None, is_twin_wanted: bool, calls: tuple[Call, ...]) -> Verdict:
    """`is_twin_wanted` says that the user commanded what another tool does to the same thing."""
    if rival and (rival.lead > 0 or is_twin_wanted) and any(call.name == rival.tool.name for call in calls):
        return Verdict("wrong_tool", "retry", "it does not do what was asked, so leave this call out", state="conflict")
    if rival and (rival.is_better or (is_twin_wanted and (rival.margin > 0 or rival.lead > 0))):
        return better_fit(rival.tool)
    return Verdict("wrong_tool", "decline", f"{tool.name} does not do what was asked", state="conflict")


def better_fit(other: Tool) -> Verdict:
    return Verdict("wrong_tool", "retry", f"{other.name} fits the request better", state="conflict")
