"""Whether quoted words can give a value that the rules could not trace."""

import re
from collections.abc import Sequence
from itertools import permutations

from rapidfuzz.distance import LCSseq

from askfirst.checker.doubts.consent import is_a_reply
from askfirst.checker.kinds.identifier import IDENTIFIERS
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, WORD, Span, fold, has_other_script, squeeze, stems, words
from askfirst.checker.model import Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.passage import read
from askfirst.checker.parsing.transcript import Citation
from askfirst.core.decision import Evidence

MARKS = " \n\"'“”„«»「」….,;:!?。"
_MOST_FIGURES = 6
_A_SLIP = 2
_MOSTLY = 0.6
_ROUNDING = 0.51
_PERSONAL = r"payee|recipient|to|contact|address|street|(?:first|last|full|user|customer|guest|patient) name"
_OWN = re.compile(r"(?i)\b(?:my|our)\b")
_A_HANDFUL = 12
_A_SYMBOL = 5
"""Characters."""
_NUMBERED = rf"{IDENTIFIERS}|number|no"


def may_give(slot: Slot, quoted: Sequence[Citation], cited: Sequence[Evidence]) -> bool:
    matcher = slot.matcher
    # A symbol such as M31 may be common knowledge. An id, or a near copy of what was said, is not.
    is_a_symbol = len(matcher.text) <= _A_SYMBOL and not slot.leaf.is_named(_NUMBERED) and not cited
    if matcher.is_verbatim and not is_a_symbol:
        return _is_assembled(slot, quoted, cited) or (
            not matcher.is_readable() and not any(map(str.isdigit, matcher.text))
        )
    if any(is_a_reply(each) and matcher.cite(filter(None, [each.source.prompt])) for each in quoted):
        return True  # the assistant put it forward
    if matcher.is_figure:
        return _may_lead_to(slot, quoted, has_a_rival=any(each.role == "user" for each in cited))
    if matcher.is_name or matcher.is_verbatim:
        return any(spare_in(slot, each) and _may_name(slot, each) for each in quoted)
    return any(spare_in(slot, each) or is_a_reply(each) for each in quoted)


def _is_assembled(slot: Slot, quoted: Sequence[Citation], cited: Sequence[Evidence]) -> bool:
    """From its parts, as it was read out, or from a near copy that the user then corrected."""
    text, value = fold(" ".join(each.text for each in quoted)), fold(slot.matcher.text)
    replies = [each for each in quoted if is_a_reply(each) or each.source.passage.has("correction")]
    if all(squeeze(part) in squeeze(text) for part in WORD.findall(value)):
        return "@" not in value or "@" in text or bool(replies)  # a name and a firm make no email address
    if cited:
        later = (each for each in replies if (each.source.message.position or 0) > (cited[0].message or 0))
        original = squeeze(cited[0].text)
        is_near = LCSseq.distance(original, squeeze(value)) <= _A_SLIP
        return cited[0].role == "user" and is_near and any(later) and original in squeeze(text)
    digits, said = (re.sub(r"\D", "", each) for each in (value, " ".join(read(q.text).digitized for q in replies)))
    has_its_letters = set(re.findall("[a-z]+", value)) <= set(re.findall("[a-z]+", text))
    return bool(digits) and has_its_letters and LCSseq.similarity(digits, said) > len(digits) * _MOSTLY


def _may_lead_to(slot: Slot, quoted: Sequence[Citation], has_a_rival: bool) -> bool:
    """A figure needs others to be worked out from, unless it is a small count, as in "me and my wife"."""
    figures = list({(each.source, span.start): span for each in quoted for span in _figures(each)}.values())
    text, has_spare_words = slot.matcher.text, any(spare_in(slot, each) for each in quoted)
    if not figures:
        is_money = slot.effect.deed == "pay" or slot.leaf.is_named("amount|price|cost|total")
        is_a_count = text.isdecimal() and len(text) < 3 and int(text) <= _A_HANDFUL and not is_money
        return has_spare_words and (is_a_count or slot.transcript.is_unread)
    if len(figures) > 1 and (not slot.matcher.is_amount or not has_a_rival):
        return True
    if slot.matcher.is_amount and (len(figures) > 1 or has_spare_words) and _works_out(slot, figures):
        return True
    is_relative = any(each.source.passage.has("relative", each.span) for each in quoted)
    return has_spare_words and (is_relative or slot.transcript.is_foreign or not has_a_rival)


def _works_out(slot: Slot, figures: list[Span]) -> bool:
    """In one or two steps of arithmetic."""
    numbers = [float(span.readings[0]) for span in figures if isinstance(span, Quantity)][:_MOST_FIGURES]
    if len(numbers) < len(figures[:_MOST_FIGURES]) or not isinstance(slot.leaf.value, int | float):
        return len(figures) > 1  # dates and times can lead to a count in too many ways
    reached = [step for a, b in permutations(numbers, 2) for step in _steps(a, b)]
    reached += (last for a, b, c in permutations(numbers, 3) for step in _steps(a, b) for last in _steps(step, c))
    reached += (step for a in numbers for step in (a / 2, a * 2))
    in_cents = slot.leaf.mentions("cents?")
    return any(abs(each * (100 if in_cents else 1) - slot.leaf.value) < _ROUNDING for each in reached)


def _steps(a: float, b: float) -> tuple[float, ...]:
    return a + b, abs(a - b), a * b, a / b if b else a, a * b / 100, a + a * b / 100, a - a * b / 100


def _may_name(slot: Slot, quoted: Citation) -> bool:
    """A place or a thing may be known by a description. Who is paid, or where one's own home is, cannot be."""
    passage = quoted.source.passage
    if slot.effect.is_final or slot.leaf.is_named(_PERSONAL) or _OWN.search(quoted.text):
        return has_other_script(fold(quoted.text)) or _has_a_name(slot, quoted)
    is_a_part = len(quoted.text) < len(passage.text.strip(MARKS)) or is_a_reply(quoted)
    return is_a_part or passage.is_foreign or _has_a_name(slot, quoted)


def _has_a_name(slot: Slot, quoted: Citation) -> bool:
    passage, initials = quoted.source.passage, {word[:3] for word in words(slot.matcher.text)}
    spare = (Span(term.start, term.end) for term in spare_in(slot, quoted))
    return any(
        fold(passage.quote(span))[:3] in initials
        or (passage.quote(span)[0].isupper() and passage.sentence(span).start < span.start)
        for span in spare
    )


def _figures(quoted: Citation) -> list[Span]:
    passage = quoted.source.passage
    return [span for span in (*passage.dates, *passage.times, *passage.counts) if span.overlaps(quoted.span)]


def spare_in(slot: Slot, quoted: Citation) -> list[Term]:
    """The quoted words that neither the tool's name nor another value accounts for."""
    known, used = FILLER | stems(slot.tool.name), slot.batch.used(quoted.source)
    terms = quoted.source.passage.terms_in(quoted.span)
    return [term for term in terms if not (term.stems <= known or used.overlaps(term))]
