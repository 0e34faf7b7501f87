"""Signals of whether a value that no source states was given all the same, in a way that is not read."""

from itertools import islice

from askfirst.checker.hints.indecision import evasion, is_put_to_user
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.lexicon import Term
from askfirst.checker.lang.text import FILLER, Span, stems
from askfirst.checker.lang.thesaurus import Words
from askfirst.checker.model import Argument
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.proper_names import proper_names
from askfirst.checker.reading.transcript import Citation, Source

PARAPHRASED = ("choice", "setting", "flag", "category", "name")
_AROUND_A_VALUE = 1
_BY_CHANCE = 0.2
"""Some word of any message is about this near to any other."""


def reply_signals(argument: Argument) -> Signals:
    """What the user's last reply did, where the assistant had brought the matter up."""
    transcript, question = argument.transcript, argument.transcript.last_prompt
    if question is None:
        return {}
    reply, evaded = transcript.users[-1], evasion(argument)
    is_a_choice = question.passage.asks_openly or any(
        map(question.passage.cue("or").search, question.passage.questions)
    )
    agreed = 0.0 if is_a_choice else transcript.reply(reply).chance("accept")
    says_something = (1 - evaded) * _has_more(argument, reply)
    is_asked, is_taken_up = is_put_to_user(argument), max(says_something, agreed)
    signals = {"evaded": evaded, "skipped": is_asked * (1 - is_taken_up)}
    if argument.matcher.kind not in ("identifier", "address"):  # those cannot be given in other words
        signals["answered"] = is_asked * says_something
    if argument.matcher.kind in PARAPHRASED:
        discussed = _discussed(argument)
        signals |= {"agreed": agreed * discussed, "discussed": discussed * (is_taken_up if is_asked else 1 - evaded)}
    return signals


def _has_more(argument: Argument, reply: Source) -> bool:
    """Whether the reply says more than it takes to give the other values."""
    passage, used = reply.passage, argument.batch.used(reply)
    for clause in passage.clauses[:12]:
        spare = [t for t in passage.terms_in(clause)[:40] if not used.overlaps(t) and FILLER.isdisjoint(t.stems)]
        if len(spare) > (_AROUND_A_VALUE if used.overlaps(clause) else 0):
            return True
    return False


def derivation_signals(argument: Argument) -> Signals:
    """Whether the value may follow, in a way that is not read, from words that nothing else accounts for."""
    spare, request = argument.spare, argument.transcript.request
    if argument.matcher.kind == "code":
        return {"loose_ends": float(any(has_a_spare_name(argument, user) for user in request))}
    return {
        "loose_ends": float(any(not _counts_another_thing(rival) for rival in argument.rivals(request))),
        "relative": float(any(_is_relative(argument, user) for user in request)),
        "spare_words": min(len(spare), 6) / 6,
        "nothing_left": float(not spare),
    }


def _is_relative(argument: Argument, user: Source) -> bool:
    """The "more" of "3 more towels" is spent where another argument has the 3."""
    cues, used = user.passage.cue("relative").finditer(user.passage.folded), argument.batch.used(user)
    return any(not used.overlaps(Span(max(cue.start() - 2, 0), cue.start())) for cue in islice(cues, 20))


def has_a_spare_name(argument: Argument, user: Source) -> bool:
    used, dates = argument.batch.used(user), user.passage.date_cover
    return any(not used.overlaps(span) and not dates.overlaps(span) for span in proper_names(user.passage))


def _counts_another_thing(rival: Citation) -> bool:
    return isinstance(rival.span, Quantity) and bool(rival.span.noun) and not rival.span.unit


def paraphrase_signals(argument: Argument) -> Signals:
    """Whether the value may have been given in other words."""
    transcript, spare = argument.transcript, argument.spare
    meaning = argument.matcher.meaning(Words(form for term in spare for form in term.stems), stems(argument.tool.name))
    return {
        **meaning,
        "unrelated": float(meaning.get("likeness", 1) < _BY_CHANCE and not is_put_to_user(argument)),
        "spare_words": min(len(spare), 4) / 4,
        "nothing_left": float(not spare and len(transcript.users) == 1),
        "foreign": float(transcript.is_foreign),
        "unread_words": float(any(is_unread(term) for term in spare) and transcript.is_foreign),
        "matter_raised": float(
            any(argument.leaf.name_stems & user.passage.stems for user in transcript.request)
            and argument.leaf.name_stems.isdisjoint(stems(argument.tool.name))
        ),
    }


def is_unread(term: Term) -> bool:
    """The lexicon lacks the word, or it is a lone character that may be part of one."""
    return term.stem.isalpha() and (not term.glosses or len(term.stem) == 1)


def _discussed(argument: Argument) -> float:
    """How near the assistant has just come to this matter, in words that the user then answered."""
    prompts = [user.prompt.passage.stems for user in argument.transcript.request[-3:] if user.prompt]
    if not prompts:
        return 0.0
    matter = Words((argument.topic | stems(argument.matcher.text)) - stems(argument.tool.name) - {"true", "fals"})
    return max(matter.nearest(Words(frozenset().union(*prompts))) - _BY_CHANCE, 0.0) / (1 - _BY_CHANCE)
