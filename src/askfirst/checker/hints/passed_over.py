"""The assistant has just listed the value from a result, and the user chose another or none."""

from askfirst.checker.dialogue.answers import chosen_instead
from askfirst.checker.lang.text import fold
from askfirst.checker.model import Claim, Slot
from askfirst.checker.reading.transcript import Citation, whole


def passed_over(slot: Slot, _: Citation) -> Claim | None:
    reply = slot.transcript.sources[-1]
    if reply.role != "user" or not reply.prompt or slot.twins or not (listed := slot.matcher.cite([reply.prompt])):
        return None
    detail = "it could not be traced to the user's choice"
    if reply.passage.has("none_of_them") and slot.matcher.is_calendar:
        return Claim("unsettled", detail, [whole(reply)], {"none_of_them": 1.0})
    chosen = chosen_instead(slot, reply, reply.prompt)
    if chosen and not any(map(chosen.overlaps, listed)) and fold(chosen.text) not in slot.batch.values:
        return Claim("wrong", detail, [whole(reply), chosen], {"chose_another": 1.0})
    return None
