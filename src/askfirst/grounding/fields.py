"""A value that a tool did return, but in another field, or before it returned a newer one."""

import re
from collections.abc import Iterator
from typing import Any

from askfirst.grounding.arguments import Argument, Verdict
from askfirst.grounding.tables import is_text
from askfirst.grounding.text import fold, stems, words
from askfirst.grounding.transcript import Citation

_MAX_ITEMS = 200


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
    """The record has a field of the parameter's very name, and the id is from one that the user did not speak of."""
    leaf, passage, value = argument.leaf, found.source.passage, fold(argument.matcher.text)
    if leaf.name_words[-1:] != ["id"] or argument.twins or len(passage.find(value)) > 1:
        return None
    for record in _records(passage.data):
        key = next((key for key, field in record.items() if is_text(field) and value in fold(str(field))), None)
        if key is None:
            continue
        names = (leaf.name_words, *([] if "id" in words(key) else [["id"]]))
        right = next((field for name, field in record.items() if words(name) in names and is_text(field)), None)
        is_meant = not argument.transcript.asked.isdisjoint(stems(key) - leaf.name_stems - {"id"})
        if right is None or fold(str(right)) == value or is_meant:
            return None
        cited = [Citation(found.source, span) for span in passage.find(str(right))[:1]]
        detail = f'it is from the result\'s {key}, and the {leaf.name} there is "{right}"'
        return Verdict("wrong_row", "retry", detail, [*cited, found], "conflict", signals={"other_field": 1.0})
    return None


def _records(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
    children = list(data.values()) if isinstance(data, dict) else data if isinstance(data, list) else []
    for child in children[:_MAX_ITEMS]:
        yield from _records(child)
