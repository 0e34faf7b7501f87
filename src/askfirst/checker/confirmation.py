"""For a tool that is set to `confirm`: whether the user has said yes to this very call."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from askfirst.checker.dialogue.consent import has_agreed, was_proposed
from askfirst.checker.dialogue.rejections import asks_to_confirm, is_read_back
from askfirst.checker.findings import HIDDEN
from askfirst.checker.judges.linear import MOST
from askfirst.checker.lang.text import ends_asking
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.pipeline import Inquiry
from askfirst.checker.reading.replies import ReplyReader
from askfirst.checker.reading.transcript import Source, whole
from askfirst.checker.schema.leaves import show_path, walk
from askfirst.checker.schema.validation import Validator
from askfirst.core.conversation import Conversation
from askfirst.core.decision import UNCONFIRMED, Finding
from askfirst.core.settings import Settings

_QUALIFIERS = ("forbidding", "holding", "supposing", "correction", "contrast")


def unconfirmed(conversation: Conversation, settings: Settings, stated: Callable[[Finding], str]) -> Iterator[Finding]:
    """`stated` gives the words in which askfirst itself would put a call to the user."""
    if not any(settings.tool(call.name).confirm for call in conversation.calls):
        return
    inquiry = Inquiry(conversation, settings, ReplyReader(None))
    transcript, reporter = inquiry.batch.transcript, inquiry.reporter
    for proposal in inquiry.batch.proposals:
        if not settings.tool(proposal.call.name).confirm:
            continue
        claim = Claim("unsettled", "the user has not said yes to it, with these values", rule=UNCONFIRMED)
        leaves = (leaf for leaf in walk(proposal.call.arguments, Validator({})) if leaf.value is not None)
        values = {show_path(leaf.path): HIDDEN if leaf.is_secret else leaf.value for leaf in leaves}
        shown = reporter.masked(json.dumps(values, ensure_ascii=False))
        asking = replace(reporter.on_call(proposal, claim, "ask"), value=shown, risk=1.0)
        reply = transcript.users[-1] if transcript.last_prompt else None
        if not reply or _has_run_since(proposal, reply) or not _was_put(proposal, reply, stated(asking)):
            yield asking
        elif not _is_a_plain_yes(proposal, reply):
            yield replace(reporter.on_call(proposal, replace(claim, evidence=[whole(reply)]), "decline"), risk=MOST)


def _was_put(proposal: Proposal, reply: Source, own_words: str) -> bool:
    """By askfirst, or by the assistant with every value."""
    if reply.prompt is None or own_words in reply.prompt.message.text:
        return reply.prompt is not None
    values = [slot for slot in proposal.slots if not slot.leaf.is_absent and not slot.leaf.is_secret]
    is_whole = bool(values or not proposal.call.arguments) and all(is_read_back(slot, reply) for slot in values)
    return is_whole and was_proposed(proposal, reply) and asks_to_confirm(reply.prompt)


def _has_run_since(proposal: Proposal, reply: Source) -> bool:
    """One yes is for one call."""
    ran = (result for result in proposal.transcript.results if result.turn > reply.turn and not result.reports_error)
    own = (proposal.call.name, proposal.call.arguments)
    return any((call.name, call.arguments) == own for result in ran for call in result.calls)


def _is_a_plain_yes(proposal: Proposal, reply: Source) -> bool:
    is_qualified = any(map(reply.passage.has, _QUALIFIERS)) or ends_asking(reply.passage.text)
    figures = (slot for slot in proposal.slots if slot.matcher.is_figure)
    return has_agreed(proposal.transcript) and not is_qualified and not any(any(s.rivals([reply])) for s in figures)
