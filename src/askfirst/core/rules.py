"""The names of the rules, for the settings that refer to them. A test keeps them in step with the checker."""

from askfirst.core.decision import SECOND_LOOK, UNCONFIRMED
from askfirst.core.errors import InputError

IGNORABLE = frozenset(
    """
    already_done ambiguous assistant_only cancelled contradiction dropped example garbled guessed_person held_back
    increment left_out malformed miscounted mismatch misplaced misread mistyped no_clock not_meant not_offered
    only_asked overridden placeholder relayed repeated schema stale sweeping unanswered unasked unfinished
    unknown_tool unsupported wider_scope withdrawn wrong_row wrong_tool
    """.split()
) | {SECOND_LOOK}
"""Those that can stop a call, and that `ignore` switches off."""
SUPPORTING = frozenset(
    """
    accepted_offer agent_choice composed default delegated derived empty implied paraphrased reworded skipped stated
    system_prompt tool_result unverified
    """.split()
)
_SET_BY = {UNCONFIRMED: "confirm", "budget_spent": "max_questions"}


def require_ignorable(rule: str) -> None:
    if rule in SUPPORTING:
        raise InputError(f"ignore cannot hold {rule!r}: that rule never stops a call")
    if rule in _SET_BY:
        raise InputError(f"ignore cannot hold {rule!r}: set {_SET_BY[rule]} instead")
    if rule not in IGNORABLE:
        from difflib import get_close_matches

        nearest = get_close_matches(rule.lower(), sorted(IGNORABLE), n=1, cutoff=0)[0]
        raise InputError(f"ignore names no rule {rule!r:.60}; the nearest is {nearest!r}")
