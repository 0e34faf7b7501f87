"""The same write has already succeeded, and the user has not asked for it again."""

from askfirst.checker.dialogue.consent import has_agreed, orders
from askfirst.checker.dialogue.repeats import adds_up, is_counted, is_same_call
from askfirst.checker.model import Claim, Proposal
from askfirst.checker.parsing.transcript import whole


def already_done(proposal: Proposal) -> Claim | None:
    transcript = proposal.transcript
    runs = (each for each in reversed(transcript.results) if any(is_same_call(proposal, call) for call in each.calls))
    if not adds_up(proposal) or not (done := next(runs, None)) or done.reports_error:
        return None
    later = [source for source in transcript.sources if source.turn > done.turn]
    between = [proposal.batch.effect_of(call) for source in later for call in source.calls]
    # After other changes a repeat may be due: a payment or a message only if something was undone.
    is_spent = proposal.effect.deed in ("pay", "send")
    if any(effect.deed == "end" if is_spent else not effect.reads for effect in between):
        return None
    spoken = [source for source in later if source.role == "user"]
    if any(user.passage.has("again") for user in spoken) or (not spoken and is_counted(proposal, 2)):
        return None
    signals = {
        "of_unknown_effect": -float(not proposal.effect.verb),
        "ordered": -float(any(orders(proposal, user) for user in spoken)),
        "agreed": -float(
            bool(spoken) and has_agreed(transcript) and bool(spoken[-1].prompt and spoken[-1].prompt.passage.questions)
        ),
        "user_spoke": -float(bool(spoken)),
    }
    return Claim("wrong", "the same call has already succeeded", [whole(done)], signals)
