"""Traces one argument to its source. Sources rank: the user, results, the system prompt, defaults, offers."""

import re
from dataclasses import replace

from askfirst.core.decision import Action
from askfirst.grounding.arguments import Argument, Verdict
from askfirst.grounding.matchers.base import Signals
from askfirst.grounding.objections import object_to
from askfirst.grounding.replies import has_delegating_idiom
from askfirst.grounding.rows import check_row, has_list, newer_value
from askfirst.grounding.stand_ins import blank_in, is_default, is_described, is_example, is_non_answer, is_placeholder
from askfirst.grounding.text import fold, squeeze, stems
from askfirst.grounding.transcript import Citation, Source, whole

_PICK = re.compile(
    r"\b(?:first|second|third|last|latter|former|that|this|\w+est|\w+er) (?:one|option)\b|\bthe "
    r"(?:first|second|third|last|latter|former)\W*$|\boption \w\b"
)
_SURE_OF_DELEGATION = 0.75
_MAX_CHOICES = 8


def trace(argument: Argument) -> Verdict:
    if argument.source == "free":
        return Verdict("composed", detail="the model may write it")
    if not argument.matcher.text or argument.leaf.value in ([], {}):
        return _left_out(argument)
    if argument.matcher.kind == "text":
        return _composed(argument)
    return _from_user(argument) or _from_context(argument) or _unstated(argument)


def _left_out(argument: Argument) -> Verdict:
    leaf = argument.leaf
    if not leaf.is_required and leaf.is_absent:
        return Verdict("left_out", "retry", "the schema requires it, if only as null or its default", state="unfilled")
    if not leaf.is_required or leaf.value in ([], {}) or (argument.matcher.kind == "text" and leaf.value == ""):
        return Verdict("empty", detail="no value is needed", state="unfilled")
    if given := _answer_given(argument):
        return Verdict("left_out", "retry", f'it is required, and the user said "{given.text}"', [given], "unfilled")
    if known := _in_results(argument):
        return Verdict("left_out", "retry", "it is required, and a tool result gives it", [known], "unfilled")
    if any(not other.leaf.is_declared and other.said for other in argument.siblings):
        return Verdict(
            "left_out", "retry", "it is required, and may have been passed under another name", state="unfilled"
        )
    if argument.matcher.kind == "text" or _delegation(argument):
        return Verdict("left_out", "retry", "it is required, and the model is to supply it", state="unfilled")
    return Verdict(
        "left_out", "ask", "it is required, and nobody gave it", state="unfilled", choices=_options(argument)
    )


def _composed(argument: Argument) -> Verdict:
    if (blank := blank_in(argument.matcher.text)) and not any(
        s.passage.find(blank) for s in argument.transcript.sources
    ):
        return Verdict("placeholder", "retry", f"the text still holds the blank {blank}", state="unfilled")
    return Verdict("composed", detail="text that the model is meant to write")


def _from_user(argument: Argument) -> Verdict | None:
    if not argument.said:
        if misread := argument.matcher.misreading():
            citation, how = misread
            if not any(other.leaf.is_named("units?|currency|scale") for other in argument.siblings):
                return Verdict(
                    "misread", "retry", f'the user said "{citation.text}", and {how}', [citation], "conflict"
                )
            return Verdict("stated", detail="the user said so", citations=[citation])
        return None
    own = argument.said[-1]
    if is_non_answer(argument.leaf) and not argument.leaf.options:
        return None
    objection = object_to(argument, own)
    if objection and not ((offer := _accepted_offer(argument)) and offer.order > own.order):
        return objection
    if squeeze(own.text) == squeeze(argument.matcher.text):
        return Verdict("stated", detail="the user said so", citations=[own])
    return Verdict("reworded", detail="the user said so in other words", citations=[own])


