"""Values that no source states: what kind of fault each may be, and the signals by which to weigh that."""

from dataclasses import replace
from itertools import islice

from askfirst.core.decision import Action
from askfirst.grounding.answers import answer_given, other_offer_taken
from askfirst.grounding.arguments import Argument, Verdict
from askfirst.grounding.indecision import evasion, is_put_to_user
from askfirst.grounding.lexicon import Term
from askfirst.grounding.matchers.base import Signals
from askfirst.grounding.matchers.numbers import NumberMatcher
from askfirst.grounding.mentions.numbers import Quantity
from askfirst.grounding.proper_names import proper_names
from askfirst.grounding.rows import meant_in_listing
from askfirst.grounding.stand_ins import is_described, is_example, is_non_answer, is_placeholder
from askfirst.grounding.text import FILLER, Span, fold, squeeze, stems
from askfirst.grounding.thesaurus import Words
from askfirst.grounding.transcript import Citation, Source

_INVENTIONS = {
    "placeholder": "it is a placeholder",
    "example": "it is the example from the description",
    "unsupported": "nobody gave it",
}
MAX_CHOICES = 8
_PARAPHRASED = ("choice", "setting", "flag", "category", "name")
_SMALL = 12
_AROUND_A_VALUE = 1
_EVADED = 0.6
_CLEARLY_NEARER = 0.12
_BY_CHANCE = 0.2
"""Some word of any message is about this near to any other."""


def mistyped(argument: Argument) -> Verdict | None:
    original = argument.matcher.original()
    if not original or argument.batch.used(original.source).overlaps(original.span):
        return None
    if _was_not_found(argument, original):
        return None
    return doubt(
        argument, "mistyped", "retry", f'it looks like a slip for "{original.text}"', [original], {"mistyped": 1}
    )


def _was_not_found(argument: Argument, original: Citation) -> bool:
    """It was tried as the user gave it, and failed: sending the model back to it would not help."""
    last = argument.transcript.sources[-1]
    return last.role == "tool" and fold(original.text) in last.passed and "error" in last.passage.folded[:200]


def miscounted(argument: Argument) -> Verdict | None:
    """The user asked for a sum, and the value is near it but wrong."""
    matcher, request = argument.matcher, argument.transcript.request
    if not isinstance(matcher, NumberMatcher) or matcher.kind != "number" or argument.twins:
        return None
    parts = list(argument.rivals(request[-1:]))
    if not (total := matcher.total(parts)) or not 0.001 < abs(matcher.number / total - 1) < 0.15:
        return None
    return doubt(argument, "mismatch", "retry", f"the amounts add up to {total:g}", parts, {"rival": 1, "mistyped": 1})


def unstated(argument: Argument) -> Verdict:
    leaf, transcript = argument.leaf, argument.transcript
    stand_in = "placeholder" if is_placeholder(leaf) else "example" if is_example(leaf) else None
    is_evaded = evasion(argument) > _EVADED
    if not stand_in and (transcript.has_attachment or not (is_evaded or _is_readable(argument))):
        return Verdict(
            "unverified", detail="it rests on what is not read here, such as an image, another language or a clock"
        )
    signals: Signals = {stand_in: 1.0} if stand_in else {"described": float(is_described(leaf) and not leaf.options)}
    if is_evaded:
        return _invented(argument, stand_in or "unsupported", signals)
    if given := answer_given(argument):
        is_an_option = squeeze(given.text) in map(squeeze, map(str, leaf.options)) or given.source.passage.is_glossed
        signals["named_another"] = float(bool(leaf.options) and is_an_option and given.source is transcript.users[-1])
        if argument.matcher.kind == "number":
            signals["relative"] = float(given.source.passage.has("relative"))
        if leaf.options:
            signals |= {
                "loosely": float(not is_an_option),
                "likeness": _paraphrase_signals(argument).get("likeness", 0),
            }
        return doubt(argument, "mismatch", "retry", f'the user said "{given.text}"', [given], {**signals, "rival": 1})
    if taken := other_offer_taken(argument):
        signals["named_another"] = float(bool(leaf.options))
        return doubt(argument, "mismatch", "retry", f'the user chose "{taken.text}"', [taken], {**signals, "rival": 1})
    if near := _near_miss(argument) or _other_end(argument):
        return doubt(argument, "mismatch", "retry", f'the user said "{near.text}"', [near], {**signals, "rival": 1})
    if known := in_results(argument):
        return doubt(argument, "mismatch", "retry", "a tool result gives another value", [known], signals)
    return _invented(argument, stand_in or "unsupported", signals)


