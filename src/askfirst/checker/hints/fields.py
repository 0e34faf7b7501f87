"""A value that a tool did return, but in another field, as one not to be had, or before it returned a newer one."""

import re
from typing import Any

from askfirst.checker.lang import ENGLISH
from askfirst.checker.lang.text import fold, stems, words
from askfirst.checker.model import Argument, Verdict, is_lookup
from askfirst.checker.reading.mentions.numbers import Quantity
from askfirst.checker.reading.tables import is_text, records_in
from askfirst.checker.reading.transcript import Citation, Transcript


def newer_value(argument: Argument, found: Citation) -> Verdict | None:
    """The same call was made again, and has since returned another value in the same field."""
    old = found.source
    field = re.search(r'"(\w+)": ?"?$', old.passage.text[max(found.span.start - 60, 0) : found.span.start])
    if not field or not isinstance(old.passage.data, dict) or field[1] not in old.passage.data or argument.twins:
        return None
    calls = [(call.name, call.arguments) for call in old.calls]
    for result in reversed(argument.transcript.results):
        is_rerun = result.turn > old.turn and [(call.name, call.arguments) for call in result.calls] == calls
        if is_rerun and isinstance(result.passage.data, dict) and is_text(newer := result.passage.data.get(field[1])):
            cited = [Citation(result, span) for span in result.passage.find(str(newer))[:1]]
            return Verdict("stale", "retry", f'a later result gave "{newer}"', [*cited, found], "conflict")
    return None


def other_field(argument: Argument, found: Citation) -> Verdict | None:
    """The result has a field of the parameter's very name, and the id is from one that the user did not speak of."""
    leaf, passage, value = argument.leaf, found.source.passage, fold(argument.matcher.text)
    if leaf.name_words[-1:] != ["id"] or argument.twins or len(passage.find(value)) > 1:
        return None
    for record in records_in(passage.data):
        key = next((key for key, field in record.items() if is_text(field) and value in fold(str(field))), None)
        if key is None:
            continue
        names = (leaf.name_words, *([] if "id" in words(key) else [["id"]]))
        fields = (pair for inner in records_in(record) for pair in inner.items() if inner is record or pair[0] != "id")
        right = next((str(field) for name, field in fields if words(name) in names and is_text(field)), None)
        if right is None or fold(right) == value or words(key) == leaf.name_words:
            return None
        # A manager's id may be meant for `user_id`, if it is of the same series.
        is_spoken_of = not argument.transcript.asked.isdisjoint(stems(key) - leaf.name_stems - {"id"})
        if is_spoken_of and (fold(right)[:2] == value[:2] or right.isdigit()):
            return None
        cited = [Citation(found.source, span) for span in passage.find(right)[:1]]
        detail = f'it is from the result\'s {key}, and the {leaf.name} there is "{right}"'
        return Verdict("wrong_row", "retry", detail, [*cited, found], "conflict", signals={"other_field": 1.0})
    return None


def name_for_id(argument: Argument) -> Verdict | None:
    """The user's name for a thing was passed as its id, which the result just fetched has beside that name."""
    last = argument.transcript.sources[-1]
    if last.role != "tool" or argument.leaf.name_words[-1:] != ["id"] or argument.leaf.mentions("names?"):
        return None
    found = None if any(map(str.isdigit, argument.matcher.text)) else argument.latest([last])
    return other_field(argument, found) if found else None


def not_to_be_had(argument: Argument, found: Citation) -> Verdict | None:
    """The model's own pick is listed as sold out, or costs more than the user allowed."""
    value, transcript = fold(argument.matcher.text), argument.transcript
    if is_lookup(argument.tool.name) or found.source is not transcript.sources[-1]:
        return None
    for record in records_in(found.source.passage.data):
        for key, field in record.items():
            if isinstance(field, list) and _is_a_bar(key) and value in (fold(str(item)) for item in field):
                return Verdict("not_offered", "retry", f"the result lists it under {key}", [found], "conflict")
        if value in (fold(str(field)) for field in record.values() if is_text(field)):
            if limit := _limit_broken(record, transcript):
                return Verdict("wrong_row", "retry", f'it is over "{limit.text}"', [limit, found], "conflict")
            break
    return None


def _is_a_bar(key: str) -> bool:
    return ENGLISH.cues["unavailable"].search(" ".join(words(key))) is not None


def _limit_broken(record: dict[str, Any], transcript: Transcript) -> Citation | None:
    prices = [field for key, field in record.items() if words(key) in (["price"], ["cost"], ["fare"])]
    sums = (Citation(user, q) for user in transcript.request for q in user.passage.quantities if q.unit == "money")
    limits = [said for said in sums if said.follows("at_most_before")]
    if len(prices) != 1 or len(limits) != 1 or type(prices[0]) not in (int, float):
        return None
    (limit,), (price,) = limits, prices
    # Far above it, the price may be in cents.
    return limit if isinstance(limit.span, Quantity) and 1 < price / (limit.span.readings[0] or 1) < 10 else None