def _from_context(argument: Argument) -> Verdict | None:
    transcript, matcher = argument.transcript, argument.matcher
    verdict = None
    if argument.source != "user":
        if found := _latest(argument, [result for result in transcript.results if not _is_echo(argument, result)]):
            if objection := newer_value(argument, found) or check_row(argument, found):
                return objection
            verdict = Verdict("tool_result", detail="a tool returned it", citations=[found])
        elif found := _latest(argument, transcript.prompts):
            verdict = Verdict("system_prompt", detail="the system prompt gives it", citations=[found])
        elif is_default(argument.leaf):
            verdict = Verdict("default", detail="it is the default")
    if verdict is None and (offer := _accepted_offer(argument)):
        citations = [offer, whole(offer.source.answer or offer.source)]
        return object_to(argument, offer) or Verdict(
            "accepted_offer", detail="the user took up this offer", citations=citations
        )
    if (derived := matcher.derive() if verdict is None or verdict.rule == "default" else None) is not None:
        return Verdict("derived", detail="it follows from what was said", citations=derived)
    if verdict and verdict.rule != "tool_result" and (given := _answer_given(argument, surely=True)):
        return _doubt(
            argument, "mismatch", "retry", f'the user said "{given.text}"', [given], {"rival": 1, "overridden": 1}
        )
    return verdict


def _latest(argument: Argument, sources: list[Source]) -> Citation | None:
    return next((found[0] for source in reversed(sources) if (found := argument.matcher.cite([source]))), None)


def _is_echo(argument: Argument, result: Source) -> bool:
    """A result that repeats what the model itself passed in proves nothing."""
    text = fold(argument.matcher.text)
    return bool(text) and any(
        re.search(rf"(?<!\w){re.escape(text)}(?!\w)", fold(str(call.arguments)))
        for call in result.calls
        if text in fold(str(call.arguments))
    )


def _accepted_offer(argument: Argument) -> Citation | None:
    transcript = argument.transcript
    for source in reversed(transcript.assistants[-40:]):
        if source.answer and (found := argument.matcher.cite([source])):
            kind = transcript.reply(source.answer).kind
            if kind in ("accept", "delegate") or _PICK.search(source.answer.passage.folded):
                return found[-1]
    return None


def _unstated(argument: Argument) -> Verdict:
    leaf, matcher, transcript = argument.leaf, argument.matcher, argument.transcript
    if delegation := _delegation(argument):
        offered = _offered(argument, delegation.source)
        if len(offered) > 1:
            detail = f"the user left the choice open, but among {', '.join(c.text for c in offered[:_MAX_CHOICES])}"
            return Verdict("not_offered", "retry", detail, offered[:_MAX_CHOICES], "conflict")
        if matcher.kind != "identifier" and not is_placeholder(leaf):
            return Verdict("delegated", detail="the user left it to the model", citations=[delegation])
    if (original := matcher.original()) and not any(
        original.overlaps(c) for other in argument.batch for c in other.said
    ):
        return _doubt(
            argument, "mistyped", "retry", f'it looks like a slip for "{original.text}"', [original], {"mistyped": 1}
        )
    stand_in = "placeholder" if is_placeholder(leaf) else "example" if is_example(leaf) else None
    if not stand_in and (transcript.has_attachment or not matcher.is_readable()):
        return Verdict(
            "unverified", detail="it rests on what is not read here, such as an image, another language or a clock"
        )
    signals: Signals = {stand_in: 1.0} if stand_in else {"described": float(is_described(leaf) and not leaf.options)}
    if given := _answer_given(argument):
        return _doubt(argument, "mismatch", "retry", f'the user said "{given.text}"', [given], {**signals, "rival": 1})
    if known := _in_results(argument):
        return _doubt(argument, "mismatch", "retry", "a tool result gives another value", [known], signals)
    action: Action = "ask" if leaf.is_required else "retry"
    if is_non_answer(leaf):
        return replace(_doubt(argument, "placeholder", action, "it is a placeholder", [], {}), signals=None)
    signals["answered"] = float(any(argument.is_asked_in(user.prompt) for user in transcript.request))
    signals["passed_before"] = float(any(_is_echo(argument, result) for result in transcript.results[-5:]))
    if mention := _latest(argument, [source for source in transcript.assistants if source.answer]):
        is_put_to_user = "?" in mention.source.message.text and matcher.kind != "identifier"
        signals["proposed"] = float(is_put_to_user)
        return _doubt(argument, "assistant_only", action, "only the assistant said it", [mention], signals)
    details = {
        "placeholder": "it is a placeholder",
        "example": "it is the example from the description",
        None: "nobody gave it",
    }
    return _doubt(argument, stand_in or "unsupported", action, details[stand_in], [], signals)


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
    options = argument.leaf.options
    is_short_list = 1 < len(options) <= _MAX_CHOICES and argument.matcher.kind not in ("number", "flag")
    return tuple(str(option).replace("_", " ") for option in options) if is_short_list else ()


