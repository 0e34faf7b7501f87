"""The model's own pick is listed as sold out, or costs more than the user allowed."""

from typing import Any

from askfirst.checker.lang.text import fold, words
from askfirst.checker.model import Claim, Slot
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.tables import is_text, records_in
from askfirst.checker.reading.transcript import Citation, Transcript


def unavailable(slot: Slot, found: Citation) -> Claim | None:
    value, passage = fold(slot.matcher.text), found.source.passage
    if slot.effect.reads or found.source is not slot.transcript.sources[-1]:
        return None
    limits = _limits(slot.transcript)
    for record in (
        records_in(passage.data)
        if limits or passage.cue("unavailable").search(passage.folded.replace("_", " "))
        else ()
    ):
        for key, field in record.items():
            is_a_bar = isinstance(field, list) and passage.cue("unavailable").search(" ".join(words(key)))
            if is_a_bar and value in (fold(str(item)) for item in field):
                return Claim("wrong", "it could not be traced to what can be had", [found], {"barred": 1.0})
        if value in (fold(str(field)) for field in record.values() if is_text(field)):
            if len(limits) == 1 and _is_over(record, limits[0]):
                return Claim(
                    "wrong", "it could not be traced to a row within the user's limit", [*limits, found], {"over": 1.0}
                )
            break
    return None


def _limits(transcript: Transcript) -> list[Citation]:
    sums = (Citation(user, q) for user in transcript.request for q in user.passage.quantities if q.unit == "money")
    return [said for said in sums if said.follows("at_most_before")]


def _is_over(record: dict[str, Any], limit: Citation) -> bool:
    prices = [field for key, field in record.items() if words(key) in (["price"], ["cost"], ["fare"])]
    if len(prices) != 1 or type(prices[0]) not in (int, float) or not isinstance(limit.span, Quantity):
        return False
    return bool(1 < prices[0] / (limit.span.readings[0] or 1) < 10)  # far above it, the price may be in cents
