"""What the user has said of a call's action: asked for it, ruled it out, put it off, or only wondered about it."""

from collections.abc import Iterator
from itertools import islice

from askfirst.checker.dialogue.actions import commanded, related_verbs
from askfirst.checker.dialogue.rejections import is_read_back
from askfirst.checker.effects.verbs import of_verb
from askfirst.checker.lang import ENGLISH
from askfirst.checker.lang.text import FILLER, Span, ends_asking, fold, stems, words
from askfirst.checker.model import Proposal, Slot
from askfirst.checker.parsing.replies import has_idiom
from askfirst.checker.parsing.tables import rows_around
from askfirst.checker.parsing.transcript import Citation, Source, Transcript
from askfirst.core.conversation import Call

_MAX_MENTIONS = 40
_QUALIFIERS = ("forbidding", "holding", "supposing", "correction", "negative", "contrast", "condition")


def is_qualified(user: Source) -> bool:
    """Whether the message has a word that could turn its sense."""
    return any(map(user.passage.has, _QUALIFIERS))


def has_agreed(transcript: Transcript) -> bool:
    """Whether the user's last message starts by saying yes to the assistant."""
    if not transcript.last_prompt:
        return False
    passage = transcript.users[-1].passage
    opening = passage.quote(passage.sentences[0])
    return has_idiom(opening, passage.language, "yes", "go") and not has_idiom(opening, passage.language, "no")


def is_confirmed(slot: Slot) -> bool:
    """Whether the assistant has just read the value back, and the user said yes."""
    return has_agreed(slot.transcript) and is_read_back(slot, slot.transcript.users[-1])


def action_in(proposal: Proposal, source: Source) -> list[Citation]:
    """Where a message speaks of the call's action: by the tool's verb, a related one, or a cue for its deed."""
    passage, effect = source.passage, proposal.effect
    # "Push it" does not ask for a forced push. The assistant's question may quote the command, though.
    verbs = () if effect.deed == "discard" and source.role == "user" else _verbs(proposal)
    spans = [span for verb in verbs for span in passage.spans_by_stem.get(verb, ())[:_MAX_MENTIONS]]
    for language in {passage.language, ENGLISH} if effect.deed else ():
        found = language.cues[f"to_{effect.deed}"].finditer(passage.folded)
        spans += (Span(*each.span()) for each in islice(found, _MAX_MENTIONS))
    mentions = [Citation(source, span) for span in sorted(spans, key=lambda span: span.start)]
    return [each for each in mentions if effect.deed != "discard" or not _qualifies_a_noun(each)]


def _qualifies_a_noun(mention: Citation) -> bool:
    """As in "the password reset bug"."""
    is_english_talk = mention.source.role == "user" and not mention.source.passage.is_foreign
    return is_english_talk and mention.follows("noun_before") and not mention.follows("command_before")


def _verbs(proposal: Proposal) -> frozenset[str]:
    effect = proposal.effect
    own = stems(effect.verb) if effect.verb or effect.script else stems(proposal.tool.name) - FILLER
    return own if effect.deed else related_verbs(own)


def is_forbidden(mention: Citation) -> bool:
    return mention.follows("forbidden_before") or mention.precedes("forbidden_after")


def lies_in(cue: str, mention: Citation) -> bool:
    """Whether the mention's sentence has the cue."""
    return mention.source.passage.has(cue, mention.source.passage.sentence(mention.span))


def is_wondered(mention: Citation) -> bool:
    """It stands in a supposition, or in a question that is no polite request."""
    passage = mention.source.passage
    is_a_question = ends_asking(passage.quote(passage.sentence(mention.span)))
    opening = "".join(words(passage.quote(passage.sentence(mention.span))[:40])[:1])
    is_polite = is_a_question and bool(
        of_verb(opening) or mention.follows("command_before") or lies_in("polite", mention)
    )
    return not is_polite and (is_a_question or lies_in("supposing", mention))


def orders(proposal: Proposal, user: Source) -> list[Citation]:
    """The mentions of the action that may ask for it."""
    plain = (each for each in action_in(proposal, user) if not is_forbidden(each))
    return [each for each in plain if not is_wondered(each) and not lies_in("holding", each)]


def only_looks_for(user: Source) -> bool:
    """Whether the message puts a question, or asks to be shown something, and commands nothing else."""
    passage, first = user.passage, of_verb("".join(words(user.passage.text[:40])[:1]))
    is_a_question = (ends_asking(passage.text) and not passage.has("polite")) or passage.asks_openly
    starts_looking = first is not None and first.reads and len(passage.clauses) == 1 and not passage.has("along_with")
    return (is_a_question or starts_looking or passage.has("looking")) and not commanded(user)


def was_proposed(proposal: Proposal, user: Source) -> bool:
    """Whether the message answers one in which the assistant spoke of the action."""
    return user.prompt is not None and bool(action_in(proposal, user.prompt))


def objects_in(proposal: Proposal, user: Source) -> list[Span]:
    """Where the message names what the call acts on: a value, a word of its row, or a script's target."""
    passage = user.passage
    spans = [
        each.span
        for slot in proposal.slots
        for each in slot.said
        if each.source is user and not slot.matcher.is_yes_or_no
    ]
    for word in _object_words(proposal):
        spans += passage.spans_by_stem.get(word, ())[:_MAX_MENTIONS]
    return spans


def _object_words(proposal: Proposal) -> Iterator[str]:
    texts = list(proposal.effect.targets)
    for slot in proposal.slots[:_MAX_MENTIONS]:
        if slot.matcher.is_verbatim or slot.matcher.is_option or slot.matcher.is_name:
            texts.append(slot.matcher.text.rstrip("/").rpartition("/")[2].partition("@")[0])
            rows = rows_around(slot.returned.source.passage, fold(slot.matcher.text)) if slot.returned else None
            own = next((row for row in rows or () if fold(row.value) == fold(slot.matcher.text)), None)
            texts += filter(rows.is_unique, own.fields) if rows and own else ()
    for parts in (stems(text[:100]) - FILLER for text in texts):
        coded = {part for part in parts if not part.isalpha()}  # ids of one series share their letters
        yield from (word for word in coded or parts if len(word) > 2)


def is_own_work(proposal: Proposal) -> bool:
    """Whether all that the call destroys is what the agent itself wrote or made earlier."""
    verbatim = (slot.matcher.text for slot in proposal.slots if slot.matcher.is_verbatim)
    targets = [fold(text).rstrip("/*").rpartition("/")[2] for text in proposal.effect.targets or verbatim]
    if not targets or not all(targets) or proposal.effect.deed not in ("end", "discard"):
        return False
    made = [result for result in proposal.transcript.results if any(_changes(proposal, call) for call in result.calls)]
    return all(any(target in result.passed or result.passage.find(target) for result in made) for target in targets)


def _changes(proposal: Proposal, call: Call) -> bool:
    return proposal.batch.effect_of(call).stakes == "write"
