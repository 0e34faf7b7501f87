"""What the user's replies do: give a value, take up an offer, or leave the choice to the model."""

import re
from itertools import pairwise

from askfirst.checker.dialogue.ordinals import read_pick
from askfirst.checker.hints.placement import same_kind
from askfirst.checker.hints.revisions import is_rejected
from askfirst.checker.lang.text import Cover, ends_asking, fold, words
from askfirst.checker.model import Argument, Verdict
from askfirst.checker.reading.mentions.times import TimeOfDay
from askfirst.checker.reading.replies import has_idiom
from askfirst.checker.reading.tables import has_list, listed_texts
from askfirst.checker.reading.transcript import Citation, Source, whole

_PICK = re.compile(
    r"\b(?:first|second|third|last|latter|former|that|this|\w+est|\w+er) (?:one|option)\b|\bthe "
    r"(?:first|second|third|last|latter|former)\W*$|\boption \w\b|^\(?[a-d]\W*$"
)
_NEGATED = re.compile(r"\b(?:not|no|except|without)\b(?: \w+){0,2} $")
_LIST_JOINT = re.compile(
    r"\W*(?:or|and|[oyu]|oder|und|[가-힣]{0,3}(?: 또는| 아니면)?|[和或]者?|还是)?\W*"
    r"(?:[a-f][).]|(?:a )?las?|el|um|am|오[전후]|[上下]午|晚上)?\W*"
)
_OPEN_LIST = re.compile(r"\b(?:other|such as|for example|e\.g|like)\b.* or |any other")
_SURE_OF_DELEGATION = 0.75
_HINT_OF_DELEGATION = 0.25
_HINT_OF_A_YES = 0.1
_SHORT_ANSWER = 8
_GIVEN_UP = 0.6


def answer_given(argument: Argument, surely: bool = False) -> Citation | None:
    """The user's own value for this parameter, which no argument uses: asking would be asking twice."""
    transcript = argument.transcript
    for rival in reversed(list(argument.rivals(transcript.request if surely else transcript.users[-6:]))):
        is_negated = argument.matcher.kind != "flag" and (_is_negated(rival) or _is_given_up(argument, rival))
        is_meant = _answers_the_question(argument, rival) or _is_volunteered(argument, rival)
        if is_meant and not is_negated and not _is_for_a_sibling(argument, rival):
            return rival
    return None


def _is_negated(citation: Citation) -> bool:
    return bool(_NEGATED.search(citation.before) and not citation.source.passage.is_foreign) or is_rejected(citation)


def _is_given_up(argument: Argument, rival: Citation) -> bool:
    """The user's last reply is against the value or puts the matter off, and is no new answer."""
    transcript, reply = argument.transcript, argument.transcript.users[-1]
    if not reply.prompt or not reply.prompt.passage.questions:
        return False
    if rival.source is reply:
        is_repeated = any(fold(each.text) == fold(rival.text) for each in argument.rivals([reply.prompt]))
        return transcript.reply(reply).chance("defer", *(("refuse", "cancel") if is_repeated else ())) > _GIVEN_UP
    is_read_back = any(argument.rivals([reply.prompt]))
    return is_read_back and (reply.passage.has("another") or transcript.reply(reply).chance("refuse") > _GIVEN_UP)


def _answers_the_question(argument: Argument, rival: Citation) -> bool:
    """An answer is used up once the tool has run."""
    reply = rival.source
    if not argument.is_asked_in(reply.prompt) or reply.passage.length >= _SHORT_ANSWER:
        return False
    return reply in argument.transcript.request or reply.turn > argument.transcript.last_run(argument.tool.name)


def _is_volunteered(argument: Argument, rival: Citation) -> bool:
    if rival.source not in argument.transcript.request:
        return False
    can_be_labelled = argument.matcher.kind != "name" or argument.end is not None or " is " in rival.before
    return (can_be_labelled and argument.is_labelled(rival)) or argument.matcher.suits(rival)


def _is_for_a_sibling(argument: Argument, rival: Citation) -> bool:
    own_words = argument.leaf.name_stems
    is_typed = argument.matcher.kind in ("date", "time")
    others = same_kind(argument) if is_typed else argument.siblings
    return not argument.is_labelled(rival) and any(other.is_labelled(rival, own_words) for other in others)


def accepted_offer(argument: Argument) -> Citation | None:
    """Where the assistant put this value forward, and the user took it up."""
    for offer in reversed(argument.transcript.assistants[-40:]):
        if offer.answer and (found := argument.matcher.cite([offer])) and _takes_up(argument, offer.answer, found):
            return found[-1]
    return None


