"""Signals of whether a value that no source states was given all the same, in a way that is not read."""

import re
from itertools import islice

from askfirst.checker.dialogue.evasion import EVADED, evasion, is_put_to_user
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, Span, stems
from askfirst.checker.model import Slot
from askfirst.checker.parsing.mentions.numbers import Quantity
from askfirst.checker.parsing.proper_names import proper_names
from askfirst.checker.parsing.transcript import Citation, Source
from askfirst.checker.schema.stand_ins import is_described

_DIGIT = re.compile(r"\d")
_AROUND_A_VALUE = 1


def signals_of(slot: Slot) -> Signals:
    transcript, matcher = slot.transcript, slot.matcher
    signals = _reply_signals(slot) | _work_signals(slot)
    signals["described"] = -float(is_described(slot.leaf) and not slot.leaf.options)
    if transcript.users and not matcher.is_verbatim:
        signals |= breadth(transcript.users[-1])
    if matcher.is_paraphrased:
        return signals | ({"nothing_left": 1.0} if evasion(slot) > EVADED else _paraphrase_signals(slot))
    return signals if matcher.is_verbatim or not transcript.users else signals | _derivation_signals(slot)


def _work_signals(slot: Slot) -> Signals:
    """Whether the agent may have worked the value out from what its tools returned."""
    fresh, matcher = slot.transcript.fresh_results[-4:], slot.matcher
    starts = [result.passage.folded[:2000] for result in fresh]
    return {
        "passed_before": -float(any(map(slot.is_echoed_in, slot.transcript.results[-5:]))),
        "has_figures": -float(matcher.is_figure and any(map(_DIGIT.search, starts))),
        "after_error": -float(not matcher.is_opaque and any(result.reports_error for result in fresh)),
        "one_of_many": -float(len(slot.twins) > 1 and not matcher.is_verbatim),
    }


def _reply_signals(slot: Slot) -> Signals:
    """What the user's last reply did, where the assistant had brought the matter up."""
    transcript, question = slot.transcript, slot.transcript.last_prompt
    if question is None:
        return {}
    reply, evaded = transcript.users[-1], evasion(slot)
    is_a_choice = question.passage.asks_openly or any(
        map(question.passage.cue("or").search, question.passage.questions)
    )
    agreed = 0.0 if is_a_choice else transcript.reply(reply).chance("accept")
    says_something = (1 - evaded) * _has_more(slot, reply)
    is_asked, is_taken_up = is_put_to_user(slot), max(says_something, agreed)
    signals = {"evaded": evaded, "skipped": is_asked * (1 - is_taken_up)}
    if not slot.matcher.is_verbatim:  # those cannot be given in other words
        signals["answered"] = -1 * is_asked * says_something
    if slot.matcher.is_paraphrased:
        discussed = float(_discussed(slot))
        signals |= {"agreed": -agreed * discussed, "discussed": -discussed * (is_taken_up if is_asked else 1 - evaded)}
    return signals


def _has_more(slot: Slot, reply: Source) -> bool:
    """Whether the reply says more than it takes to give the other values."""
    passage, used = reply.passage, slot.batch.used(reply)
    for clause in passage.clauses[:12]:
        spare = [t for t in passage.terms_in(clause)[:40] if not used.overlaps(t) and FILLER.isdisjoint(t.stems)]
        if len(spare) > (_AROUND_A_VALUE if used.overlaps(clause) else 0):
            return True
    return False


def _derivation_signals(slot: Slot) -> Signals:
    """Whether the value may follow, in a way that is not read, from words that nothing else accounts for."""
    spare, request = slot.proposal.spare, slot.transcript.request
    if not slot.matcher.is_figure:
        return {"loose_ends": -float(any(has_a_spare_name(slot, user) for user in request))}
    return {
        "loose_ends": -float(any(not _counts_another_thing(rival) for rival in slot.rivals(request))),
        "relative": -float(any(_is_relative(slot, user) for user in request)),
        "spare_words": -min(len(spare), 6) / 6,
        "nothing_left": float(not spare),
    }


def _is_relative(slot: Slot, user: Source) -> bool:
    """The "more" of "3 more towels" is spent where another value has the 3."""
    cues, used = user.passage.cue("relative").finditer(user.passage.folded), slot.batch.used(user)
    return any(not used.overlaps(Span(max(cue.start() - 2, 0), cue.start())) for cue in islice(cues, 20))


def has_a_spare_name(slot: Slot, user: Source) -> bool:
    used, dates = slot.batch.used(user), user.passage.date_cover
    return any(not used.overlaps(span) and not dates.overlaps(span) for span in proper_names(user.passage))


def _counts_another_thing(rival: Citation) -> bool:
    return isinstance(rival.span, Quantity) and bool(rival.span.noun) and not rival.span.unit


def _paraphrase_signals(slot: Slot) -> Signals:
    """Whether the value may have been given in other words."""
    transcript, spare = slot.transcript, slot.proposal.spare
    return {
        "unprompted": float(not is_put_to_user(slot)),
        "spare_words": -min(len(spare), 4) / 4,
        "nothing_left": float(not spare and len(transcript.users) == 1),
        "foreign": -float(transcript.is_foreign),
        "unread_words": -float(any(is_unread(term) for term in spare) and transcript.is_foreign),
        "matter_raised": -float(
            any(slot.leaf.name_stems & user.passage.stems for user in transcript.request)
            and slot.leaf.name_stems.isdisjoint(stems(slot.tool.name))
        ),
    }


def is_unread(term: Term) -> bool:
    """The lexicon lacks the word, or it is a lone character that may be part of one."""
    return term.stem.isalpha() and (not term.glosses or len(term.stem) == 1)


def _discussed(slot: Slot) -> bool:
    """Whether the assistant has just spoken of this matter, in words that the user then answered."""
    matter = (slot.topic | stems(slot.matcher.text)) - stems(slot.tool.name)
    return any(matter & user.prompt.passage.stems for user in slot.transcript.request[-3:] if user.prompt)


def breadth(message: Source) -> Signals:
    """In a message on several matters, a cue or a value may be about another of them."""
    return {"other_matters": -min(len(message.passage.sentences) - 1, 4) / 4}
