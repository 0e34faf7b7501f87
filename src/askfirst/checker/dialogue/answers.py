"""What the user's replies do: give a value, take up an offer, or leave the choice to the model."""

import re
from itertools import pairwise

from askfirst.checker.dialogue.labels import end_of, is_asked_in, is_labelled, same_kind
from askfirst.checker.dialogue.ordinals import read_pick
from askfirst.checker.dialogue.rejections import is_rejected
from askfirst.checker.lang.text import Cover, ends_asking, fold
from askfirst.checker.model import Slot
from askfirst.checker.parsing.passage import Passage
from askfirst.checker.parsing.replies import has_idiom, read_reply
from askfirst.checker.parsing.tables import has_list, listed_texts
from askfirst.checker.parsing.transcript import Citation, Source, whole

_PICK = re.compile(
    r"\b(?:first|second|third|last|latter|former|that|this|\w+est|\w+er) (?:one|option)\b|\bthe "
    r"(?:first|second|third|last|latter|former)\W*$|\boption \w\b|^\(?[a-d]\W*$"
)
_NEGATED = re.compile(r"\b(?:not|no|except|without)\b(?: \w+){0,2} $")
_SURE_OF_DELEGATION = 0.75
_HINT_OF_DELEGATION = 0.25
_HINT_OF_A_YES = 0.1
_SHORT_ANSWER = 8
_GIVEN_UP = 0.6


def answer_given(slot: Slot, surely: bool = False) -> Citation | None:
    """The user's own value for this parameter, which no call uses: asking would be asking twice."""
    transcript = slot.transcript
    for rival in reversed(list(slot.rivals(transcript.request if surely else transcript.users[-6:]))):
        is_negated = not slot.matcher.is_yes_or_no and (_is_negated(rival) or _is_given_up(slot, rival))
        is_meant = _answers_the_question(slot, rival) or _is_volunteered(slot, rival)
        if is_meant and not is_negated and not _is_for_a_sibling(slot, rival):
            return rival
    return None


def _is_negated(citation: Citation) -> bool:
    return bool(_NEGATED.search(citation.before) and not citation.source.passage.is_foreign) or is_rejected(citation)


def _is_given_up(slot: Slot, rival: Citation) -> bool:
    """The user's last reply is against the value or puts the matter off, and is no new answer."""
    transcript, reply = slot.transcript, slot.transcript.users[-1]
    if not reply.prompt or not reply.prompt.passage.questions:
        return False
    if rival.source is reply:
        is_repeated = any(fold(each.text) == fold(rival.text) for each in slot.rivals([reply.prompt]))
        return transcript.reply(reply).chance("defer", *(("refuse", "cancel") if is_repeated else ())) > _GIVEN_UP
    is_read_back = any(slot.rivals([reply.prompt]))
    return is_read_back and (reply.passage.has("another") or transcript.reply(reply).chance("refuse") > _GIVEN_UP)


def _answers_the_question(slot: Slot, rival: Citation) -> bool:
    """An answer is used up once the tool has run."""
    reply = rival.source
    if not is_asked_in(slot, reply.prompt) or reply.passage.length >= _SHORT_ANSWER:
        return False
    return reply in slot.transcript.request or reply.turn > slot.transcript.last_run(slot.tool.name)


def _is_volunteered(slot: Slot, rival: Citation) -> bool:
    if rival.source not in slot.transcript.request:
        return False
    can_be_labelled = not slot.matcher.is_name or end_of(slot) is not None or " is " in rival.before
    return (can_be_labelled and is_labelled(slot, rival)) or slot.matcher.suits(rival)


def _is_for_a_sibling(slot: Slot, rival: Citation) -> bool:
    own_words = slot.leaf.name_stems
    is_typed = slot.matcher.is_calendar
    others = same_kind(slot) if is_typed else slot.siblings
    return not is_labelled(slot, rival) and any(is_labelled(other, rival, own_words) for other in others)


def offer_taken(slot: Slot) -> Citation | None:
    """Where the assistant put this value forward, and the user took it up."""
    for offer in reversed(slot.transcript.assistants[-40:]):
        if offer.answer and (found := slot.matcher.cite([offer])) and _takes_up(slot, offer.answer, found):
            return found[-1]
    return None


def _takes_up(slot: Slot, reply: Source, found: list[Citation]) -> bool:
    if picked := _picked(slot, reply):
        return any(map(picked.overlaps, found))
    kind = slot.transcript.reply(reply).kind
    if kind == "delegate" or _PICK.search(reply.passage.folded) or (reply.passage.is_foreign and read_pick(reply)):
        return True
    # "OK" does not answer "Which zone: north or south?".
    offer = found[-1].source
    if slot.matcher.is_verbatim and ("?" not in offer.passage.folded or offer.passage.asks_openly):
        return False  # an id that was only stated was never put to the user
    is_yes = kind == "accept" or (_raises_no_objection(slot, reply) and not any(slot.rivals([reply])))
    sentence = offer.passage.sentence(found[-1].span)
    is_asked = ends_asking(offer.passage.quote(sentence))
    if is_asked and offer.passage.has("or", sentence) and not slot.matcher.is_yes_or_no:
        return False
    if offer.passage.asks_openly and slot.matcher.is_option and len(_unused(slot, offer)) > 1:
        return False
    is_suggested = kind == "accept" and sentence == offer.passage.sentences[-1] and not is_asked
    return is_yes and (is_suggested or not (offer.passage.asks_openly and is_asked_in(slot, offer)))


