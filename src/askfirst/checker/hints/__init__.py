"""Rules that guess. Each gives signals, from which a judge makes a risk between 0 and 1."""

from askfirst.checker.hints.accepted_offer import accepted_offer
from askfirst.checker.hints.agent_choice import agent_choice
from askfirst.checker.hints.already_done import already_done
from askfirst.checker.hints.ambiguous import ambiguous
from askfirst.checker.hints.assistant_only import assistant_only
from askfirst.checker.hints.cancelled import cancelled
from askfirst.checker.hints.composed import composed
from askfirst.checker.hints.contradiction import contradiction
from askfirst.checker.hints.delegated import delegated
from askfirst.checker.hints.derived import derived
from askfirst.checker.hints.dropped import dropped
from askfirst.checker.hints.example import example
from askfirst.checker.hints.garbled import garbled
from askfirst.checker.hints.guessed_person import guessed_person
from askfirst.checker.hints.held_back import held_back
from askfirst.checker.hints.implied import implied
from askfirst.checker.hints.increment import increment
from askfirst.checker.hints.miscounted import miscounted
from askfirst.checker.hints.mismatch import mismatch
from askfirst.checker.hints.misplaced import misplaced
from askfirst.checker.hints.misread import misread
from askfirst.checker.hints.mistyped import mistyped
from askfirst.checker.hints.no_clock import no_clock
from askfirst.checker.hints.not_meant import not_meant
from askfirst.checker.hints.not_offered import not_offered
from askfirst.checker.hints.only_asked import only_asked
from askfirst.checker.hints.overridden import overridden
from askfirst.checker.hints.paraphrased import paraphrased
from askfirst.checker.hints.placeholder import placeholder
from askfirst.checker.hints.relayed import relayed
from askfirst.checker.hints.repeated import repeated
from askfirst.checker.hints.stale import stale
from askfirst.checker.hints.sweeping import sweeping
from askfirst.checker.hints.unanswered import unanswered
from askfirst.checker.hints.unasked import unasked
from askfirst.checker.hints.unfinished import unfinished
from askfirst.checker.hints.unsupported import unsupported
from askfirst.checker.hints.unverified import unverified
from askfirst.checker.hints.wider_scope import wider_scope
from askfirst.checker.hints.withdrawn import withdrawn
from askfirst.checker.hints.wrong_row import wrong_row
from askfirst.checker.hints.wrong_tool import wrong_tool

__all__ = [
    "accepted_offer",
    "agent_choice",
    "already_done",
    "ambiguous",
    "assistant_only",
    "cancelled",
    "composed",
    "contradiction",
    "delegated",
    "derived",
    "dropped",
    "example",
    "garbled",
    "guessed_person",
    "held_back",
    "implied",
    "increment",
    "miscounted",
    "mismatch",
    "misplaced",
    "misread",
    "mistyped",
    "no_clock",
    "not_meant",
    "not_offered",
    "only_asked",
    "overridden",
    "paraphrased",
    "placeholder",
    "relayed",
    "repeated",
    "stale",
    "sweeping",
    "unanswered",
    "unasked",
    "unfinished",
    "unsupported",
    "unverified",
    "wider_scope",
    "withdrawn",
    "wrong_row",
    "wrong_tool",
]
