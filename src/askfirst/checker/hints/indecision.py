"""Values that the user mentioned and has not settled on."""

from askfirst.checker.hints.placement import same_kind
from askfirst.checker.hints.revisions import asks_to_confirm, is_pointed_at, is_rejected, stale, subject_of
from askfirst.checker.lang import GERMAN
from askfirst.checker.lang.text import Span, ends_asking, stems
from askfirst.checker.model import Argument, Verdict, direction, is_lookup
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.replies import has_idiom
from askfirst.checker.reading.transcript import Citation, Source, whole

_HINT = 0.25
_MAX_CLAUSES = 6
_JOINT = 16
_EXACT = ("number", "identifier", "date", "time")


def is_put_to_user(argument: Argument) -> bool:
    """Whether the question that the user has just replied to names this parameter, or lists its options."""
    question = argument.transcript.last_prompt
    if not question or not question.passage.questions:
        return False
    is_listed = argument.matcher.kind == "choice" and sum(1 for _ in argument.matcher.candidates(question)) > 1
    return is_listed or argument.is_asked_in(question)


def evasion(argument: Argument) -> float:
    """The chance that the user was asked for this value and put the answer off."""
    transcript = argument.transcript
    question = transcript.last_prompt
    if not question or not question.passage.questions:
        return 0.0
    is_the_only_gap = not argument.said and not any(map(is_put_to_user, argument.siblings))
    if not (is_put_to_user(argument) or (is_the_only_gap and argument.leaf.is_required)):
        return 0.0
    reply = transcript.users[-1]
    # A bare yes does not answer "Post or collect?".
    is_either_or = question.passage.cue("or").search(question.passage.questions[-1]) and reply.passage.length < 3
    kinds = ("defer", "accept") if is_either_or and argument.matcher.kind != "flag" else ("defer",)
    chance, passage, ending = transcript.reply(reply).chance(*kinds), reply.passage, reply.passage.sentences[-1]
    if not passage.has("torn", ending):
        return chance
    return max(chance, transcript.reader.skim(passage.quote(ending), passage.language).chance("defer"))


def undecided(argument: Argument, own: Citation) -> Verdict | None:
    """ "Either 12 or 24, I must ask", "four hundred and something", or no answer when asked for it since."""
    transcript, user = argument.transcript, own.source
    if argument.matcher.kind == "flag" or argument.twins or user not in transcript.request:
        return None
    if user is not transcript.users[-1]:
        return _put_off_since(argument)
    if is_lookup(argument.tool.name):
        return None  # a search for "maybe Peruvian" does no harm
    rival = _rival(argument, own)
    is_torn, is_asked = bool(rival) or _is_an_alternative(own), is_put_to_user(argument)
    is_rough = argument.matcher.kind in _EXACT and (own.follows("rough_before") or own.precedes("rough_after"))
    is_queried = is_asked and _asks_about_an_offer(argument, own)
    if not (is_torn or is_rough or is_queried):
        return None
    wavering, is_paired = _wavering(argument, own), rival is not None and _are_alternatives(own, rival)
    if wavering < _HINT and not (is_paired and not user.passage.is_delegating and not user.passage.has("correction")):
        return None
    signals = {"wavering": wavering, "paired": float(is_paired), "rough": float(is_rough), "asked_for": float(is_asked)}
    if rival is None:
        return _open(argument, own, **signals)
    both = sorted((own, rival), key=lambda citation: citation.order)
    detail = f'the user has not chosen between "{both[0].text}" and "{both[1].text}"'
    return Verdict("ambiguous", "ask", detail, both, "unfilled", tuple(each.text for each in both), signals)


def _put_off_since(argument: Argument) -> Verdict | None:
    """The assistant asked for the value all the same, and got no answer."""
    transcript, chance = argument.transcript, evasion(argument)
    if chance <= _HINT or argument.matcher.cite(filter(None, [transcript.last_prompt])):
        return None
    needed = (other for other in argument.siblings if other.leaf.is_required and other.matcher.kind != "text")
    is_about_another = any(not other.latest(transcript.sources[:-2]) for other in needed)
    return None if is_about_another else _open(argument, whole(transcript.users[-1]), put_off=chance)


def _are_alternatives(*both: Citation) -> bool:
    """ "12 or 24", or "between 12 and 24" where a list was put to the user."""
    first, second = sorted(both, key=lambda citation: citation.order)
    passage = first.source.passage
    is_near = second.span.start - first.span.end < _JOINT
    is_between = first.follows("between_before") and first.source.prompt is not None
    return is_near and (is_between or passage.has("or", Span(first.span.end - 1, second.span.start)))


def _asks_about_an_offer(argument: Argument, own: Citation) -> bool:
    passage = own.source.passage
    is_a_question = ends_asking(passage.quote(passage.sentence(own.span)))
    return is_a_question and bool(argument.matcher.cite(filter(None, [own.source.prompt])))


def _open(argument: Argument, words: Citation, **signals: float) -> Verdict:
    detail = "the user has not settled on it"
    return Verdict("ambiguous", argument.action_if_unfilled, detail, [words], "unfilled", signals=signals)


def _is_an_alternative(own: Citation) -> bool:
    """An "or" stands right beside it, and not the OR of Oregon."""
    passage = own.source.passage
    joints = passage.cue("or").finditer(passage.folded, max(own.span.start - 8, 0), own.span.end + 12)
    return any(not passage.text[joint.start()].isupper() for joint in joints)


