"""Finds the lists of records in a tool result or a system prompt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from askfirst.checker.lang import GERMAN, parts_of
from askfirst.checker.lang.text import Span, fold, stems
from askfirst.checker.reading.mentions.units import SIZES
from askfirst.checker.reading.passage import Passage
from askfirst.core.lazy import cached_property

_MAX_ROWS = 200
_MAX_LISTED = 12
_ITEM_END = re.compile(r"[,;.] |[\n、，；。]| (?:and|und|y) ")
_SENTENCE_END = re.compile(r"\. |[\n。]")
_PAIR = re.compile("(?=([가-힣一-鿿]{2}))")


@dataclass(frozen=True)
class Row:
    value: str
    fields: tuple[str, ...]
    """The row's other texts."""
    label: str
    numbered: tuple[str, ...] = ()
    """Small numbers, which tell a row only beside the name of their field: "floor 3"."""
    amounts: tuple[tuple[str, float], ...] = ()
    """By the names of their fields."""

    @cached_property
    def is_dated(self) -> bool:
        return any(re.search(r"\d{4}-\d\d|\d:\d\d", text) for text in self.fields)

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(
            part
            for part in stems(" ".join((self.value, *(SIZES.get(text, text) for text in self.fields))))
            if len(part) > 2 or re.fullmatch(r"[a-z]\d|\d[a-z]", part)
        )

    @cached_property
    def _pairs(self) -> set[str]:
        """Of neighbouring characters, for the scripts that do not mark where a word ends."""
        return set(_PAIR.findall(" ".join((self.value, *self.fields))))

    def hits(self, passage: Passage) -> frozenset[str]:
        """What the passage has of this row."""
        hits = self.stems & passage.stems | {phrase for phrase in self.numbered if passage.find(phrase)}
        if passage.language is GERMAN:
            return hits | {part for part in self.stems if len(part) > 4 and part in passage.folded}  # in a compound
        if passage.language.is_spaced:
            return hits
        surnames = {parts_of(found)["name"] for found in passage.cue("surname").finditer(passage.folded)}
        return hits | {pair for pair in self._pairs if pair in passage.folded} | surnames & {self.label[:1]}


def fields_of_others(row: Row, rows: list[Row]) -> set[str]:
    return {text for other in rows if other is not row for text in other.fields}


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


def rows_in_prose(passage: Passage, ids: list[Span]) -> list[Row]:
    """One row for each id, with the words around it: "Ava (ST-12) and Mia (ST-40)"."""
    text = passage.text
    if not 1 < len({passage.quote(span) for span in ids}) == len(ids) <= _MAX_LISTED:
        return []
    gaps = [list(_ITEM_END.finditer(text, first.end, second.start)) for first, second in pairwise(ids)]
    if not all(gaps):
        return []
    cuts = [max(ends, key=lambda end: ("\n" in end[0], ";" in end[0], end.start())).end() for ends in gaps]
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, ids[0].start)), default=0)
    if text.count(": ", start, ids[0].start) > text.count(": ", cuts[0], ids[1].start):
        start = text.index(": ", start) + 2  # a heading
    end = _SENTENCE_END.search(text, ids[-1].end)
    bounds = pairwise((start, *cuts, end.start() if end else len(text)))
    items = (re.sub(r"(?:\W+(?:and|und|y))?[\s,;.、，；。]*$", "", text[a:b][:200].lstrip("-* ")) for a, b in bounds)
    return [Row(passage.quote(span), (item,), item[:80]) for span, item in zip(ids, items, strict=True)]


def _tables(data: Any) -> Iterator[list[Any]]:
    children = _children(data)
    if 1 < len(children) <= _MAX_ROWS and (
        isinstance(data, list) or all(isinstance(child, dict) for child in children)
    ):
        yield children
    for child in children[:_MAX_ROWS]:
        yield from _tables(child)


def records_in(data: Any) -> Iterator[dict[str, Any]]:
    """Each object, before those within it."""
    if isinstance(data, dict):
        yield data
    for child in _children(data)[:_MAX_ROWS]:
        yield from records_in(child)


def _children(data: Any) -> list[Any]:
    return list(data.values()) if isinstance(data, dict) else data if isinstance(data, list) else []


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
    amounts = tuple((name.lower(), field) for name, field in others.items() if type(field) in (int, float))
    return Row(str(record[key]), fields, label[:80], numbered, amounts)


def _texts(name: str, field: Any) -> Iterator[str]:
    if field is True:
        yield name
    elif is_text(field):
        yield str(field)
    elif isinstance(field, dict | list):
        for inner_name, inner in field.items() if isinstance(field, dict) else ((name, item) for item in field[:20]):
            yield from _texts(inner_name, inner)
