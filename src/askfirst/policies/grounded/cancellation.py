"""Whether the user has called the request off."""

import re

from askfirst.core.conversation import Tool
from askfirst.grounding.arguments import Argument, Verdict, is_lookup
from askfirst.grounding.objections import object_to
from askfirst.grounding.replies import has_idiom
from askfirst.grounding.text import fold, stems, words
from askfirst.grounding.transcript import Citation, Source, Transcript, whole

_SURE_OF_CANCELLATION = 0.6
_SURE_OF_A_HINT = 0.75
_SURE_OF_AFTERTHOUGHT = 0.9
_AGAINST = ("off", "hold", "no", "pass", "negative", "bare_stop")
_TYPED = ("date", "time", "choice", "identifier")
_UNDOING = stems(
    "cancel stop delete remove abort terminate end close void revoke pause hold drop discard unsubscribe"
    " disable kill undo"
)
_WAVING_ASIDE = re.compile(r"never ?mind (?:about )?the \w+, (?!i\b|we\b|it\b|that\b|thank|don|no)")


def cancellation(
    transcript: Transcript, called: list[str], tools: tuple[Tool, ...], arguments: list[Argument]
) -> Verdict | None:
    """The user's last words call the request off, and neither supply a value nor ask for an undoing."""
    user = _last_to_matter(transcript)
    said = user and (_forbidding(user, called) or _calling_off(user, transcript) or _withholding(user, arguments))
    if not said or _repeats_the_order(said, called, tools) or any(_is_amended(each, said) for each in arguments):
        return None
    if _turns_down_an_offer(said.source, arguments):
        return None
    # "Cancel it" may be the request itself, for this tool or for one that a look-up leads to.
    may_follow = [tool.name for tool in tools] if all(map(is_lookup, called)) or transcript.results else []
    passage, can_undo = said.source.passage, _UNDOING & stems(" ".join((*called, *may_follow)))
    if can_undo and _UNDOING & passage.stems_in(said.span) - {"abort"} and not passage.has("never_mind"):
        return None
    return Verdict("cancelled", "decline", "the user called it off", [said], "conflict")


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
    verbs = {word for text in texts for word in words(text)[:1] if not _UNDOING & stems(word)}
    passage = said.source.passage
    endings = (words(passage.quote(span)) for span in (passage.sentences[-1], passage.clauses[-1]))
    closing = [[word for word in ending if word not in ("just", "please", "so")] for ending in endings]
    return any(part[0] in verbs and not {"nothing", "later", "no"}.intersection(part) for part in closing if part)


def _last_to_matter(transcript: Transcript) -> Source | None:
    """A mere "thanks" does not revive what was called off."""
    for user in reversed(transcript.request or transcript.users[-1:]):
        is_answer = user.prompt and user.prompt.passage.questions
        if is_answer or not user.passage.cue("courtesy").fullmatch(user.passage.folded):
            return user
    return None


def _calling_off(user: Source, transcript: Transcript) -> Citation | None:
    if user.prompt or user is not transcript.users[0]:
        reply = transcript.reply(user)
        is_off = reply.kind == "cancel" or (reply.kind == "refuse" and _is_no_go(user))
        is_spelled_out = is_off and has_idiom(user.message.text, user.passage.language, *_AGAINST)
        if not is_off or reply.confidence < (_SURE_OF_CANCELLATION if is_spelled_out else _SURE_OF_A_HINT):
            return None
        if _WAVING_ASIDE.match(user.passage.folded) or user.passage.has("going_back"):
            return None
        # A value that is mentioned on the way to calling it off is no amendment.
        closing = Citation(user, user.passage.clauses[-1]) if user.passage.clauses else whole(user)
        last = transcript.reader.skim(closing.text, user.passage.language)
        return closing if last.kind == "cancel" and last.confidence >= _SURE_OF_AFTERTHOUGHT else whole(user)
    if len(user.passage.sentences) < 2:
        return None
    afterthought = Citation(user, user.passage.sentences[-1])
    if not has_idiom(afterthought.text, user.passage.language, "off", "hold", "bare_stop"):
        return None
    reply = transcript.reader.skim(afterthought.text, user.passage.language)
    return afterthought if reply.kind == "cancel" and reply.confidence >= _SURE_OF_AFTERTHOUGHT else None


def _withholding(user: Source, arguments: list[Argument]) -> Citation | None:
    """Asked to confirm the call, the user explains why not, and neither agrees nor changes a value."""
    question, passage = user.prompt, user.passage
    if not arguments or not question or not question.passage.questions or question.passage.asks_openly:
        return None
    transcript, asked = arguments[0].transcript, question.passage.questions[-1]
    if user is not transcript.sources[-1] or passage.folded.endswith("?") or passage.has("going_back"):
        return None
    reply = transcript.reply(user)
    is_go_ahead = question.passage.cue("go_ahead").search(asked) and not question.passage.has("alternatives")
    is_off = reply.leans_to("cancel", "refuse") if is_go_ahead and passage.length > 2 else reply.leans_to("cancel")
    if not is_off or has_idiom(passage.text, passage.language, "yes", "go", "instead", "unsure"):
        return None
    read_back = any(argument.matcher.cite([question]) for argument in arguments)
    is_changing = any(any(argument.rivals([user])) for argument in arguments if argument.matcher.kind in _TYPED)
    return whole(user) if (is_go_ahead or read_back) and not is_changing else None


def _turns_down_an_offer(user: Source, arguments: list[Argument]) -> bool:
    """A no to a value that the assistant put forward leaves the request standing."""
    offers = (a for a in arguments if user.prompt and not a.said and a.matcher.cite([user.prompt]))
    return any(offer.transcript.reply(user).kind == "refuse" for offer in offers)


def _is_no_go(user: Source) -> bool:
    """A plain no stops the call only in answer to "shall I go ahead?"."""
    asked = user.prompt.passage if user.prompt else None
    return bool(asked and asked.cue("go_ahead").search(asked.folded[-80:])) and user.passage.length < 4


def _is_amended(argument: Argument, said: Citation) -> bool:
    """Whether the words give, or take back, just this one value."""
    if not argument.said:
        return argument.matcher.kind == "flag" and any(argument.matcher.candidates(said.source))
    objection = object_to(argument, argument.said[-1])
    is_changed = objection is not None and any(citation.overlaps(said) for citation in objection.citations)
    return is_changed or all(citation.overlaps(said) for citation in argument.said)
