"""Whether a quotation stands in the conversation, and whether it can bear on what it is given for."""

import re
from collections.abc import Sequence
from itertools import permutations

from askfirst.checker.dialogue.actions import commanded
from askfirst.checker.dialogue.consent import action_in, is_forbidden, lies_in, objects_in, only_looks_for
from askfirst.checker.kinds.identifier import IDENTIFIERS
from askfirst.checker.lang import is_assent
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, WORD, Span, fold, has_other_script, squeeze, stems, words
from askfirst.checker.model import Batch, Proposal, Slot
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.passage import read
from askfirst.checker.reading.replies import has_idiom
from askfirst.checker.reading.transcript import Citation, Transcript, whole
from askfirst.core.decision import Evidence

_TRIMMED = " \n\"'“”„«»「」….,;:!?。"
_PLACES = 3
_MOST_FIGURES = 6
_MOST_CLAUSES = 40
_ROUNDING = 0.51
_PERSONAL = r"payee|recipient|to|contact|address|street|(?:first|last|full|user|customer|guest|patient) name"
_OWN = re.compile(r"(?i)\b(?:my|our)\b")
_A_HANDFUL = 12
_A_SYMBOL = 5
"""Characters."""
_NUMBERED = rf"{IDENTIFIERS}|number|no"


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
    """A no is no consent, nor is a question or a request to look, nor "cancel it" in "don't cancel it"."""
    user, transcript = quoted.source, proposal.transcript
    if transcript.settings.tool(proposal.call.name).confirm:
        is_a_no = transcript.reply(user).kind in ("refuse", "defer", "cancel") or _is_unwilling(whole(user))
        return user is transcript.users[-1] and not is_a_no and _is_telling(quoted)
    if proposal.effect.reads:
        return _is_telling(quoted)
    mentions = action_in(proposal, user)
    wanted = [each for each in mentions if not is_forbidden(each) and not lies_in("supposing", each)]
    if any(map(quoted.overlaps, wanted)):
        return True
    # Where the action is ruled out, it takes another thing that the call is about: "not the backups, only the logs".
    is_excepted = any(span.overlaps(clause.span) for clause in _willing(quoted) for span in objects_in(proposal, user))
    is_ruled_out = bool(mentions) and not wanted and not (is_excepted and any(map(is_forbidden, mentions)))
    sentences = (user.passage.quote(each) for each in user.passage.clauses[:_MOST_CLAUSES])
    asks = proposal.effect.is_final and any(read(each, user.passage.language).asks_openly for each in sentences)
    is_a_look = only_looks_for(user) and len(user.passage.clauses) == 1
    return not (is_ruled_out or (asks and not commanded(user)) or is_a_look) and any(
        _is_telling(clause) for clause in _willing(quoted)
    )


def _willing(quoted: Citation) -> list[Citation]:
    clauses = (Citation(quoted.source, each) for each in quoted.source.passage.clauses if each.overlaps(quoted.span))
    return [clause for clause in clauses if not _is_unwilling(clause)]


def _is_unwilling(words_used: Citation) -> bool:
    passage = words_used.source.passage
    is_put_off = passage.has("holding", words_used.span) or passage.has("forbidding", words_used.span)
    return is_put_off or has_idiom(words_used.text, passage.language, "no", "hold", "unsure")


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
    matcher = slot.matcher
    # A symbol such as M31 may be common knowledge. An id, or a near copy of what was said, is not.
    is_a_symbol = len(matcher.text) <= _A_SYMBOL and not slot.leaf.is_named(_NUMBERED) and not cited
    if matcher.is_verbatim and not is_a_symbol:
        text = squeeze(" ".join(each.text for each in quoted))
        is_assembled = all(squeeze(part) in text for part in WORD.findall(matcher.text))
        is_a_guess = "@" in matcher.text and not any("@" in each.text for each in quoted)
        return (is_assembled and not is_a_guess) or (
            not matcher.is_readable() and not any(map(str.isdigit, matcher.text))
        )
    if any(_is_a_reply(each) and matcher.cite(filter(None, [each.source.prompt])) for each in quoted):
        return True  # the assistant put it forward
    if matcher.is_figure:
        return _may_lead_to(slot, quoted, has_a_rival=any(each.role == "user" for each in cited))
    if matcher.is_name or matcher.is_verbatim:
        return any(_spare(slot, each) and _may_name(slot, each) for each in quoted)
    return any(_spare(slot, each) or _is_a_reply(each) for each in quoted)


