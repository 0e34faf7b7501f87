"""Traces one argument to its source. Sources rank: the user, results, the system prompt, defaults, offers."""

import re
from itertools import pairwise

from askfirst.checker.dialogue.answers import accepted_offer, answer_given, delegation, offered, passed_over
from askfirst.checker.hints.doubts import MAX_CHOICES, doubt, in_results, miscounted, mistyped, options_of, unstated
from askfirst.checker.hints.fields import name_for_id, newer_value, not_to_be_had, other_field
from askfirst.checker.hints.objections import object_to
from askfirst.checker.hints.rows import check_row
from askfirst.checker.lang.text import squeeze
from askfirst.checker.model import Argument, Verdict, is_lookup
from askfirst.checker.reading.mentions.days import Day
from askfirst.checker.reading.proper_names import proper_names
from askfirst.checker.reading.transcript import Citation, whole
from askfirst.checker.schema.stand_ins import blank_in, is_default, is_non_answer, is_placeholder

_SURE = 0.8
_LISTING = re.compile(r"[^:：]*(?:\ws\b[^:]*: (?:[^\d,:()]{1,30}, ){2,}|[:：](?:[^、]{1,12}、){2,})[^\d,:()]{1,50}")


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
        or _within_a_range(argument)
        or _delegated(argument)
        or mistyped(argument)
        or miscounted(argument)
        or unstated(argument)
    )


def _left_out(argument: Argument) -> Verdict:
    leaf = argument.leaf
    if not leaf.is_required and leaf.is_absent:
        return Verdict("left_out", "retry", "the schema requires it, if only as null or its default", state="unfilled")
    if not leaf.is_required or leaf.value in ([], {}) or (argument.matcher.kind == "text" and leaf.value == ""):
        return Verdict("empty", detail="no value is needed", state="unfilled")
    if given := answer_given(argument) or _only_answer(argument):
        return Verdict("left_out", "retry", f'it is required, and the user said "{given.text}"', [given], "unfilled")
    if known := in_results(argument):
        return Verdict("left_out", "retry", "it is required, and a tool result gives it", [known], "unfilled")
    if any(not other.leaf.is_declared and other.said for other in argument.siblings):
        return Verdict(
            "left_out", "retry", "it is required, and may have been passed under another name", state="unfilled"
        )
    if argument.matcher.kind == "text" or (_can_be_chosen(argument) and delegation(argument)):
        return Verdict("left_out", "retry", "it is required, and the model is to supply it", state="unfilled")
    return Verdict(
        "left_out", "ask", "it is required, and nobody gave it", state="unfilled", choices=options_of(argument)
    )


def _only_answer(argument: Argument) -> Citation | None:
    """The reply to an open question, where no value is taken from it and only this one is missing."""
    transcript, question = argument.transcript, argument.transcript.last_prompt
    if argument.matcher.kind != "name" or not question or not question.passage.asks_openly:
        return None
    reply = whole(transcript.users[-1])
    is_unused = not argument.batch.used(reply.source).overlaps(reply.span) and any(proper_names(reply.source.passage))
    is_the_only_gap = not any(other.leaf.is_absent for other in argument.siblings)
    return reply if is_unused and is_the_only_gap and transcript.reply(reply.source).chance("other") > _SURE else None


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
    objection = object_to(argument, own) or name_for_id(argument)
    if objection and not (
        (offer := accepted_offer(argument)) and all(offer.order > cited.order for cited in objection.citations)
    ):
        return objection
    if _is_only_a_period(argument) and not delegation(argument) and not accepted_offer(argument):
        return _from_context(argument) or Verdict("unsupported", "ask", f'"{own.text}" names no day', [own], "unfilled")
    if squeeze(own.text) == squeeze(argument.matcher.text):
        return Verdict("stated", detail="the user said so", citations=[own])
    return Verdict("reworded", detail="the user said so in other words", citations=[own])


def _is_only_a_period(argument: Argument) -> bool:
    """ "Some time next month" will do for a search or for the ends of a range, but not for a booking."""
    is_period = all(isinstance(day := said.span, Day) and day.is_vague for said in argument.said)
    return (
        is_period
        and argument.leaf.is_required
        and (argument.end is None or _is_mid_month(argument))
        and not is_lookup(argument.tool.name)
        and len(argument.matcher.text) > len("YYYY-MM")
        and not argument.matcher.text.endswith("01")
    )


def _is_mid_month(argument: Argument) -> bool:
    said, day = argument.said[-1].span, argument.matcher.text[8:10]
    return isinstance(said, Day) and said.unit == "month" and "01" < day < "28"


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
        if found := argument.latest([result for result in transcript.results if not argument.is_echoed_in(result)]):
            checks = (newer_value, other_field, not_to_be_had, check_row)
            objection = next((verdict for check in checks if (verdict := check(argument, found))), None)
            if objection := objection or passed_over(argument):
                return objection
            verdict = Verdict("tool_result", detail="a tool returned it", citations=[found])
        elif (found := argument.latest(transcript.prompts)) and not _is_merely_listed(argument, found):
            if objection := check_row(argument, found):
                return objection
            verdict = Verdict("system_prompt", detail="the system prompt gives it", citations=[found])
        elif is_default(argument.leaf):
            verdict = Verdict("default", detail="it is the default")
    if verdict is None and (offer := accepted_offer(argument)):
        citations = [offer, whole(offer.source.answer or offer.source)]
        return object_to(argument, offer) or Verdict(
            "accepted_offer", detail="the user took up this offer", citations=citations
        )
    if (derived := matcher.derive() if verdict is None or verdict.rule == "default" else None) is not None:
        follows = Verdict("derived", detail="it follows from what was said", citations=derived)
        return (len(derived) > 1 and miscounted(argument)) or follows
    if verdict and verdict.rule != "tool_result" and (given := answer_given(argument, surely=True)):
        return doubt(
            argument, "mismatch", "retry", f'the user said "{given.text}"', [given], {"rival": 1, "overridden": 1}
        )
    return verdict


def _is_merely_listed(argument: Argument, found: Citation) -> bool:
    """ "Branches: Harbor, Central, Mill" says what there is, and not which is meant."""
    passage = found.source.passage
    sentence = passage.quote(passage.sentence(found.span))
    is_list = argument.matcher.kind in ("name", "choice") and _LISTING.fullmatch(sentence[:600].strip())
    return bool(is_list) and not passage.has("standing", passage.sentence(found.span))


def _within_a_range(argument: Argument) -> Verdict | None:
    """An item or a call between the ends of "C3 through C7", or of "Monday to Friday"."""
    place = argument.batch.index
    for first, last in pairwise(twin for twin in argument.twins if twin.said):
        low, high = first.said[-1], last.said[-1]
        is_between = place(first) < place(argument) < place(last) and low.source is high.source
        passage = low.source.passage
        if is_between and passage.cue("through").fullmatch(passage.folded, low.span.end, high.span.start):
            return Verdict("derived", detail="it follows from what was said", citations=[low, high])
    return None


def _delegated(argument: Argument) -> Verdict | None:
    if not (leave := delegation(argument)):
        return None
    options = offered(argument, leave.source)[:MAX_CHOICES]
    if len(options) > 1:
        detail = f"the user left the choice open, but among {', '.join(option.text for option in options)}"
        return Verdict("not_offered", "retry", detail, options, "conflict")
    is_made_up = argument.leaf.is_named("pin|password|passcode") and not is_lookup(argument.tool.name)
    if (argument.matcher.kind == "identifier" and not is_made_up) or is_placeholder(argument.leaf):
        return None
    return Verdict("delegated", detail="the user left it to the model", citations=[leave])