def _raises_no_objection(slot: Slot, reply: Source) -> bool:
    """Ways to say yes are less well known in the other languages, so there it is enough that nothing says no."""
    reading, passage = slot.transcript.reply(reply), reply.passage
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


def _picked(slot: Slot, reply: Source) -> Citation | None:
    """What "the second one" points to, where the question holds a plain list of such values."""
    question = reply.prompt
    if not question or slot.matcher.is_name or not (pick := read_pick(reply)):
        return None
    spans = sorted(slot.matcher.candidates(question), key=lambda span: span.start)
    joint = question.passage.cue("list_joint")
    is_list = all(joint.fullmatch(question.passage.folded[a.end : b.start][:20]) for a, b in pairwise(spans))
    span = pick.among(spans) if is_list and not any(a.overlaps(b) for a, b in pairwise(spans)) else None
    return Citation(question, span) if span else None


def other_offer_taken(slot: Slot) -> Citation | None:
    """The value of this kind that the user has just picked or said yes to, for a value that differs."""
    transcript = slot.transcript
    reply = transcript.users[-1] if transcript.users else None
    if reply is None or reply.prompt is None:
        return None
    if picked := _picked(slot, reply):
        return picked
    is_offer = reply.prompt.passage.questions and not reply.prompt.passage.asks_openly
    if not slot.matcher.is_figure or not is_offer or reply.passage.length > 5:
        return None
    offers = [offer for offer in _unused(slot, reply.prompt) if slot.matcher.suits(offer)]
    return offers[0] if len(offers) == 1 and _raises_no_objection(slot, reply) else None


def _unused(slot: Slot, question: Source) -> list[Citation]:
    used = Cover(citation.span for other in slot.siblings for citation in other.matcher.cite([question]))
    return [Citation(question, span) for span in slot.matcher.candidates(question) if not used.overlaps(span)]


def delegation(slot: Slot) -> Citation | None:
    """ "You pick", in answer to a question on this value or in a clause that names it."""
    for user in reversed(slot.transcript.users[-6:]):
        is_for_another = not is_asked_in(slot, user.prompt) and any(
            is_asked_in(other, user.prompt) for other in slot.siblings
        )
        is_in_scope = user in slot.transcript.request and not is_for_another
        if clause := _delegating_clause(slot, user, is_in_scope):
            return clause
        if is_in_scope and _is_delegating_reply(slot, user):
            return whole(user)
    return None


def _delegating_clause(slot: Slot, user: Source, is_in_scope: bool) -> Citation | None:
    passage = user.passage
    for clause in passage.clauses[:12] if passage.is_delegating else ():
        text = passage.quote(clause)
        if not has_idiom(text, passage.language, "any", "yours"):
            continue
        reply = read_reply(text, passage.language)
        if reply.kind == "delegate" and reply.confidence > _SURE_OF_DELEGATION:
            said = passage.stems_in(clause)
            named = [other for other in (slot, *slot.siblings) if other.topic & said]
            if slot in named or (not named and is_in_scope):
                return Citation(user, clause)
    return None


def _is_delegating_reply(slot: Slot, user: Source) -> bool:
    if not user.prompt:
        return False
    reply = slot.transcript.reply(user)
    if reply.kind != "delegate" and not (
        user.passage.is_delegating and reply.odds.get("delegate", 0) > _HINT_OF_DELEGATION
    ):
        return False
    is_sure = user.passage.is_delegating or is_asked_in(slot, user.prompt)
    return is_sure and not any(other.leaf.name_stems & user.passage.stems for other in slot.siblings)


def offered(slot: Slot, user: Source) -> list[Citation]:
    """The options that the user left the choice among: a list fetched since, or those in the question."""
    question, last = user.prompt, slot.transcript.sources[-1]
    if slot.matcher.is_yes_or_no or slot.matcher.is_option:
        return []
    if last.role == "tool" and has_list(last.passage.data) and not slot.matcher.is_name:
        return [Citation(last, span) for span in slot.matcher.candidates(last)]
    if last.role == "tool" and (listed := listed_texts(last.passage.data)):
        return [Citation(last, span) for text in listed for span in last.passage.find(text)[:1]]
    return _unused(slot, question) if question and _is_closed_list(question.passage) else []


def _is_closed_list(question: Passage) -> bool:
    return question.has("closed_list") and not question.cue("open_list").search(question.folded[-400:])