def _may_lead_to(slot: Slot, quoted: Sequence[Citation], has_a_rival: bool) -> bool:
    """A figure needs others to be worked out from, unless it is a small count, as in "me and my wife"."""
    figures = list({(each.source, span.start): span for each in quoted for span in _figures(each)}.values())
    text, has_spare_words = slot.matcher.text, any(_spare(slot, each) for each in quoted)
    if not figures:
        is_money = slot.effect.deed == "pay" or slot.leaf.is_named("amount|price|cost|total")
        is_a_count = text.isdecimal() and len(text) < 3 and int(text) <= _A_HANDFUL and not is_money
        return has_spare_words and (is_a_count or slot.transcript.is_unread)
    if len(figures) > 1 and (not slot.matcher.is_amount or not has_a_rival or _works_out(slot, figures)):
        return True
    is_relative = any(each.source.passage.has("relative", each.span) for each in quoted)
    return has_spare_words and (is_relative or slot.transcript.is_foreign or not has_a_rival)


def _works_out(slot: Slot, figures: list[Span]) -> bool:
    """In one or two steps of arithmetic."""
    numbers = [float(span.readings[0]) for span in figures if isinstance(span, Quantity)][:_MOST_FIGURES]
    if len(numbers) < len(figures[:_MOST_FIGURES]) or not isinstance(slot.leaf.value, int | float):
        return True  # dates and times can lead to a count in too many ways
    reached = [step for a, b in permutations(numbers, 2) for step in _steps(a, b)]
    reached += (last for a, b, c in permutations(numbers, 3) for step in _steps(a, b) for last in _steps(step, c))
    return any(abs(each - slot.leaf.value) < _ROUNDING for each in reached)


def _steps(a: float, b: float) -> tuple[float, ...]:
    return a + b, abs(a - b), a * b, a / b if b else a, a * b / 100, a + a * b / 100, a - a * b / 100


def _may_name(slot: Slot, quoted: Citation) -> bool:
    """A place or a thing may be known by a description. Who is paid, or where one's own home is, cannot be."""
    passage = quoted.source.passage
    if slot.effect.is_final or slot.leaf.is_named(_PERSONAL) or _OWN.search(quoted.text):
        return has_other_script(fold(quoted.text)) or _has_a_name(slot, quoted)
    is_a_part = len(quoted.text) < len(passage.text.strip(_TRIMMED)) or _is_a_reply(quoted)
    return is_a_part or passage.is_foreign or _has_a_name(slot, quoted)


def _has_a_name(slot: Slot, quoted: Citation) -> bool:
    passage, initials = quoted.source.passage, {word[:3] for word in words(slot.matcher.text)}
    spare = (Span(term.start, term.end) for term in _spare(slot, quoted))
    return any(
        fold(passage.quote(span))[:3] in initials
        or (passage.quote(span)[0].isupper() and passage.sentence(span).start < span.start)
        for span in spare
    )


def _figures(quoted: Citation) -> list[Span]:
    passage = quoted.source.passage
    return [span for span in (*passage.dates, *passage.times, *passage.counts) if span.overlaps(quoted.span)]


def _spare(slot: Slot, quoted: Citation) -> list[Term]:
    """The quoted words that neither the tool's name nor another value accounts for."""
    known, used = FILLER | stems(slot.tool.name), slot.batch.used(quoted.source)
    terms = quoted.source.passage.terms_in(quoted.span)
    return [term for term in terms if not (term.stems <= known or used.overlaps(term))]


def _is_telling(quoted: Citation) -> bool:
    """More than a word in passing, such as "hi" or "hmm"."""
    is_a_yes = quoted.source.prompt is not None and is_assent(fold(quoted.text))
    return is_a_yes or not quoted.text.isascii() or len(words(quoted.text)) > 1


def _is_a_reply(quoted: Citation) -> bool:
    """It opens or closes the user's answer to the assistant, and that answer is no refusal."""
    user = quoted.source
    is_at_an_end = any(user.passage.clauses[at].overlaps(quoted.span) for at in (0, -1) if user.passage.clauses)
    return user.prompt is not None and is_at_an_end and not _is_unwilling(whole(user))
