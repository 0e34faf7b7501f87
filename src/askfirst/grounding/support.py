"""Traces one argument to its source. Sources rank: the user, results, the system prompt, defaults, offers."""

import re
from dataclasses import replace

from askfirst.core.decision import Action
from askfirst.grounding.answers import accepted_offer, answer_given, delegation, offered, other_offer_taken, passed_over
from askfirst.grounding.arguments import Argument, Verdict
from askfirst.grounding.matchers.base import Signals
from askfirst.grounding.objections import object_to
from askfirst.grounding.rows import check_row, newer_value
from askfirst.grounding.stand_ins import blank_in, is_default, is_described, is_example, is_non_answer, is_placeholder
from askfirst.grounding.text import fold, squeeze
from askfirst.grounding.transcript import Citation, Source, whole

_INVENTIONS = {
    "placeholder": "it is a placeholder",
    "example": "it is the example from the description",
    "unsupported": "nobody gave it",
}
_MAX_CHOICES = 8


def trace(argument: Argument) -> Verdict:
    if argument.source == "free":
        return Verdict("composed", detail="the model may write it")
    if not argument.matcher.text or argument.leaf.value in ([], {}):
        return _left_out(argument)
    if argument.matcher.kind == "text":
        return _composed(argument)
    return (
        _from_user(argument)
        or _from_context(argument)
        or _delegated(argument)
        or _mistyped(argument)
        or _unstated(argument)
    )


def _left_out(argument: Argument) -> Verdict:
    leaf = argument.leaf
    if not leaf.is_required and leaf.is_absent:
        return Verdict("left_out", "retry", "the schema requires it, if only as null or its default", state="unfilled")
    if not leaf.is_required or leaf.value in ([], {}) or (argument.matcher.kind == "text" and leaf.value == ""):
        return Verdict("empty", detail="no value is needed", state="unfilled")
    if given := answer_given(argument):
        return Verdict("left_out", "retry", f'it is required, and the user said "{given.text}"', [given], "unfilled")
    if known := _in_results(argument):
        return Verdict("left_out", "retry", "it is required, and a tool result gives it", [known], "unfilled")
    if any(not other.leaf.is_declared and other.said for other in argument.siblings):
        return Verdict(
            "left_out", "retry", "it is required, and may have been passed under another name", state="unfilled"
        )
    if argument.matcher.kind == "text" or (_can_be_chosen(argument) and delegation(argument)):
        return Verdict("left_out", "retry", "it is required, and the model is to supply it", state="unfilled")
    return Verdict(
        "left_out", "ask", "it is required, and nobody gave it", state="unfilled", choices=_options(argument)
    )


def _can_be_chosen(argument: Argument) -> bool:
    """Nobody can choose an id, except among those that a tool returned."""
    return argument.matcher.kind != "identifier" or bool(argument.transcript.results)


def _composed(argument: Argument) -> Verdict:
    if (blank := blank_in(argument.matcher.text)) and not any(
        s.passage.find(blank) for s in argument.transcript.sources
    ):
        return Verdict("placeholder", "retry", f"the text still holds the blank {blank}", state="unfilled")
    return Verdict("composed", detail="text that the model is meant to write")


def _from_user(argument: Argument) -> Verdict | None:
    if not argument.said:
        return _misread(argument)
    own = argument.said[-1]
    if is_non_answer(argument.leaf) and not argument.leaf.options:
        return None
    objection = object_to(argument, own)
    if objection and not ((offer := accepted_offer(argument)) and offer.order > own.order):
        return objection
    if squeeze(own.text) == squeeze(argument.matcher.text):
        return Verdict("stated", detail="the user said so", citations=[own])
    return Verdict("reworded", detail="the user said so in other words", citations=[own])


def _misread(argument: Argument) -> Verdict | None:
    if not (misreading := argument.matcher.misreading()):
        return None
    citation, how = misreading
    # Where the unit is an argument too, the number needs no converting.
    if argument.matcher.kind == "number" and any(other.leaf.is_named("units?|scale") for other in argument.siblings):
        return Verdict("stated", detail="the user said so", citations=[citation])
    return Verdict("misread", "retry", f'the user said "{citation.text}", and {how}', [citation], "conflict")


def _from_context(argument: Argument) -> Verdict | None:
    transcript, matcher = argument.transcript, argument.matcher
    verdict = None
    if argument.source != "user":
        if found := _latest(argument, [result for result in transcript.results if not _is_echo(argument, result)]):
            if objection := newer_value(argument, found) or check_row(argument, found) or passed_over(argument):
                return objection
            verdict = Verdict("tool_result", detail="a tool returned it", citations=[found])
        elif found := _latest(argument, transcript.prompts):
            verdict = Verdict("system_prompt", detail="the system prompt gives it", citations=[found])
        elif is_default(argument.leaf):
            verdict = Verdict("default", detail="it is the default")
    if verdict is None and (offer := accepted_offer(argument)):
        citations = [offer, whole(offer.source.answer or offer.source)]
        return object_to(argument, offer) or Verdict(
            "accepted_offer", detail="the user took up this offer", citations=citations
        )
    if (derived := matcher.derive() if verdict is None or verdict.rule == "default" else None) is not None:
        return Verdict("derived", detail="it follows from what was said", citations=derived)
    if verdict and verdict.rule != "tool_result" and (given := answer_given(argument, surely=True)):
        return _doubt(
            argument, "mismatch", "retry", f'the user said "{given.text}"', [given], {"rival": 1, "overridden": 1}
        )
    return verdict


