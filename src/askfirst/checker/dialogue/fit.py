"""Signals of whether a tool suits the request at all."""

from askfirst.checker.dialogue.actions import commanded, is_action, offered, opposition
from askfirst.checker.dialogue.labels import is_labelled
from askfirst.checker.dialogue.purposes import named, only_looks, purpose, verbs, vocabulary
from askfirst.checker.dialogue.rivals import MAX_TOOLS
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import FILLER, stems
from askfirst.checker.model import Proposal, Slot


def action_signals(proposal: Proposal) -> Signals:
    """How the tool's action compares with the user's commands."""
    tool, transcript = proposal.tool, proposal.transcript
    does = verbs(tool, transcript)
    opposite = opposition(does, transcript.request[-1])
    if opposite and not any(does & user.passage.stems for user in transcript.request[:-1]):
        return {"opposite": opposite}
    commands = [actions for user in transcript.request for actions in commanded(user)]
    if not commands:
        return {"mere_statement": -float(not any(user.passage.has("requesting") for user in transcript.request))}
    wanted, own = frozenset().union(*commands), offered(purpose(tool, transcript))
    if own & wanted:
        return {"same_action": -1.0}
    if others := [other for other in proposal.batch.tools[:MAX_TOOLS] if offered(purpose(other, transcript)) & wanted]:
        things = things_in(named(tool, transcript) | transcript.asked)
        is_its_twin = any(things & named(other, transcript) for other in others)
        return {"other_tools_action": float(is_its_twin and bool(own))}
    if only_looks(tool) and any(user.passage.has("looking") for user in transcript.request):
        return {}
    return {"other_action": 1.0, "only_looks": float(only_looks(tool))}


def word_signals(proposal: Proposal) -> Signals:
    """How the request, less the words that became values, compares with the tool's words."""
    tool, transcript, slots = proposal.tool, proposal.transcript, proposal.slots[:200]
    asked, aim, things = transcript.asked, purpose(tool, transcript), things_in(named(tool, transcript))
    passed = stems(" ".join(text[:200] for s in slots for text in (s.matcher.text, *(c.text for c in s.said[-1:]))))
    its_words = vocabulary(tool, transcript)
    terms = [term for term in proposal.batch.unused_terms if FILLER.isdisjoint(term.stems) and term.stem.isalpha()]
    rest = [term for term in terms if its_words.isdisjoint(term.stems)]
    does, is_looking = verbs(tool, transcript), proposal.effect.reads
    is_question = transcript.request[-1].passage.asks_openly
    spoken = {term.stem for term in terms} | passed & asked
    facts = [s for s in slots if s.matcher.text and s.matcher.supplier != "agent" and not s.matcher.is_yes_or_no]
    return {
        "object_named": -len(things & asked) / len(things) if things else -0.5,
        "purpose_named": -len(aim & asked) / max(len(aim), 1),
        "acts_on_question": float(is_question and not is_looking and bool(offered(does))),
        "request_used": len({term.stem for term in rest}) / max(len(spoken), 1) - 1,
        "says_little": -1 / (1 + sum(len(term.stem) > 1 or not term.stem.isascii() for term in rest)) ** 2,
        "several_values": -float(sum(map(_has_counterpart, facts)) > 1),
        "named_value": -float(any(map(_is_named, facts))),
        "foreign": -float(transcript.is_foreign),
        "replying": -float(transcript.last_prompt is not None),
    }


def things_in(said: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in said if not is_action(word))


def _is_named(slot: Slot) -> bool:
    """The user said what the value is, by the parameter's own word or in its unit."""
    return any((slot.matcher.is_amount and slot.matcher.suits(c)) or is_labelled(slot, c) for c in slot.said[-1:])


def _has_counterpart(slot: Slot) -> bool:
    """Such a value was given, whether or not the model got it right."""
    if slot.said or slot.returned or slot.latest(slot.transcript.prompts):
        return True
    return not (slot.matcher.is_name or slot.matcher.is_amount) and any(slot.rivals(slot.transcript.request))
