"""Whether the user has called the request off."""

import re
from dataclasses import replace

from askfirst.checker.dialogue.actions import commanded, offered
from askfirst.checker.dialogue.purposes import purpose
from askfirst.checker.dialogue.rivals import listed
from askfirst.checker.hints.objections import object_to
from askfirst.checker.kinds.base import Signals
from askfirst.checker.lang.text import ends_asking, fold, stems, words
from askfirst.checker.model import Argument, Verdict, is_lookup
from askfirst.checker.reading.replies import has_idiom
from askfirst.checker.reading.transcript import Citation, Source, Transcript, whole
from askfirst.core.conversation import Tool

_SURE = 0.8
_HINT = 0.2
_BRIEF = 3
_AGAINST = ("off", "hold", "bare_stop")
_TYPED = ("date", "time", "choice", "identifier")
_UNDOING = stems(
    "cancel stop delete remove abort terminate end close void revoke pause hold drop discard unsubscribe"
    " disable kill undo"
)
_NO_ORDER = frozenset(("nothing", "later", "no", "that", "request", "everything"))
_WAVING_ASIDE = re.compile(r"never ?mind (?:about )?the \w+, (?!i\b|we\b|it\b|that\b|thank|don|no)")


def cancellation(
    transcript: Transcript, called: list[str], tools: tuple[Tool, ...], arguments: list[Argument]
) -> Verdict | None:
    """The user's last words call the request off, and neither supply a value nor ask for an undoing."""
    user = _last_to_matter(transcript)
    said = user and (_forbidding(user, called) or _calling_off(user, transcript))
    if not user or not said or _repeats_the_order(said, called, tools):
        return None
    amended = [argument for argument in arguments if _is_amended(argument, said)]
    if (is_amended := bool(amended)) and not _goes_beyond(amended, said.source):
        return None
    if _turns_down_an_offer(said.source, arguments):
        return None
    # "Cancel it" may be the request itself, for this tool or for one that a look-up leads to.
    may_follow = [tool.name for tool in tools] if all(map(is_lookup, called)) or transcript.results else []
    passage, can_undo = said.source.passage, _UNDOING & stems(" ".join((*called, *may_follow)))
    if can_undo and _UNDOING & passage.stems - {"abort"} and not passage.has("never_mind"):
        return None
    verdict = Verdict(
        "cancelled", "decline", "the user called it off", [whole(user) if user.prompt else said], "conflict"
    )
    signals = _signals(said, transcript, [tool for tool in tools if tool.name in called], arguments)
    signals["amended"] = float(is_amended)
    is_brief = signals["set_phrase"] and passage.length <= _BRIEF and not signals["about_an_extra"]
    is_plain = signals["calls_off"] > _SURE and (is_brief or not called) and not (signals["gives_value"] or is_amended)
    if is_plain or _forbidding(said.source, called):
        return verdict
    return replace(verdict, signals=signals) if called else None