def _near_miss(argument: Argument) -> Citation | None:
    """The one amount that is left over, where it is of much the same size."""
    matcher = argument.matcher
    if not isinstance(matcher, NumberMatcher) or matcher.number <= _SMALL or not argument.leaf.is_required:
        return None
    left = list(argument.rivals(argument.transcript.request))
    amount = left[0].span if len(left) == 1 else None
    if not isinstance(amount, Quantity):
        return None
    reach = 1.33 if left[0].source.passage.has("relative") else 1.8
    return left[0] if 1 / reach < amount.readings[0] / matcher.number < reach else None


def _other_end(argument: Argument) -> Citation | None:
    """ "From 8 to 12 October", of which a sibling has taken only one day."""
    if argument.matcher.kind != "date":
        return None
    ranges = (said for other in argument.siblings if other.matcher.kind == "date" for said in other.said[-1:])
    return next((c for c in ranges if sum(map(c.span.overlaps, c.source.passage.dates)) == 2), None)


def _is_readable(argument: Argument) -> bool:
    """A translation cannot hide in a request whose every word is accounted for, or has its glosses."""
    transcript = argument.transcript
    if argument.matcher.is_readable():
        return True
    if argument.matcher.kind not in ("name", "code", "category") or not transcript.is_foreign or transcript.is_unread:
        return False
    is_a_common_word = argument.matcher.kind != "code" and argument.matcher.text.islower()
    is_glossed = is_a_common_word and not any(map(_is_unread, argument.spare))
    is_a_name = transcript.language.is_spaced and argument.matcher.text.istitle() and not argument.leaf.is_required
    is_unnamed = is_a_name and not any(_has_a_spare_name(argument, user) for user in transcript.request)
    return is_glossed or is_unnamed or (len(transcript.users) == 1 and not argument.spare)


def _invented(argument: Argument, rule: str, signals: Signals) -> Verdict:
    transcript, action = argument.transcript, argument.action_if_unfilled
    if argument.matcher.kind in _PARAPHRASED:
        signals |= _paraphrase_signals(argument) if evasion(argument) <= _EVADED else {"nothing_left": 1.0}
        if signals.get("other_option", 0) > _CLEARLY_NEARER:
            return doubt(argument, "mismatch", "retry", "the user's words point to another option", [], signals)
    if is_non_answer(argument.leaf):
        return replace(doubt(argument, "placeholder", action, _INVENTIONS["placeholder"], [], {}), signals=None)
    signals |= _reply_signals(argument)
    if argument.matcher.kind in ("number", "setting", "date", "time", "code"):
        signals |= _derivation_signals(argument)
    signals["passed_before"] = float(any(argument.is_echoed_in(result) for result in transcript.results[-5:]))
    if mention := argument.latest([source for source in transcript.assistants if source.answer]):
        is_put_to_user = "?" in mention.source.passage.folded and argument.matcher.kind != "identifier"
        signals["proposed"] = float(is_put_to_user)
        return doubt(argument, "assistant_only", action, "only the assistant said it", [mention], signals)
    return doubt(argument, rule, action, _INVENTIONS[rule], [], signals)


