"""For a tool that is set to `confirm`: whether the user has said yes to this very call."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from askfirst.checker.dialogue.consent import action_in, was_proposed
from askfirst.checker.dialogue.rejections import is_read_back
from askfirst.checker.dialogue.repeats import is_same_call
from askfirst.checker.effects.verbs import listed, of_verb
from askfirst.checker.findings import HIDDEN
from askfirst.checker.judges.linear import MOST
from askfirst.checker.lang import is_assent
from askfirst.checker.lang.text import Cover, words
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.parsing.transcript import Source, whole
from askfirst.checker.pipeline import Inquiry
from askfirst.checker.schema.leaves import walk
from askfirst.checker.schema.validation import Path, Validator
from askfirst.core.conversation import Conversation
from askfirst.core.decision import UNCONFIRMED, Finding
from askfirst.core.settings import Settings


def unconfirmed(conversation: Conversation, settings: Settings, stated: Callable[[Finding], str]) -> Iterator[Finding]:
    """`stated` gives the words in which askfirst itself would put a call to the user."""
    if not any(settings.tool(call.name).confirm for call in conversation.calls):
        return
    inquiry = Inquiry(conversation, settings)
    transcript, reporter = inquiry.batch.transcript, inquiry.reporter
    for proposal in inquiry.batch.proposals:
        if not settings.tool(proposal.call.name).confirm:
            continue
        claim = Claim("unsettled", "the user has not said yes to it, with these values", rule=UNCONFIRMED)
        leaves = (*walk(proposal.call.arguments, Validator({})), *(slot.leaf for slot in proposal.slots))
        secrets = {leaf.path for leaf in leaves if leaf.is_secret}
        values = _without_secrets(dict(proposal.call.arguments), (), secrets, reporter.masked)
        shown = json.dumps(values, ensure_ascii=False)
        asking = replace(reporter.on_call(proposal, claim, "ask"), value=shown, risk=1.0)
        reply = transcript.users[-1] if transcript.last_prompt else None
        if not reply or _has_run_since(proposal, reply) or not _was_put(proposal, reply, stated(asking)):
            yield asking
        elif not _is_a_plain_yes(proposal, reply):
            yield replace(reporter.on_call(proposal, replace(claim, evidence=[whole(reply)]), "decline"), risk=MOST)


def _without_secrets(value: Any, path: Path, secrets: set[Path], mask: Callable[[str], str]) -> Any:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        masked = {key: _without_secrets(item, (*path, key), secrets, mask) for key, item in items if item is not None}
        return masked if isinstance(value, dict) else list(masked.values())
    return HIDDEN if path in secrets else mask(value) if isinstance(value, str) else value


def _was_put(proposal: Proposal, reply: Source, own_words: str) -> bool:
    """By askfirst, or by the assistant: this one action, with every value and no others that it could be."""
    prompt = reply.prompt
    if prompt is None or own_words in prompt.message.text:
        return prompt is not None
    values = [slot for slot in proposal.slots if not slot.leaf.is_absent and not slot.leaf.is_secret]
    is_whole = bool(values or not proposal.call.arguments) and all(is_read_back(slot, reply) for slot in values)
    own = Cover(each.span for slot in values for each in slot.matcher.cite([prompt]))
    others = (span for slot in values if not slot.matcher.is_name for span in slot.matcher.candidates(prompt))
    verbs = (of_verb(word) for word in words(prompt.message.text) if word not in listed("also_nouns"))
    is_open = prompt.passage.asks_openly or prompt.passage.has("or") or not all(map(own.overlaps, others))
    is_another = any(verb.deed == "end" != proposal.effect.deed for verb in verbs if verb)
    return is_whole and was_proposed(proposal, reply) and not is_open and not is_another


def _has_run_since(proposal: Proposal, reply: Source) -> bool:
    """One yes is for one call. One that ended in an error may have taken effect all the same."""
    ran = (call for result in proposal.transcript.results if result.turn > reply.turn for call in result.calls)
    return any(is_same_call(proposal, call) for call in ran)


def _is_a_plain_yes(proposal: Proposal, reply: Source) -> bool:
    """It may repeat the action, and the values of a call that stands alone."""
    values = proposal.slots if len(proposal.batch.proposals) == 1 else []
    rest = list(reply.passage.folded)
    for each in (*action_in(proposal, reply), *(said for slot in values for said in slot.matcher.cite([reply]))):
        rest[each.span.start : each.span.end] = " " * (each.span.end - each.span.start)
    return is_assent(reply.passage.folded) or is_assent("".join(rest))