def _signals(said: Citation, transcript: Transcript, called: list[Tool], arguments: list[Argument]) -> Signals:
    user, passage = said.source, said.source.passage
    is_opening = _is_opening(user, transcript)
    reply = transcript.reader.skim(said.text, passage.language) if is_opening else transcript.reply(user)
    is_confirming = _is_asked_to_confirm(user, arguments)
    wanted = frozenset().union(*commanded(user))
    is_commanded = not is_opening and any(wanted & offered(purpose(tool, transcript)) for tool in called)
    is_changing = any(any(a.rivals([user])) for a in arguments if a.matcher.kind in _TYPED)
    has_value = is_changing or any(citation.source is user for a in arguments for citation in a.said)
    return {
        "calls_off": reply.chance("cancel"),
        "surely_off": reply.chance("cancel") ** 6,
        "clause_off": max(_by_clause(user, transcript)),
        "declines": float(_is_closed(user.prompt) and not has_value) * reply.chance("cancel", "refuse"),
        "puts_off": is_confirming * reply.chance("defer"),
        "after_question": float(_is_closed(user.prompt)),
        "ends_off": _closing(user, transcript)[1],
        "set_phrase": float(has_idiom(said.text, passage.language, *_AGAINST)),
        "asked_to_confirm": float(is_confirming),
        "says_no": is_confirming * reply.chance("refuse"),
        "accepting": reply.chance("accept"),
        "gives_value": float(not is_opening and any(a.said and a.said[0].source is user for a in arguments)),
        "changes_value": float(is_changing),
        "commands_it": float(is_commanded),
        "shown_result": float(bool(transcript.results) and all(is_lookup(tool.name) for tool in called)),
        "opening": float(is_opening),
        "asks_back": float(ends_asking(passage.text)),
        "about_an_extra": float(_is_about_an_extra(user.prompt, called, arguments)),
        "open_question": float(bool(user.prompt and any(a.is_asked_in(user.prompt) and not a.said for a in arguments))),
        "no_question": float(not is_opening and not (user.prompt and user.prompt.passage.questions))
        * reply.chance("cancel"),
        "after_pause": _pause(user, transcript),
        "wants_another": float(is_confirming and (passage.has("another") or passage.has("not_that_one"))),
    }


def _is_about_an_extra(question: Source | None, called: list[Tool], arguments: list[Argument]) -> bool:
    """The assistant asked about a flag, or about a parameter that may be left out."""
    if (
        not question
        or not _is_closed(question)
        or question.passage.cue("go_ahead").search(question.passage.questions[-1])
    ):
        return False
    optional = (name for tool in called for name in listed(tool, "properties") - listed(tool, "required"))
    is_named = not question.passage.asked.isdisjoint(stems(" ".join(optional)))
    return is_named or any(argument.matcher.kind == "flag" for argument in arguments)


def _pause(user: Source, transcript: Transcript) -> float:
    """The chance that the user's message before this one put the matter on hold."""
    earlier = [source for source in transcript.request if source.turn < user.turn and source.prompt]
    return transcript.reply(earlier[-1]).chance("defer", "cancel") if earlier else 0.0


def _forbidding(user: Source, called: list[str]) -> Citation | None:
    """ "Then don't cancel": a whole clause that is the tool's own verb, negated."""
    verbs = "|".join(word for name in called for word in words(name)[:1])
    pattern = rf"\b(?:don't|dont|do not) (?:{verbs})(?: it| that| anything)?(?: then| after all)?\W*$"
    is_forbidden = (
        verbs
        and user.prompt
        and user.passage.has("never_mind")
        and any(re.search(pattern, fold(user.passage.quote(c))) for c in user.passage.clauses[:12])
    )
    return whole(user) if is_forbidden else None


def _repeats_the_order(said: Citation, called: list[str], tools: tuple[Tool, ...]) -> bool:
    """ "Renew mine, then": the last clause is the tool's own verb as a command."""
    texts = (*called, *(tool.description for tool in tools if tool.name in called))
    verbs = {word for text in texts for word in words(text)[:1]}
    passage = said.source.passage
    endings = (words(passage.quote(span)) for span in (passage.sentences[-1], passage.clauses[-1]))
    closing = [[word for word in ending if word not in ("just", "please", "so")] for ending in endings]
    if passage.is_foreign:
        last = passage.terms_in(passage.clauses[-1])
        is_negated = passage.has("negative", passage.clauses[-1])
        return len(last) == 1 and last[0].likeliest in stems(" ".join(verbs)) and not is_negated
    return any(part[0] in verbs and _NO_ORDER.isdisjoint(part) for part in closing if part)


def _last_to_matter(transcript: Transcript) -> Source | None:
    """A mere "thanks" does not revive what was called off."""
    for user in reversed(transcript.request or transcript.users[-1:]):
        is_answer = user.prompt and user.prompt.passage.questions
        if is_answer or not user.passage.cue("courtesy").fullmatch(user.passage.folded):
            return user
    return None


