"""Nobody gave the value, and it looks like a typo of one that was given."""

from askfirst.checker.lang.text import fold
from askfirst.checker.model import Claim, Slot


def mistyped(slot: Slot) -> Claim | None:
    original = slot.matcher.original()
    if not original or slot.batch.used(original.source).overlaps(original.span):
        return None
    last = slot.transcript.sources[-1]
    if last.reports_error and fold(original.text) in last.passed:
        return None  # it was tried as it was given, and failed
    detail = f'it could not be traced; the nearest is "{original.text}"'
    return Claim("wrong", detail, [original], {"mistyped": 1.0})
