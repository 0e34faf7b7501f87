"""Whether quoted words can be the user's consent."""

from askfirst.checker.dialogue.actions import commanded
from askfirst.checker.dialogue.consent import action_in, is_forbidden, lies_in, objects_in, only_looks_for
from askfirst.checker.lang import is_assent
from askfirst.checker.lang.text import fold, words
from askfirst.checker.model import Proposal
from askfirst.checker.parsing.passage import read
from askfirst.checker.parsing.replies import has_idiom
from askfirst.checker.parsing.transcript import Citation, Source, whole

_MOST_CLAUSES = 40


def may_consent(proposal: Proposal, quoted: Citation) -> bool:
    """A no is no consent, nor is a question or a request to look, nor "cancel it" in "don't cancel it"."""
    user, transcript = quoted.source, proposal.transcript
    if transcript.settings.tool(proposal.call.name).confirm:
        is_a_no = transcript.reply(user).kind in ("refuse", "defer", "cancel") or _is_unwilling(whole(user))
        return user is transcript.users[-1] and not is_a_no and _is_telling(quoted)
    if proposal.effect.reads:
        return _is_telling(quoted)
    mentions = action_in(proposal, user)
    wanted = [each for each in mentions if not is_forbidden(each) and not lies_in("supposing", each)]
    if any(map(quoted.overlaps, wanted)):
        return True
    willing = _willing(quoted)
    # Where the action is ruled out, it takes another thing that the call is about: "not the backups, only the logs".
    is_excepted = any(span.overlaps(clause.span) for clause in willing for span in objects_in(proposal, user))
    is_ruled_out = bool(mentions) and not wanted and not (is_excepted and any(map(is_forbidden, mentions)))
    return not is_ruled_out and not _only_asks(proposal, user) and any(map(_is_telling, willing))


def _only_asks(proposal: Proposal, user: Source) -> bool:
    passage = user.passage
    clauses = (read(passage.quote(each), passage.language) for each in passage.clauses[:_MOST_CLAUSES])
    if proposal.effect.is_final and any(clause.asks_openly for clause in clauses) and not commanded(user):
        return True
    return only_looks_for(user) and len(passage.clauses) == 1


def is_a_reply(quoted: Citation) -> bool:
    """It opens or closes the user's answer to the assistant, and that answer is no refusal."""
    user = quoted.source
    is_at_an_end = any(user.passage.clauses[at].overlaps(quoted.span) for at in (0, -1) if user.passage.clauses)
    return user.prompt is not None and is_at_an_end and not _is_unwilling(whole(user))


def _willing(quoted: Citation) -> list[Citation]:
    clauses = (Citation(quoted.source, each) for each in quoted.source.passage.clauses if each.overlaps(quoted.span))
    return [clause for clause in clauses if not _is_unwilling(clause)]


def _is_unwilling(words_used: Citation) -> bool:
    passage = words_used.source.passage
    is_put_off = passage.has("holding", words_used.span) or passage.has("forbidding", words_used.span)
    return is_put_off or has_idiom(words_used.text, passage.language, "no", "hold", "unsure")


def _is_telling(quoted: Citation) -> bool:
    """More than a word in passing, such as "hi" or "hmm"."""
    is_a_yes = quoted.source.prompt is not None and is_assent(fold(quoted.text))
    return is_a_yes or not quoted.text.isascii() or len(words(quoted.text)) > 1