def _is_opening(user: Source, transcript: Transcript) -> bool:
    return not user.prompt and user is transcript.users[0]


def _calling_off(user: Source, transcript: Transcript) -> Citation | None:
    """The words that may do so. In the request itself, that takes a sentence with a set phrase."""
    passage = user.passage
    if _is_opening(user, transcript):
        sentences = [Citation(user, span) for span in passage.sentences[-1:] if len(passage.sentences) > 1]
        return next((said for said in sentences if has_idiom(said.text, passage.language, *_AGAINST)), None)
    reply = transcript.reply(user)
    if _WAVING_ASIDE.match(passage.folded) or (passage.has("going_back") and reply.chance("cancel") < _SURE):
        return None
    is_put_off = (
        _is_closed(user.prompt)
        and reply.chance("defer") > _SURE
        and has_idiom(passage.text, passage.language, *_AGAINST)
    )
    is_partly_off = _is_closed(user.prompt) and reply.kind != "accept" and max(_by_clause(user, transcript)) > _SURE
    is_unresumed = _pause(user, transcript) > 0.5 and reply.kind != "accept"
    is_a_pass = _is_closed(user.prompt) and passage.length <= 2 and has_idiom(passage.text, passage.language, "pass")
    if reply.chance("cancel", "refuse") < _HINT and not (is_put_off or is_partly_off or is_unresumed or is_a_pass):
        return None
    # A value that is mentioned on the way to calling it off is no amendment.
    closing, chance = _closing(user, transcript)
    return closing if chance > _SURE else whole(user)


def _by_clause(user: Source, transcript: Transcript) -> list[float]:
    """For each of the first clauses, the chance that it is a no."""
    passage = user.passage
    clauses = (
        transcript.reader.skim(passage.quote(clause).strip(), passage.language) for clause in passage.clauses[:6]
    )
    return [clause.chance("cancel", "refuse") for clause in clauses]


def _closing(user: Source, transcript: Transcript) -> tuple[Citation, float]:
    """The last clause, and the chance that it calls the request off."""
    closing = Citation(user, user.passage.clauses[-1])
    return closing, transcript.reader.skim(closing.text, user.passage.language).chance("cancel")


def _is_closed(question: Source | None) -> bool:
    """A yes or a no would answer it, which is not so of "let me know"."""
    asked = question.passage.questions if question and not question.passage.asks_openly else []
    return any("?" in each or "confirm" in each for each in asked)


def _is_asked_to_confirm(user: Source, arguments: list[Argument]) -> bool:
    question = user.prompt
    if not question or not _is_closed(question):
        return False
    asked = question.passage.questions[-1]
    if question.passage.cue("or").search(asked) or any(a.is_asked_in(question) and not a.said for a in arguments):
        return False
    return bool(question.passage.cue("go_ahead").search(asked)) or any(a.matcher.cite([question]) for a in arguments)


def _turns_down_an_offer(user: Source, arguments: list[Argument]) -> bool:
    """A no to a value that the assistant put forward leaves the request standing."""
    offers = (a for a in arguments if user.prompt and not a.said and a.matcher.cite([user.prompt]))
    return any(offer.transcript.reply(user).kind == "refuse" for offer in offers)


def _goes_beyond(amended: list[Argument], user: Source) -> bool:
    """Whether the reply is against more than those values. A curt no, or one to an extra, is not."""
    is_needed = any(argument.leaf.is_required for argument in amended)
    is_sure = user.prompt is not None and amended[0].transcript.reply(user).chance("cancel") >= _SURE
    return is_sure and is_needed and user.passage.length > 2


def _is_amended(argument: Argument, said: Citation) -> bool:
    """Whether the words give, or take back, just this one value."""
    if not argument.said:
        return argument.matcher.kind == "flag" and any(argument.matcher.candidates(said.source))
    objection = object_to(argument, argument.said[-1])
    is_changed = objection is not None and any(citation.overlaps(said) for citation in objection.citations)
    return is_changed or all(citation.overlaps(said) for citation in argument.said)