def _latest(argument: Argument, sources: list[Source]) -> Citation | None:
    return next((found[0] for source in reversed(sources) if (found := argument.matcher.cite([source]))), None)


def _is_echo(argument: Argument, result: Source) -> bool:
    """A result that repeats what the model itself passed in proves nothing."""
    text = fold(argument.matcher.text)
    passed = (fold(str(call.arguments)) for call in result.calls)
    return bool(text) and any(text in each and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", each) for each in passed)


def _delegated(argument: Argument) -> Verdict | None:
    if not (leave := delegation(argument)):
        return None
    options = offered(argument, leave.source)[:_MAX_CHOICES]
    if len(options) > 1:
        detail = f"the user left the choice open, but among {', '.join(option.text for option in options)}"
        return Verdict("not_offered", "retry", detail, options, "conflict")
    if argument.matcher.kind == "identifier" or is_placeholder(argument.leaf):
        return None
    return Verdict("delegated", detail="the user left it to the model", citations=[leave])


def _mistyped(argument: Argument) -> Verdict | None:
    original = argument.matcher.original()
    if not original or argument.batch.used(original.source).overlaps(original.span):
        return None
    return _doubt(
        argument, "mistyped", "retry", f'it looks like a slip for "{original.text}"', [original], {"mistyped": 1}
    )


def _unstated(argument: Argument) -> Verdict:
    leaf, matcher, transcript = argument.leaf, argument.matcher, argument.transcript
    stand_in = "placeholder" if is_placeholder(leaf) else "example" if is_example(leaf) else None
    if not stand_in and (transcript.has_attachment or not matcher.is_readable()):
        return Verdict(
            "unverified", detail="it rests on what is not read here, such as an image, another language or a clock"
        )
    signals: Signals = {stand_in: 1.0} if stand_in else {"described": float(is_described(leaf) and not leaf.options)}
    if given := answer_given(argument):
        return _doubt(argument, "mismatch", "retry", f'the user said "{given.text}"', [given], {**signals, "rival": 1})
    if taken := other_offer_taken(argument):
        return _doubt(argument, "mismatch", "retry", f'the user chose "{taken.text}"', [taken], {**signals, "rival": 1})
    if known := _in_results(argument):
        return _doubt(argument, "mismatch", "retry", "a tool result gives another value", [known], signals)
    return _invented(argument, stand_in or "unsupported", signals)


def _invented(argument: Argument, rule: str, signals: Signals) -> Verdict:
    transcript, action = argument.transcript, argument.action_if_unfilled
    if is_non_answer(argument.leaf):
        return replace(_doubt(argument, "placeholder", action, _INVENTIONS["placeholder"], [], {}), signals=None)
    signals["answered"] = float(any(argument.is_asked_in(user.prompt) for user in transcript.request))
    signals["passed_before"] = float(any(_is_echo(argument, result) for result in transcript.results[-5:]))
    if mention := _latest(argument, [source for source in transcript.assistants if source.answer]):
        is_put_to_user = "?" in mention.source.message.text and argument.matcher.kind != "identifier"
        signals["proposed"] = float(is_put_to_user)
        return _doubt(argument, "assistant_only", action, "only the assistant said it", [mention], signals)
    return _doubt(argument, rule, action, _INVENTIONS[rule], [], signals)


def _doubt(
    argument: Argument, rule: str, action: Action, detail: str, citations: list[Citation], signals: Signals
) -> Verdict:
    verdict = Verdict(rule, action, detail, citations, signals={**argument.matcher.resemblance(), **signals})
    if rule in ("mismatch", "mistyped"):
        return replace(verdict, state="conflict")
    if action == "retry":
        return replace(verdict, state="unfilled", detail=f"{detail}, and it is optional, so leave it out")
    return replace(verdict, state="unfilled", choices=_options(argument))


def _options(argument: Argument) -> tuple[str, ...]:
    if argument.matcher.kind == "flag":
        return ("yes", "no")
    options = argument.leaf.options
    is_short_list = 1 < len(options) <= _MAX_CHOICES and argument.matcher.kind != "number"
    return tuple(str(option).replace("_", " ") for option in options) if is_short_list else ()


def _in_results(argument: Argument) -> Citation | None:
    """An id under this very name in a result that the model has just received."""
    transcript = argument.transcript
    if argument.matcher.kind != "identifier" or argument.source == "user":
        return None
    fresh = [result for result in transcript.results if not transcript.users or result.turn > transcript.users[-1].turn]
    keys = [
        Citation(r, span)
        for r in fresh
        if not _is_echo(argument, r)
        for span in r.passage.find(f'"{argument.leaf.name}"')
    ]
    return keys[0] if len(keys) == 1 else None
