"""The tool does not seem to do what the user asked. A look-up passes if it may be a step toward that."""

from askfirst.checker.dialogue.actions import commanded
from askfirst.checker.dialogue.fit import action_signals, things_in, word_signals
from askfirst.checker.dialogue.purposes import named, only_looks, purpose
from askfirst.checker.dialogue.rejections import is_read_back
from askfirst.checker.dialogue.rivals import MAX_TOOLS, rival_of
from askfirst.checker.lang.text import stems
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.parsing.passage import read

_OBJECTIONS = ("other_action", "other_tools_action", "opposite")


def wrong_tool(proposal: Proposal) -> Claim | None:
    if not _can_be_judged(proposal):
        return None
    signals = action_signals(proposal) | {"asks_only": float(_has_a_looking_twin(proposal))}
    is_opposed = any(map(signals.get, (*_OBJECTIONS, "asks_only")))
    if not is_opposed and (_takes_up_result(proposal) or _is_evident(proposal)):
        return None
    if proposal.transcript.is_foreign:  # a gloss does not show that a verb is a command
        signals = {f"abroad {name}": value for name, value in signals.items()}
    signals |= word_signals(proposal)
    rival = rival_of(proposal)
    if rival and rival.stands_in_for(proposal):
        signals["outworded"] = min(max(rival.lead, 0.0), 1.0)
    has_another = rival is not None and (rival.is_better or (is_opposed and rival.lead > 0))
    can_be_mended = has_another or _has_a_looking_twin(proposal)
    return Claim(
        "wrong" if can_be_mended else "unwanted", "it could not be traced to what the user asked for", signals=signals
    )


def _can_be_judged(proposal: Proposal) -> bool:
    """Only the first answer to a request can be, and only where the tool is made for one purpose."""
    transcript, tool, batch = proposal.transcript, proposal.tool, proposal.batch
    if not batch.knows_tools or not transcript.request or transcript.fresh_results or proposal.effect.script:
        return False
    if tool.kind == "built_in" or transcript.may_lack_the_request:
        return False
    is_unread = not tool.description.isascii() and read(tool.description[:400]).language.is_unread
    may_prepare = len(batch.tools) > 1 and (proposal.effect.reads or not proposal.effect.verb)
    if may_prepare or is_unread or transcript.is_unread or transcript.attachment:
        return False
    needed = [slot for slot in proposal.slots if slot.leaf.is_required]
    is_open = needed and all(slot.matcher.supplier == "agent" for slot in needed)
    return not is_open or (
        len(batch.tools) == 1 and not any(stems(s.matcher.text[:2000]) & transcript.asked for s in needed)
    )


def _takes_up_result(proposal: Proposal) -> bool:
    """An id, or every value, was in a result that was just put to the user: the request lies further back."""
    transcript, slots = proposal.transcript, proposal.slots
    if not slots or not transcript.last_prompt or not transcript.results:
        return False
    returned = [slot for slot in slots if slot.returned]
    is_picked = any(slot.matcher.is_verbatim and not slot.said for slot in returned)
    return is_picked or (len(returned) == len(slots) and all(is_read_back(s, transcript.users[-1]) for s in slots))


def _is_evident(proposal: Proposal) -> bool:
    """The user named what the tool is about, and no other tool acts on the same thing."""
    tool, transcript = proposal.tool, proposal.transcript
    name = named(tool, transcript)
    things = {word for word in things_in(name) if not word.isdigit()}
    is_named = bool(things) and 3 * len(things & transcript.asked) >= 2 * len(things)
    if not is_named and len(purpose(tool, transcript) & transcript.asked) <= 2:
        return False
    twins = (
        other for other in proposal.batch.tools[:MAX_TOOLS] if other is not tool and name & named(other, transcript)
    )
    return proposal.effect.reads or name <= transcript.asked or not any(twins)


def _has_a_looking_twin(proposal: Proposal) -> bool:
    """The user only asks, and a look-up takes just the call's arguments."""
    request, passed = proposal.transcript.request[-1], set(proposal.call.arguments)
    if (
        proposal.effect.reads
        or not (request.passage.asks_openly or request.passage.has("looking"))
        or commanded(request)
    ):
        return False
    return bool(passed) and any(
        only_looks(tool) and tool.required == passed for tool in proposal.batch.tools[:MAX_TOOLS]
    )