def _rival(argument: Argument, own: Citation) -> Citation | None:
    if argument.matcher.kind in ("name", "category") or not own.source.passage.has("unsettled"):
        return None
    rivals = (rival for rival in argument.rivals([own.source]) if not rival.overlaps(own) and not is_rejected(rival))
    return next((rival for rival in rivals if argument.matcher.competes(own, rival)), None)


def _wavering(argument: Argument, own: Citation) -> float:
    """The chance that the message, or what follows the value, puts the answer off. A request may be a question."""
    transcript, passage = argument.transcript, own.source.passage
    later = [passage.quote(clause).strip() for clause in passage.clauses if clause.end > own.span.start]
    if is_reply := bool(own.source.prompt and own.source.prompt.passage.questions):
        later = [passage.text, *later[1:]]
    said = (text for text in later[:_MAX_CLAUSES] if is_reply or not ends_asking(text))
    return max((transcript.reader.skim(text, passage.language).chance("defer") for text in said), default=0.0)


def disputed(argument: Argument, own: Citation) -> Verdict | None:
    """The assistant read the value back, and the reply is no yes, but gives another or speaks against this one."""
    transcript = argument.transcript
    question, reply = transcript.last_prompt, transcript.users[-1]
    if not question or argument.matcher.kind == "flag" or reply is not transcript.sources[-1]:
        return None
    reading = transcript.reply(reply)
    if reply.passage.has("going_back") or (
        reading.chance("accept", "delegate") > 0.8 and not any(map(argument.matcher.suits, argument.rivals([reply])))
    ):
        return None
    if not argument.said or argument.said[0].source is reply or not argument.matcher.cite([question]):
        return None
    is_repeated = own.source is reply
    is_yes = has_idiom(reply.passage.text, reply.passage.language, "yes")
    if (is_yes and (is_repeated or not reply.passage.has("correction"))) or _answers_another_question(argument, reply):
        return None
    signals = {"accepting": reading.chance("accept"), "correcting": float(reply.passage.has("correction"))}
    if rival := _counter_offer(argument, own, reply):
        is_plain = argument.matcher.kind != "name" or is_pointed_at(argument, own, rival)
        signals |= {
            "countered": float(is_plain),
            "repeated": float(is_repeated),
            "added": float(reply.passage.has("addition")),
            "only_claim": float(not any(any(other.rivals([reply])) for other in same_kind(argument))),
        }
        return stale(own, rival, signals)
    is_named = _is_spoken_against(argument, reply)
    # A question about the value, or a search for more like it, takes nothing back.
    is_curious = ends_asking(reply.passage.text) or is_lookup(argument.tool.name)
    if is_curious and not reply.passage.has("negative") and not signals["correcting"]:
        return None
    against = reading.chance("refuse", "defer")
    others = [o for o in argument.siblings if o.matcher.cite([question]) or any(c.source is reply for c in o.said)]
    if (against < _HINT and not signals["correcting"]) or not (is_repeated or is_named or not others):
        return None
    signals |= {
        "turned_down": against,
        "quoted": float(is_repeated),
        "named_anew": float(is_named),
        "only_value": float(not others),
        "calling_off": reading.chance("cancel"),
    }
    detail = "the user took this value back"
    return Verdict("withdrawn", argument.action_if_unfilled, detail, [whole(reply)], "unfilled", (), signals)


def _answers_another_question(argument: Argument, reply: Source) -> bool:
    """A bare number, after "Four at seven. Any children?"."""
    question = reply.prompt
    if not question or not question.passage.questions or not reply.passage.folded.strip(" .").isdigit():
        return False
    last = Citation(question, question.passage.sentences[-1])
    return not asks_to_confirm(question) and not any(map(last.overlaps, argument.matcher.cite([question])))


def _is_spoken_against(argument: Argument, reply: Source) -> bool:
    """The reply speaks of the parameter, and not to say that it stays."""
    passage = reply.passage
    about = (clause for clause in passage.clauses[:_MAX_CLAUSES] if subject_of(argument) & passage.stems_in(clause))
    return any(not passage.has("unchanged", clause) for clause in about)


def _counter_offer(argument: Argument, own: Citation, reply: Source) -> Citation | None:
    for rival in argument.rivals([reply]):
        is_bound = rival.follows("bound_before") or is_rejected(rival)
        is_a_reason = isinstance(rival.span, Quantity) and rival.span.noun and not argument.matcher.suits(rival)
        # German gives every noun a capital.
        is_a_noun = (
            reply.passage.language is GERMAN
            and argument.matcher.kind == "name"
            and not is_pointed_at(argument, own, rival)
        )
        if argument.matcher.competes(own, rival) and not (is_bound or is_a_reason or is_a_noun):
            return rival
    return None


def carried_over(argument: Argument, own: Citation) -> Verdict | None:
    """The value was given for the tool's last run, and the new request has another."""
    transcript = argument.transcript
    if own.source.turn > transcript.last_run(argument.tool.name) or argument.twins or not transcript.request:
        return None
    rivals = argument.rivals(user for user in transcript.request if user.turn > own.source.turn)
    if rival := next((rival for rival in rivals if _takes_over(argument, own, rival)), None):
        return stale(own, rival, {"carried_over": 1.0})
    return None


def _takes_over(argument: Argument, own: Citation, rival: Citation) -> bool:
    matcher = argument.matcher
    is_placed = matcher.kind != "name" or rival.follows("located_before") or direction(rival) is not None
    is_a_siblings = any(stems(rival.text) & stems(other.matcher.text) for other in argument.siblings)
    return is_placed and not is_a_siblings and matcher.competes(own, rival) and matcher.suits(rival)
