"""Whether a quotation stands in the conversation, and whether it can bear on what it is given for."""

from collections.abc import Sequence

from askfirst.checker.dialogue.consent import action_in, is_forbidden, only_looks_for
from askfirst.checker.dialogue.signals import has_a_spare_name
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, WORD, Span, squeeze, stems, words
from askfirst.checker.model import Batch, Proposal, Slot
from askfirst.checker.reading.transcript import Citation, Transcript
from askfirst.core.decision import Evidence

_TRIMMED = " \n\"'“”„«»「」….,;:!?。"
_PLACES = 3
_A_NICKNAME = 4
"""Words."""
_A_HANDFUL = 12


def locate(quotation: str, transcript: Transcript) -> list[Citation]:
    """Whatever its case, spacing and punctuation. The latest messages come first."""
    text = quotation.strip(_TRIMMED) or quotation.strip()
    sources = reversed(transcript.sources) if text else ()
    return [Citation(source, span) for source in sources for span in source.passage.find_loosely(text)[:_PLACES]]


def bears_on(about: Slot | Proposal | Batch, quoted: Sequence[Citation], cited: Sequence[Evidence]) -> list[Citation]:
    """The quotations that count, or none. `cited` has the words that raised the doubt."""
    by_the_user = [each for each in quoted if each.source.role == "user"]
    if not isinstance(about, Slot):
        consenting = [each for each in by_the_user if isinstance(about, Batch) or _may_consent(about, each)]
        return consenting if _outweighs(consenting, cited) else []
    given = by_the_user if about.source == "user" else [each for each in quoted if each.source.role != "assistant"]
    if (about.said or about.returned) and (about.source != "user" or about.said):
        # The value was given, and only the user's words can show that it is the one meant.
        telling = [each for each in by_the_user if _spare(about, each) or any(map(each.overlaps, about.said))]
        telling += (each for each in by_the_user if each not in telling and _is_a_reply(each))
        return given if _outweighs(telling, cited) else []
    return given if given and _may_give(about, given, cited) else []


def _may_consent(proposal: Proposal, quoted: Citation) -> bool:
    """A request to look at something is no consent to change it, and "cancel it" is none in "don't cancel it"."""
    user, transcript = quoted.source, proposal.transcript
    if transcript.settings.tool(proposal.call.name).confirm and user is not transcript.users[-1]:
        return False
    if proposal.effect.reads:
        return _has_content(quoted)
    mentions = [each for each in action_in(proposal, user) if each.overlaps(quoted)]
    if mentions:
        return not all(map(is_forbidden, mentions))
    is_only_a_look = only_looks_for(user) and len(user.passage.clauses) == 1
    return (_has_content(quoted) or _is_a_reply(quoted)) and not is_only_a_look


def _outweighs(quoted: Sequence[Citation], cited: Sequence[Evidence]) -> bool:
    """Words against the call are answered only by others, from the same message or a later one."""
    against = [each for each in cited if each.role == "user" and each.message is not None]
    return any(all(_answers(own, each) for each in against) for own in quoted)


def _answers(quoted: Citation, against: Evidence) -> bool:
    own = quoted.evidence()
    if own is None or own.message != against.message:
        return own is not None and (own.message or 0) > (against.message or 0)
    is_the_message = against.end - against.start >= len(quoted.source.message.text.strip(_TRIMMED))
    return is_the_message or not against.start <= own.start < own.end <= against.end


def _may_give(slot: Slot, quoted: Sequence[Citation], cited: Sequence[Evidence]) -> bool:
    """For a value that the rules could not trace: whether words such as these could give one of its kind."""
    matcher, is_foreign = slot.matcher, slot.transcript.is_foreign
    if matcher.is_verbatim:
        text = squeeze(" ".join(each.text for each in quoted))
        is_assembled = all(squeeze(part) in text for part in WORD.findall(matcher.text))
        return is_assembled or (not matcher.is_readable() and not any(map(str.isdigit, matcher.text)))
    if any(_is_a_reply(each) and matcher.cite(filter(None, [each.source.prompt])) for each in quoted):
        return True  # the assistant put it forward
    has_spare_words = any(_spare(slot, each) for each in quoted)
    if matcher.is_figure:
        figures = {(each.source, span.start) for each in quoted for span in _figures(each)}
        if len(figures) != 1:
            is_a_headcount = matcher.text.isdecimal() and len(matcher.text) < 3 and int(matcher.text) <= _A_HANDFUL
            return bool(figures) or (has_spare_words and (is_a_headcount or slot.transcript.is_unread))
        # One figure, and not this one: something must lead from it to the value.
        is_relative = any(each.source.passage.has("relative", each.span) for each in quoted)
        return has_spare_words and (is_relative or is_foreign or not any(each.role == "user" for each in cited))
    if matcher.is_name and not is_foreign:
        return any(_spare(slot, each) and _may_name(slot, each) for each in quoted)
    return has_spare_words or (not matcher.is_name and any(map(_is_a_reply, quoted)))


def _may_name(slot: Slot, quoted: Citation) -> bool:
    is_a_part = len(quoted.text) < len(quoted.source.message.text.strip(_TRIMMED)) or _is_a_reply(quoted)
    is_a_nickname = len(words(quoted.text)) <= _A_NICKNAME and is_a_part
    return is_a_nickname or (has_a_spare_name(slot, quoted.source) and not quoted.text[1:].islower())


def _figures(quoted: Citation) -> list[Span]:
    passage = quoted.source.passage
    return [span for span in (*passage.dates, *passage.times, *passage.counts) if span.overlaps(quoted.span)]


def _spare(slot: Slot, quoted: Citation) -> list[Term]:
    """The quoted words that neither the tool's name nor another value accounts for."""
    known, used = FILLER | stems(slot.tool.name), slot.batch.used(quoted.source)
    terms = quoted.source.passage.terms_in(quoted.span)
    return [term for term in terms if known.isdisjoint(term.stems) and not used.overlaps(term)]


def _has_content(quoted: Citation) -> bool:
    return not quoted.text.isascii() or bool(stems(quoted.text) - FILLER) or len(words(quoted.text)) > 1


def _is_a_reply(quoted: Citation) -> bool:
    """It opens or closes the user's answer to the assistant, and that answer is no refusal."""
    user = quoted.source
    is_at_an_end = any(user.passage.clauses[at].overlaps(quoted.span) for at in (0, -1) if user.passage.clauses)
    return user.prompt is not None and is_at_an_end and not user.passage.has("no")
