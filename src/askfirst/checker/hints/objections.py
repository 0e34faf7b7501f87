"""Reasons to stop a value although the user did say it."""

from askfirst.checker.hints.contradictions import contradicted
from askfirst.checker.hints.indecision import carried_over, disputed, undecided
from askfirst.checker.hints.placement import borrowed, mispaired, misplaced, shared_by_guess
from askfirst.checker.hints.revisions import goes_back, superseded, withdrawn
from askfirst.checker.hints.swaps import crossed, inverted
from askfirst.checker.kinds.flag import FlagMatcher
from askfirst.checker.model import Argument, Verdict
from askfirst.checker.reading.transcript import Citation, whole

_ABOUT_THE_REJECTED = (
    r"old|current|previous|original|exclude\w*|avoid\w*|remove\w*|block\w*|without|except|allerg\w*|ignore\w*"
)
_MAX_COMPARED = 60


def object_to(argument: Argument, own: Citation) -> Verdict | None:
    """`own` is the latest place where the value was stated or offered."""
    if len(argument.batch) > _MAX_COMPARED or not argument.transcript.users:
        return None
    checks = [misplaced, crossed, inverted, mispaired, borrowed, shared_by_guess, _answered_otherwise]
    if not argument.leaf.is_named(_ABOUT_THE_REJECTED) and not goes_back(argument, own):
        checks = [withdrawn, superseded, contradicted, *checks, disputed, undecided, carried_over]
    return next((verdict for check in checks if (verdict := check(argument, own))), None)


def _answered_otherwise(argument: Argument, own: Citation) -> Verdict | None:
    signals = argument.matcher.against_the_answer(own) if isinstance(argument.matcher, FlagMatcher) else None
    detail = "the user's answer seems to mean the opposite"
    return Verdict("misread", "retry", detail, [whole(own.source)], "conflict", signals=signals) if signals else None