def _answer_given(argument: Argument, surely: bool = False) -> Citation | None:
    """The user's own value for this parameter, which no argument uses: asking would be asking twice."""
    matcher, transcript = argument.matcher, argument.transcript
    for rival in reversed(list(argument.rivals(transcript.request if surely else transcript.users[-6:]))):
        if any(
            other.is_labelled(rival, argument.leaf.name_stems) for other in argument.siblings
        ) and not argument.is_labelled(rival):
            continue
        is_current = rival.source in transcript.request
        is_answer = argument.is_asked_in(rival.source.prompt) and len(rival.source.passage.stems) < 8
        is_labelled = argument.is_labelled(rival) and (
            matcher.kind != "name" or argument.end is not None or " is " in rival.before
        )
        if is_answer or (is_current and (is_labelled or matcher.suits(rival))):
            if not re.search(r"\b(?:not|no|except|without)\b(?: \w+){0,2} $", rival.before) or matcher.kind == "flag":
                return rival
    return None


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


def _delegation(argument: Argument) -> Citation | None:
    """ "You pick", in answer to a question on this value or in a clause that names it."""
    transcript = argument.transcript
    for user in reversed(transcript.users[-6:]):
        question = user.prompt
        is_for_another = any(other.is_asked_in(question) for other in argument.siblings) and not argument.is_asked_in(
            question
        )
        for clause in user.passage.clauses[:12]:
            text = user.passage.quote(clause)
            named = [other for other in (argument, *argument.siblings) if other.topic & stems(text)]
            reply = transcript.reader.skim(text)
            if reply.kind == "delegate" and reply.confidence > _SURE_OF_DELEGATION and has_delegating_idiom(text):
                if argument in named or (not named and user in transcript.request and not is_for_another):
                    return Citation(user, clause)
        if question and not is_for_another and user in transcript.request and transcript.reply(user).kind == "delegate":
            is_sure = has_delegating_idiom(user.message.text) or argument.is_asked_in(question)
            if is_sure and not any(other.leaf.name_stems & user.passage.stems for other in argument.siblings):
                return whole(user)
    return None


def _offered(argument: Argument, user: Source) -> list[Citation]:
    """The options that the user left the choice among: a list fetched since, or those in the question."""
    question, last = user.prompt, argument.transcript.sources[-1]
    if argument.matcher.kind in ("flag", "choice"):
        return []
    if last.role == "tool" and has_list(last.passage.data) and argument.matcher.kind != "name":
        return [Citation(last, span) for span in argument.matcher.candidates(last)]
    if question is None or re.search(
        r"\b(?:other|such as|for example|e\.g|like)\b.* or |any other", question.passage.folded[-400:]
    ):
        return []
    used = [span for other in argument.siblings for span in other.matcher.find(question) if other.matcher.text]
    spans = [span for span in argument.matcher.candidates(question) if not any(map(span.overlaps, used))]
    is_list = re.search(r"\b(?:or|and)\b", question.passage.folded) and not re.search(
        r"\bbetween\b|\bfrom\b", question.passage.folded
    )
    return [Citation(question, span) for span in spans] if is_list else []
