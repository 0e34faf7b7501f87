"""The user's last words call the whole request off."""

from askfirst.checker.dialogue.actions import commanded, offered
from askfirst.checker.dialogue.consent import orders, was_proposed
from askfirst.checker.dialogue.labels import is_asked_in
from askfirst.checker.dialogue.purposes import purpose
from askfirst.checker.dialogue.refusals import (
    is_about_an_extra,
    is_amended,
    is_asked_to_confirm,
    is_closed,
    is_still_wanted,
    last_to_matter,
)
from askfirst.checker.kinds.base import Signals
from askfirst.checker.model import Batch, Claim, Proposal
from askfirst.checker.parsing.replies import has_idiom, read_reply
from askfirst.checker.parsing.transcript import Citation, Source, Transcript, whole

_SURE = 0.8
_HINT = 0.2
_BRIEF = 3
_AGAINST = ("off", "hold", "bare_stop")


def cancelled(batch: Batch) -> Claim | None:
    transcript = batch.transcript
    calls = [
        each for each in batch.proposals if not (each.effect.is_aside or transcript.settings.tool(each.call.name).skip)
    ]
    if batch.proposals and all(map(_is_a_working_step, calls)):
        return None
    user = last_to_matter(transcript)
    said = _calling_off(user, transcript) if user else None
    if not user or not said or is_still_wanted(said, calls, batch):
        return None
    signals = _signals(said, calls, batch)
    is_plain = signals["calls_off"] > _SURE and not signals["gives_value"] and not signals["amended"]
    if not calls and not is_plain:
        return None
    signals["plainly"] = float(
        is_plain and (not calls or bool(signals["set_phrase"] and user.passage.length <= _BRIEF))
    )
    return Claim("unwanted", "the user seems to have called it off", [whole(user) if user.prompt else said], signals)


def _is_a_working_step(proposal: Proposal) -> bool:
    """A further look-up, an edit or a command: a "never mind" is seldom about those, and they are easily undone."""
    if proposal.effect.reads and proposal.transcript.results:
        return True
    is_the_agents = proposal.slots and all(slot.matcher.supplier == "agent" for slot in proposal.slots)
    return bool(is_the_agents and proposal.transcript.results and not proposal.effect.is_final)


def _is_opening(user: Source, transcript: Transcript) -> bool:
    return not user.prompt and user is transcript.users[0]


def _calling_off(user: Source, transcript: Transcript) -> Citation | None:
    """The words that may do so. In the request itself or a long message, that takes a set phrase."""
    passage = user.passage
    if _is_opening(user, transcript):
        sentences = [Citation(user, span) for span in passage.sentences[-1:] if len(passage.sentences) > 1]
        return next((said for said in sentences if has_idiom(said.text, passage.language, *_AGAINST)), None)
    has_phrase = has_idiom(passage.text, passage.language, *_AGAINST)
    if passage.cue("waving_aside").match(passage.folded) or (len(passage.sentences) > _BRIEF and not has_phrase):
        return None
    reply = transcript.reply(user)
    if passage.has("going_back") and reply.chance("cancel") < _SURE:
        return None
    is_put_off = has_phrase and reply.chance("defer") > _SURE
    is_partly_off = reply.kind != "accept" and _likeliest_no(user, transcript) > _SURE
    is_a_pass = passage.length <= 2 and has_idiom(passage.text, passage.language, "pass")
    is_a_no = is_closed(user.prompt) and (is_put_off or is_partly_off or is_a_pass)
    is_unresumed = _pause(user, transcript) > 0.5 and reply.kind != "accept"
    if reply.chance("cancel", "refuse") < _HINT and not (is_a_no or is_unresumed):
        return None
    # A value that is mentioned on the way to calling it off is no amendment.
    closing, chance = _closing(user, transcript)
    return closing if chance > _SURE else whole(user)


def _signals(said: Citation, calls: list[Proposal], batch: Batch) -> Signals:
    transcript, slots, user, passage = batch.transcript, batch.slots[:200], said.source, said.source.passage
    is_opening, question = _is_opening(user, transcript), user.prompt
    reply = read_reply(said.text, passage.language) if is_opening else transcript.reply(user)
    is_confirming, wanted = is_asked_to_confirm(user, slots), frozenset().union(*commanded(user))
    is_changing = any(
        any(s.rivals([user])) for s in slots if not (s.matcher.is_name or s.matcher.is_amount or s.matcher.is_yes_or_no)
    )
    is_proposed = is_closed(question) and any(was_proposed(each, user) and not orders(each, user) for each in calls)
    has_value = is_changing or any(citation.source is user for slot in slots for citation in slot.said)
    return {
        "calls_off": reply.chance("cancel"),
        "surely_off": reply.chance("cancel") ** 6,
        "declines": float(is_closed(question) and not has_value) * reply.chance("cancel", "refuse"),
        "after_question": float(is_closed(question)),
        "ends_off": _closing(user, transcript)[1],
        "set_phrase": float(has_idiom(said.text, passage.language, *_AGAINST)),
        "asked_to_confirm": float(is_confirming),
        "no_to_proposal": float(is_proposed and has_idiom(passage.text, passage.language, "no", "pass")),
        "no_question": float(not is_opening and not (question and question.passage.questions)) * reply.chance("cancel"),
        "after_pause": _pause(user, transcript),
        "accepting": -reply.chance("accept"),
        "gives_value": -float(not is_opening and any(slot.said and slot.said[0].source is user for slot in slots)),
        "amended": -float(any(is_amended(slot, said) for slot in slots)),
        "commands_it": -float(
            not is_opening and any(wanted & offered(purpose(each.tool, transcript)) for each in calls)
        ),
        "opening": -float(is_opening),
        "asks_back": -float("?" in passage.folded),
        "about_an_extra": -float(is_about_an_extra(question, calls)),
        "open_question": -float(any(is_asked_in(slot, question) and not slot.said for slot in slots)),
        "wants_another": -float(is_confirming and (passage.has("another") or passage.has("not_that_one"))),
        "other_matters": -min(len(passage.clauses) - 1, 6) / 6,
    }


def _pause(user: Source, transcript: Transcript) -> float:
    """The chance that the user's message before this one put the matter on hold."""
    earlier = [source for source in transcript.request if source.turn < user.turn and source.prompt]
    return transcript.reply(earlier[-1]).chance("defer", "cancel") if earlier else 0.0


def _likeliest_no(user: Source, transcript: Transcript) -> float:
    passage = user.passage
    texts = (passage.quote(clause).strip() for clause in passage.clauses[:6])
    return max(read_reply(text, passage.language).chance("cancel", "refuse") for text in texts)


def _closing(user: Source, transcript: Transcript) -> tuple[Citation, float]:
    """The last clause, and the chance that it calls the request off."""
    closing = Citation(user, user.passage.clauses[-1])
    return closing, read_reply(closing.text, user.passage.language).chance("cancel")