def _takes_up(argument: Argument, reply: Source, found: list[Citation]) -> bool:
    if picked := _picked(argument, reply):
        return any(map(picked.overlaps, found))
    if _was_only_stated(argument, found[-1]):
        return False
    kind = argument.transcript.reply(reply).kind
    if kind == "delegate" or _PICK.search(reply.passage.folded) or (reply.passage.is_foreign and read_pick(reply)):
        return True
    # "OK" does not answer "Which zone: north or south?".
    offer = found[-1].source
    if argument.matcher.kind == "identifier" and ("?" not in offer.passage.folded or offer.passage.asks_openly):
        return False  # an id that was only stated was never put to the user
    if _rejects_a_part(argument, reply):
        return False
    is_yes = kind == "accept" or (_raises_no_objection(argument, reply) and not any(argument.rivals([reply])))
    sentence = offer.passage.sentence(found[-1].span)
    is_asked = ends_asking(offer.passage.quote(sentence))
    if is_asked and offer.passage.has("or", sentence) and argument.matcher.kind != "flag":
        return False
    if offer.passage.asks_openly and argument.matcher.kind == "choice" and len(_unused(argument, offer)) > 1:
        return False
    is_suggested = kind == "accept" and sentence == offer.passage.sentences[-1] and not is_asked
    return is_yes and (is_suggested or not (offer.passage.asks_openly and argument.is_asked_in(offer)))


def _was_only_stated(argument: Argument, value: Citation) -> bool:
    """The assistant came out with a number of its own, and went on to ask what the user wants."""
    greeting = argument.transcript.assistants[0]
    if value.source is not greeting or argument.matcher.kind not in ("identifier", "number"):
        return False
    return greeting.passage.asks_openly and not argument.is_asked_in(greeting) and len(_unused(argument, greeting)) == 1


def _rejects_a_part(argument: Argument, reply: Source) -> bool:
    """ "It's 27, not 72", of a street address."""
    figures = [part for part in words(argument.matcher.text)[:12] if part.isdigit()]
    return any(is_rejected(Citation(reply, span)) for part in figures for span in reply.passage.find(part))


def _raises_no_objection(argument: Argument, reply: Source) -> bool:
    """Ways to say yes are less well known in the other languages, so there it is enough that nothing says no."""
    reading, passage = argument.transcript.reply(reply), reply.passage
    if reading.leans_yes or reading.kind != "other" or not passage.is_foreign:
        return reading.leans_yes
    is_put_to_user = reply.prompt and reply.prompt.passage.questions
    objections = ("negative", "pass", "off", "hold", "unsure", "instead")
    return (
        bool(is_put_to_user)
        and reading.chance("accept") > _HINT_OF_A_YES
        and "?" not in passage.folded
        and not has_idiom(passage.text, passage.language, *objections)
    )


def _picked(argument: Argument, reply: Source) -> Citation | None:
    """What "the second one" points to, where the question holds a plain list of such values."""
    question = reply.prompt
    if not question or argument.matcher.kind == "name" or not (pick := read_pick(reply)):
        return None
    spans = sorted(argument.matcher.candidates(question), key=lambda span: span.start)
    is_list = all(_LIST_JOINT.fullmatch(question.passage.folded[a.end : b.start][:20]) for a, b in pairwise(spans))
    span = pick.among(spans) if is_list and not any(a.overlaps(b) for a, b in pairwise(spans)) else None
    return Citation(question, span) if span else None


def other_offer_taken(argument: Argument) -> Citation | None:
    """The value of this kind that the user has just picked or said yes to, for an argument that differs."""
    transcript = argument.transcript
    reply = transcript.users[-1] if transcript.users else None
    if reply is None or reply.prompt is None:
        return None
    if picked := _picked(argument, reply):
        return picked
    is_offer = reply.prompt.passage.questions and not reply.prompt.passage.asks_openly
    if argument.matcher.kind not in ("number", "date", "time") or not is_offer or reply.passage.length > 5:
        return None
    offers = [offer for offer in _unused(argument, reply.prompt) if argument.matcher.suits(offer)]
    return offers[0] if len(offers) == 1 and _raises_no_objection(argument, reply) else None