def _reply_signals(argument: Argument) -> Signals:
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
    if argument.matcher.kind in _PARAPHRASED:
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


def _derivation_signals(argument: Argument) -> Signals:
    """Whether the value may follow, in a way that is not read, from words that nothing else accounts for."""
    spare, request = argument.spare, argument.transcript.request
    if argument.matcher.kind == "code":
        return {"loose_ends": float(any(_has_a_spare_name(argument, user) for user in request))}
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


def _has_a_spare_name(argument: Argument, user: Source) -> bool:
    used, dates = argument.batch.used(user), user.passage.date_cover
    return any(not used.overlaps(span) and not dates.overlaps(span) for span in proper_names(user.passage))


def _counts_another_thing(rival: Citation) -> bool:
    return isinstance(rival.span, Quantity) and bool(rival.span.noun) and not rival.span.unit


def _paraphrase_signals(argument: Argument) -> Signals:
    """Whether the value may have been given in other words."""
    transcript, spare = argument.transcript, argument.spare
    meaning = argument.matcher.meaning(Words(form for term in spare for form in term.stems), stems(argument.tool.name))
    return {
        **meaning,
        "unrelated": float(meaning.get("likeness", 1) < _BY_CHANCE and not is_put_to_user(argument)),
        "spare_words": min(len(spare), 4) / 4,
        "nothing_left": float(not spare and len(transcript.users) == 1),
        "foreign": float(transcript.is_foreign),
        "unread_words": float(any(_is_unread(term) for term in spare) and transcript.is_foreign),
        "matter_raised": float(
            any(argument.leaf.name_stems & user.passage.stems for user in transcript.request)
            and argument.leaf.name_stems.isdisjoint(stems(argument.tool.name))
        ),
    }


def _is_unread(term: Term) -> bool:
    """The lexicon lacks the word, or it is a lone character that may be part of one."""
    return term.stem.isalpha() and (not term.glosses or len(term.stem) == 1)


def _discussed(argument: Argument) -> float:
    """How near the assistant has just come to this matter, in words that the user then answered."""
    prompts = [user.prompt.passage.stems for user in argument.transcript.request[-3:] if user.prompt]
    if not prompts:
        return 0.0
    matter = Words((argument.topic | stems(argument.matcher.text)) - stems(argument.tool.name) - {"true", "fals"})
    return max(matter.nearest(Words(frozenset().union(*prompts))) - _BY_CHANCE, 0.0) / (1 - _BY_CHANCE)


def doubt(
    argument: Argument, rule: str, action: Action, detail: str, citations: list[Citation], signals: Signals
) -> Verdict:
    verdict = Verdict(rule, action, detail, citations, signals={**argument.matcher.resemblance(), **signals})
    if rule in ("mismatch", "mistyped"):
        return replace(verdict, state="conflict")
    if action == "retry":
        return replace(verdict, state="unfilled", detail=f"{detail}, and it is optional, so leave it out")
    return replace(verdict, state="unfilled", choices=options_of(argument))


def options_of(argument: Argument) -> tuple[str, ...]:
    if argument.matcher.kind == "flag":
        return ("yes", "no")
    options = argument.leaf.options
    is_short_list = 1 < len(options) <= MAX_CHOICES and argument.matcher.kind != "number"
    return tuple(str(option).replace("_", " ") for option in options) if is_short_list else ()


def in_results(argument: Argument) -> Citation | None:
    """An id under this very name in a result that the model has just received, or one that the user picked from it."""
    transcript = argument.transcript
    if argument.matcher.kind != "identifier" or argument.source == "user":
        return None
    fresh = [result for result in transcript.results if not transcript.users or result.turn > transcript.users[-1].turn]
    keys = [
        Citation(r, span)
        for r in fresh
        if not argument.is_echoed_in(r)
        for span in r.passage.find(f'"{argument.leaf.name}"')
    ]
    return keys[0] if len(keys) == 1 else meant_in_listing(argument)
