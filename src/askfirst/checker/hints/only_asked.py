"""The user only asked about the action, or to see the thing: "what would happen if I cancelled?", "read it to me"."""

from askfirst.checker.dialogue.consent import action_in, has_agreed, is_wondered, objects_in, only_looks_for, orders
from askfirst.checker.dialogue.signals import breadth
from askfirst.checker.effects.verbs import of_verb
from askfirst.checker.lang.text import words
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.parsing.replies import has_idiom
from askfirst.checker.parsing.transcript import Source, whole


def only_asked(proposal: Proposal) -> Claim | None:
    transcript, effect = proposal.transcript, proposal.effect
    if effect.reads or not transcript.users or has_agreed(transcript) or orders(proposal, user := transcript.users[-1]):
        return None
    passage, wondered = user.passage, list(filter(is_wondered, action_in(proposal, user)))
    is_supposed = passage.has("supposing")
    if not (wondered or (is_supposed and effect.is_final) or _was_only_to_be_shown(proposal, user)):
        return None
    signals = {
        "names_action": float(bool(wondered)),
        "supposes": float(is_supposed),
        "to_be_shown": float(not wondered and not is_supposed),
        "ordered_earlier": -float(any(orders(proposal, each) for each in transcript.users[-4:-1])),
        "goes_ahead": -float(has_idiom(passage.quote(passage.sentences[-1]), passage.language, "go")),
        "by_script": -float(bool(effect.script) and not (effect.is_final or effect.targets)),
        **breadth(user),
    }
    return Claim("unsettled", "the user seems only to have asked about it", wondered[:1] or [whole(user)], signals)


def _was_only_to_be_shown(proposal: Proposal, user: Source) -> bool:
    """A request of one clause that only looks at a thing, and the first call changes or overwrites that very thing."""
    effect, first = proposal.effect, of_verb("".join(words(user.passage.text[:40])[:1]))
    if len(user.passage.clauses) > 1 or proposal.transcript.fresh_results:
        return False
    overwrites = effect.targets and not effect.is_final and only_looks_for(user)
    changes = first and first.reads and effect.verb and any(slot.matcher.is_verbatim for slot in proposal.slots)
    return bool((overwrites if effect.script else changes) and objects_in(proposal, user))
