"""Values that no source states: what kind of fault each may be."""

from dataclasses import replace

from askfirst.checker.dialogue.answers import answer_given, other_offer_taken
from askfirst.checker.dialogue.signals import (
    PARAPHRASED,
    derivation_signals,
    has_a_spare_name,
    is_unread,
    paraphrase_signals,
    reply_signals,
)
from askfirst.checker.hints.indecision import evasion
from askfirst.checker.hints.rows import meant_in_listing
from askfirst.checker.kinds.base import Signals
from askfirst.checker.kinds.number import NumberMatcher
from askfirst.checker.lang.text import fold, squeeze
from askfirst.checker.model import Argument, Verdict
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.transcript import Citation
from askfirst.checker.schema.stand_ins import is_described, is_example, is_non_answer, is_placeholder
from askfirst.core.decision import Action

_INVENTIONS = {
    "placeholder": "it is a placeholder",
    "example": "it is the example from the description",
    "unsupported": "nobody gave it",
}
MAX_CHOICES = 8
_SMALL = 12
_EVADED = 0.6
_CLEARLY_NEARER = 0.12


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
    return last.reports_error and fold(original.text) in last.passed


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
        return _invented(argument, stand_in or "unsupported", signals, is_evaded)
    if given := answer_given(argument):
        is_an_option = squeeze(given.text) in map(squeeze, map(str, leaf.options)) or given.source.passage.is_glossed
        signals["named_another"] = float(bool(leaf.options) and is_an_option and given.source is transcript.users[-1])
        if argument.matcher.kind == "number":
            signals["relative"] = float(given.source.passage.has("relative"))
        if leaf.options:
            signals |= {
                "loosely": float(not is_an_option),
                "likeness": paraphrase_signals(argument).get("likeness", 0),
            }
        return doubt(argument, "mismatch", "retry", f'the user said "{given.text}"', [given], {**signals, "rival": 1})
    if taken := other_offer_taken(argument):
        signals["named_another"] = float(bool(leaf.options))
        return doubt(argument, "mismatch", "retry", f'the user chose "{taken.text}"', [taken], {**signals, "rival": 1})
    if near := _near_miss(argument) or _other_end(argument):
        return doubt(argument, "mismatch", "retry", f'the user said "{near.text}"', [near], {**signals, "rival": 1})
    if known := in_results(argument):
        return doubt(argument, "mismatch", "retry", "a tool result gives another value", [known], signals)
    return _invented(argument, stand_in or "unsupported", signals, is_evaded)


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
    is_glossed = is_a_common_word and not any(map(is_unread, argument.spare))
    is_a_name = transcript.language.is_spaced and argument.matcher.text.istitle() and not argument.leaf.is_required
    is_unnamed = is_a_name and not any(has_a_spare_name(argument, user) for user in transcript.request)
    return is_glossed or is_unnamed or (len(transcript.users) == 1 and not argument.spare)


def _invented(argument: Argument, rule: str, signals: Signals, is_evaded: bool) -> Verdict:
    transcript, action = argument.transcript, argument.action_if_unfilled
    if argument.matcher.kind in PARAPHRASED:
        signals |= {"nothing_left": 1.0} if is_evaded else paraphrase_signals(argument)
        if signals.get("other_option", 0) > _CLEARLY_NEARER:
            return doubt(argument, "mismatch", "retry", "the user's words point to another option", [], signals)
    if is_non_answer(argument.leaf):
        return replace(doubt(argument, "placeholder", action, _INVENTIONS["placeholder"], [], {}), signals=None)
    signals |= reply_signals(argument)
    if argument.matcher.kind in ("number", "setting", "date", "time", "code"):
        signals |= derivation_signals(argument)
    signals["passed_before"] = float(any(argument.is_echoed_in(result) for result in transcript.results[-5:]))
    if mention := argument.latest([source for source in transcript.assistants if source.answer]):
        is_proposed = "?" in mention.source.passage.folded and argument.matcher.kind != "identifier"
        signals["proposed"] = float(is_proposed)
        return doubt(argument, "assistant_only", action, "only the assistant said it", [mention], signals)
    return doubt(argument, rule, action, _INVENTIONS[rule], [], signals)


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
