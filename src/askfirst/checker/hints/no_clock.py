"""The user said "tomorrow" or "on Friday", and nothing says what day it is."""

from askfirst.checker.model import Claim, Slot


def no_clock(slot: Slot) -> Claim | None:
    if not (said := slot.matcher.unanchored()):
        return None
    month, context = slot.matcher.text[:7], (*slot.transcript.prompts, *slot.transcript.results, *slot.transcript.users)
    if slot.effect.reads or any(month in source.passage.text for source in context):
        return Claim("supported", "it fits what the user said, though nothing says what day it is", [said])
    detail = f'it could not be traced to "{said.text}", since nothing says what day it is'
    return Claim("untraced", detail, [said], {"unanchored": 1.0})