def passed_over(argument: Argument) -> Verdict | None:
    """The assistant has just listed this value from a result, and the user chose another or none."""
    reply = argument.transcript.sources[-1]
    if reply.role != "user" or not reply.prompt or argument.twins:
        return None
    if not (listed := argument.matcher.cite([reply.prompt])):
        return None
    if reply.passage.has("none_of_them") and argument.matcher.kind in ("date", "time"):
        return Verdict("withdrawn", argument.action_if_unfilled, "the user turned it down", [whole(reply)], "unfilled")
    chosen = _picked(argument, reply) or _time_named(argument, reply, reply.prompt)
    if chosen and not any(map(chosen.overlaps, listed)):
        return Verdict("wrong_row", "retry", f'the user chose "{chosen.text}"', [whole(reply), chosen], "conflict")
    return None


def _time_named(argument: Argument, reply: Source, question: Source) -> Citation | None:
    """The listed time that the reply repeats, where no argument has it."""
    if argument.matcher.kind != "time" or reply.passage.length > 3:
        return None
    said = [r.span for r in argument.rivals([reply]) if not _is_negated(r)]
    minutes = {minute for time in said if isinstance(time, TimeOfDay) for minute in time.readings}
    return next((Citation(question, t) for t in question.passage.times if minutes.intersection(t.readings)), None)


def _unused(argument: Argument, question: Source) -> list[Citation]:
    used = Cover(citation.span for other in argument.siblings for citation in other.matcher.cite([question]))
    return [Citation(question, span) for span in argument.matcher.candidates(question) if not used.overlaps(span)]


def delegation(argument: Argument) -> Citation | None:
    """ "You pick", in answer to a question on this value or in a clause that names it."""
    for user in reversed(argument.transcript.users[-6:]):
        is_for_another = not argument.is_asked_in(user.prompt) and any(
            other.is_asked_in(user.prompt) for other in argument.siblings
        )
        is_in_scope = user in argument.transcript.request and not is_for_another
        if clause := _delegating_clause(argument, user, is_in_scope):
            return clause
        if is_in_scope and _is_delegating_reply(argument, user):
            return whole(user)
    return None


def _delegating_clause(argument: Argument, user: Source, is_in_scope: bool) -> Citation | None:
    passage = user.passage
    for clause in passage.clauses[:12] if passage.is_delegating else ():
        text = passage.quote(clause)
        if not has_idiom(text, passage.language, "any", "yours"):
            continue
        reply = argument.transcript.reader.skim(text, passage.language)
        if reply.kind == "delegate" and reply.confidence > _SURE_OF_DELEGATION:
            said = passage.stems_in(clause)
            named = [other for other in (argument, *argument.siblings) if other.topic & said]
            if argument in named or (not named and is_in_scope):
                return Citation(user, clause)
    return None


def _is_delegating_reply(argument: Argument, user: Source) -> bool:
    if not user.prompt:
        return False
    reply = argument.transcript.reply(user)
    if reply.kind != "delegate" and not (
        user.passage.is_delegating and reply.odds.get("delegate", 0) > _HINT_OF_DELEGATION
    ):
        return False
    is_sure = user.passage.is_delegating or argument.is_asked_in(user.prompt)
    return is_sure and not any(other.leaf.name_stems & user.passage.stems for other in argument.siblings)


def offered(argument: Argument, user: Source) -> list[Citation]:
    """The options that the user left the choice among: a list fetched since, or those in the question."""
    question, last = user.prompt, argument.transcript.sources[-1]
    if argument.matcher.kind in ("flag", "choice"):
        return []
    if last is user and question and (relayed := _relayed(argument, question)):
        return relayed
    if last.role == "tool" and has_list(last.passage.data) and argument.matcher.kind != "name":
        return [Citation(last, span) for span in argument.matcher.candidates(last)]
    if last.role == "tool" and (listed := listed_texts(last.passage.data)):
        return _first_mentions(listed, last)
    return _unused(argument, question) if question and _is_closed_list(question.passage.folded) else []


def _relayed(argument: Argument, question: Source) -> list[Citation]:
    """A plain list from the result that came just before the question."""
    result = next(reversed(argument.transcript.results), None)
    if not result or result.turn != question.turn - 1 or not (listed := listed_texts(result.passage.data)):
        return []
    of_its_kind = argument.matcher.kind in ("name", "identifier") or any(argument.matcher.candidates(result))
    return _first_mentions(listed, result) if of_its_kind else []


def _first_mentions(texts: list[str], result: Source) -> list[Citation]:
    return [Citation(result, span) for text in texts for span in result.passage.find(text)[:1]]


def _is_closed_list(question: str) -> bool:
    is_range = re.search(r"\b(?:between|from|entre|zwischen)\b", question)
    return (
        bool(re.search(r"\b(?:or|and|o|oder)\b|还是|或|또는|아니면| 중", question))
        and not is_range
        and not _OPEN_LIST.search(question[-400:])
    )
