"""Findings about a call as a whole: an unknown tool, a broken schema rule, a request that was called off."""

import re

from rapidfuzz import fuzz, process

from askfirst.core.conversation import Call, Tool
from askfirst.grounding.arguments import Argument, Verdict, is_lookup
from askfirst.grounding.objections import object_to
from askfirst.grounding.passage import Passage
from askfirst.grounding.text import fold, stems, words
from askfirst.grounding.transcript import Citation, Source, Transcript, whole
from askfirst.policies.grounded.fit import better_tool

_NEAR_NAME = 70
_CLEAR_LEAD = 0.6
_SURE_OF_CANCELLATION = 0.6
_SURE_OF_AFTERTHOUGHT = 0.9
_UNDOING = stems(
    "cancel stop delete remove abort terminate end close void revoke pause hold drop discard unsubscribe"
    " disable kill undo"
)
_AGAIN = re.compile(r"\b(?:again|another|each|same|times|repeat\w*)\b")
_WAVING_ASIDE = re.compile(r"never ?mind (?:about )?the \w+, (?!i\b|we\b|it\b|that\b|thank|don|no)")
_GO_AHEAD = re.compile(r"\b(?:go ahead|proceed|confirm|continue|sure)\b[^.]*\?")
_NEVER_MIND = re.compile(
    r"\b(?:don'?t|do not|never ?mind|forget|keep|leave|no need|wait|hold o)\b(?! (?:have|know|remember))"
)
_COURTESY = re.compile(r"(?:(?:ok(?:ay)?|great|good|many|thanks?|you|cheers|bye)\b\W*){1,5}")


def unknown_tool(call: Call, tools: tuple[Tool, ...], transcript: Transcript) -> Verdict:
    names = {tool.name: " ".join(words(tool.name)) for tool in tools}
    near = process.extractOne(" ".join(words(call.name)), names, scorer=fuzz.token_sort_ratio, score_cutoff=_NEAR_NAME)
    fitting, lead = better_tool(Tool(""), tools, transcript)
    if meant := (near[2] if near else fitting.name if fitting and lead >= _CLEAR_LEAD else None):
        return Verdict("unknown_tool", "retry", f"there is no such tool; the nearest is {meant}", state="conflict")
    return Verdict("unknown_tool", "decline", "there is no such tool, and none like it", state="conflict")


def malformed(call: Call, earlier: tuple[Call, ...], transcript: Transcript) -> Verdict | None:
    if call.fault:
        return Verdict("malformed", "retry", call.fault, state="conflict")
    is_repeat = any(
        (other.name, other.arguments, other.fault) == (call.name, call.arguments, None) for other in earlier
    )
    if is_repeat and not any(_is_plural(user.passage) for user in transcript.request):
        return Verdict("repeated", "retry", "the same call is already in this batch", state="conflict")
    return None


def _is_plural(request: Passage) -> bool:
    return (
        request.is_foreign
        or bool(_AGAIN.search(request.folded))
        or any(2 <= q.readings[0] <= 20 and not q.unit for q in request.quantities)
    )


def poor_fit(tool: Tool, better: Tool | None, lead: float, is_beside_better: bool) -> Verdict:
    if is_beside_better:
        return Verdict("wrong_tool", "retry", "it does not do what was asked, so leave this call out", state="conflict")
    if better and lead >= _CLEAR_LEAD:
        return Verdict("wrong_tool", "retry", f"{better.name} fits the request better", state="conflict")
    return Verdict("wrong_tool", "decline", f"{tool.name} does not do what was asked", state="conflict")


def cancellation(
    transcript: Transcript, called: list[str], tools: tuple[Tool, ...], arguments: list[Argument]
) -> Verdict | None:
    """The user's last words call the request off, and neither supply a value nor ask for an undoing."""
    user = _last_to_matter(transcript)
    said = (_forbidding(user, called) or _calling_off(user, transcript)) if user else None
    if not said or _repeats_the_order(said, called) or any(_is_amended(argument, said) for argument in arguments):
        return None
    # "Cancel it" may be the request itself, for this tool or for one that a look-up leads to.
    may_follow = [tool.name for tool in tools] if all(map(is_lookup, called)) or transcript.results else []
    asks_to_undo = _UNDOING & stems(" ".join((*called, *may_follow))) and _UNDOING & stems(said.text) - {"abort"}
    if asks_to_undo and not _NEVER_MIND.search(said.source.passage.folded):
        return None
    return Verdict("cancelled", "decline", "the user called it off", [said], "conflict")


def _forbidding(user: Source, called: list[str]) -> Citation | None:
    """ "Then don't cancel": a whole clause that is the tool's own verb, negated."""
    verbs = "|".join(word for name in called for word in words(name)[:1])
    pattern = rf"\b(?:don't|dont|do not) (?:{verbs})(?: it| that| anything)?(?: then| after all)?\W*$"
    is_forbidden = verbs and any(re.search(pattern, fold(user.passage.quote(c))) for c in user.passage.clauses[:12])
    return whole(user) if is_forbidden and user.prompt else None


def _repeats_the_order(said: Citation, called: list[str]) -> bool:
    """ "Renew mine, then": the last clause is the tool's own verb as a command."""
    verbs = {word for name in called for word in words(name)[:1] if not _UNDOING & stems(word)}
    passage = said.source.passage
    endings = (words(passage.quote(span)) for span in (passage.sentences[-1], passage.clauses[-1]))
    closing = [[word for word in ending if word not in ("just", "please", "so")] for ending in endings]
    return any(part[0] in verbs and not {"nothing", "later", "no"}.intersection(part) for part in closing if part)


def _last_to_matter(transcript: Transcript) -> Source | None:
    """A mere "thanks" does not revive what was called off."""
    for user in reversed(transcript.request or transcript.users[-1:]):
        is_answer = user.prompt and user.prompt.passage.questions
        if is_answer or not _COURTESY.fullmatch(user.passage.folded):
            return user
    return None


def _calling_off(user: Source, transcript: Transcript) -> Citation | None:
    if user.prompt or user is not transcript.users[0]:
        reply = transcript.reply(user)
        is_off = reply.kind == "cancel" or (reply.kind == "refuse" and _is_no_go(user))
        if not is_off or reply.confidence < _SURE_OF_CANCELLATION or _WAVING_ASIDE.match(user.passage.folded):
            return None
        # A value that is mentioned on the way to calling it off is no amendment.
        closing = Citation(user, user.passage.clauses[-1]) if user.passage.clauses else whole(user)
        last = transcript.reader.skim(closing.text)
        return closing if last.kind == "cancel" and last.confidence >= _SURE_OF_AFTERTHOUGHT else whole(user)
    if len(user.passage.sentences) < 2:
        return None
    afterthought = Citation(user, user.passage.sentences[-1])
    reply = transcript.reader.skim(afterthought.text)
    return afterthought if reply.kind == "cancel" and reply.confidence >= _SURE_OF_AFTERTHOUGHT else None


def _is_no_go(user: Source) -> bool:
    """A plain no stops the call only in answer to "shall I go ahead?"."""
    return bool(user.prompt and _GO_AHEAD.search(user.prompt.passage.folded[-80:])) and len(user.passage.stems) < 4


def _is_amended(argument: Argument, said: Citation) -> bool:
    """Whether the words give, or take back, just this one value."""
    if not argument.said:
        return argument.matcher.kind == "flag" and any(argument.matcher.candidates(said.source))
    objection = object_to(argument, argument.said[-1])
    is_changed = objection is not None and any(citation.overlaps(said) for citation in objection.citations)
    return is_changed or all(citation.overlaps(said) for citation in argument.said)
