"""Finds the lists of records in a tool result."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askfirst.grounding.languages import parts_of
from askfirst.grounding.lazy import cached_property
from askfirst.grounding.passage import Passage
from askfirst.grounding.text import fold, stems

_MAX_ROWS = 200
_PAIR = re.compile("(?=([가-힣一-鿿]{2}))")


@dataclass(frozen=True)
class Row:
    value: str
    fields: tuple[str, ...]
    """The row's other texts."""
    label: str
    numbered: tuple[str, ...] = ()
    """Small numbers, which tell a row only beside the name of their field: "floor 3"."""

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(
            part
            for part in stems(" ".join((self.value, *self.fields)))
            if len(part) > 2 or re.fullmatch(r"[a-z]\d|\d[a-z]", part)
        )

    @cached_property
    def _pairs(self) -> set[str]:
        """Of neighbouring characters, for the scripts that do not mark where a word ends."""
        return set(_PAIR.findall(" ".join((self.value, *self.fields))))

    def hits(self, passage: Passage) -> frozenset[str]:
        """What the passage has of this row."""
        hits = self.stems & passage.stems | {phrase for phrase in self.numbered if passage.find(phrase)}
        if passage.language.is_spaced:
            return hits
        surnames = {parts_of(found)["name"] for found in passage.cue("surname").finditer(passage.folded)}
        return hits | {pair for pair in self._pairs if pair in passage.folded} | surnames & {self.label[:1]}


def has_list(data: Any) -> bool:
    return any(_tables(data))


def listed_texts(data: Any) -> list[str]:
    """The first plain list of strings."""
    return next((table for table in _tables(data) if all(isinstance(item, str) for item in table)), [])


def rows_around(data: Any, value: str) -> list[Row]:
    """The rows of the first list in which one row has the value, in a field on which the rows differ."""
    for table in _tables(data):
        records = [item if isinstance(item, dict) else {"": item} for item in table]
        key = next(
            (
                key
                for record in records
                for key, field in record.items()
                if is_text(field) and fold(str(field)) == value
            ),
            None,
        )
        rows = [_row(record, key) for record in records if is_text(record.get(key))] if key is not None else []
        if len({row.value for row in rows}) > 1:
            return rows
    return []


def _tables(data: Any) -> Iterator[list[Any]]:
    children = list(data.values()) if isinstance(data, dict) else data if isinstance(data, list) else []
    if 1 < len(children) <= _MAX_ROWS and (
        isinstance(data, list) or all(isinstance(child, dict) for child in children)
    ):
        yield children
    for child in children[:_MAX_ROWS]:
        yield from _tables(child)


def is_text(field: Any) -> bool:
    return isinstance(field, str | int | float) and not isinstance(field, bool)


def _row(record: dict[str, Any], key: str) -> Row:
    others = {name: field for name, field in record.items() if name != key}
    fields = tuple(text[:200] for name, field in others.items() for text in _texts(name, field))
    named = [
        str(field) for name, field in record.items() if re.search("name|title|label|subject", name) and is_text(field)
    ]
    label = (
        named[0]
        if named
        else next((text for text in fields if re.search(r"[^\W\d]{3}|[가-힣一-鿿]{2}", text)), str(record[key]))
    )
    numbered = tuple(
        f"{name.rpartition('_')[2]} {field}" for name, field in others.items() if is_text(field) and len(str(field)) < 3
    )
    return Row(str(record[key]), fields, label[:80], numbered)


def _texts(name: str, field: Any) -> Iterator[str]:
    if field is True:
        yield name
    elif is_text(field):
        yield str(field)
    elif isinstance(field, dict | list):
        for inner_name, inner in field.items() if isinstance(field, dict) else ((name, item) for item in field[:20]):
            yield from _texts(inner_name, inner)
