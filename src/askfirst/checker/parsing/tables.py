"""The lists of records in a tool result or a system prompt, indexed once by the values that they hold."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

from askfirst.checker.lang import GERMAN, parts_of
from askfirst.checker.lang.text import Span, fold, has_east_asian, stems, words
from askfirst.checker.parsing.mentions.units import SIZES
from askfirst.checker.parsing.passage import Passage
from askfirst.core.lazy import cached_property

_MAX_LISTED = 12
_ITEM_END = re.compile(r"[,;.] |[\n、，；。]| (?:and|und|y) ")
_SENTENCE_END = re.compile(r"\. |[\n。]")
_SHOWN_FIELD = re.compile(
    r"(?:(?:display|full|first|last|product|item|file|event|plan|payee|contact|company|store|room|start|due) )?"
    r"(?:name|nickname|title|label|subject|product|item|plan|room|city|office|team|department|type|size|colou?r"
    r"|date|time|start|slot|seat|option|choice)s?"
)
"""Only these are ever put to the user. A result may hold passwords, other people's details and staff notes."""
_SHOWN_TEXT = re.compile(r"(?!.*(?:@|://|\d{6}|\d{3}-\d\d-\d{4}|_\w*\d|\w{20}))[^\x00-\x1f]{1,80}")


@dataclass(frozen=True, eq=False)
class Row:
    value: str
    fields: tuple[str, ...]
    """The row's other texts."""
    shown: tuple[str, ...] = ()
    """Those that are fit to show, names first."""
    numbered: tuple[str, ...] = ()
    """Small numbers, which tell a row only beside the name of their field: "floor 3"."""
    amounts: tuple[tuple[str, float], ...] = ()
    """By the names of their fields."""

    @cached_property
    def is_dated(self) -> bool:
        return any(re.search(r"\d{4}-\d\d|\d:\d\d", text) for text in self.fields)

    @cached_property
    def stems(self) -> frozenset[str]:
        parts = stems(" ".join((self.value, *(SIZES.get(text, text) for text in self.fields))))
        return frozenset(part for part in parts if len(part) > 2 or re.fullmatch(r"[a-z]\d|\d[a-z]", part))

    @cached_property
    def _pairs(self) -> set[str]:
        """Of neighbouring characters, for the scripts that do not mark where a word ends."""
        texts = filter(has_east_asian, (self.value, *self.fields))
        return {a + b for text in texts for a, b in pairwise(text) if has_east_asian(a) and has_east_asian(b)}

    def hits(self, passage: Passage) -> frozenset[str]:
        """What the passage has of this row."""
        hits = self.stems & passage.stems | {phrase for phrase in self.numbered if passage.find(phrase)}
        if passage.language is GERMAN:
            return hits | {part for part in self.stems if len(part) > 4 and part in passage.folded}  # in a compound
        if not has_east_asian(passage.folded):
            return hits
        surnames = {parts_of(found)["name"] for found in passage.cue("surname").finditer(passage.folded)}
        initials = {text[:1] for text in self.shown[:1] or self.fields[:1]}
        return hits | {pair for pair in self._pairs if pair in passage.folded} | surnames & initials


class Rows(list[Row]):
    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(text for row in self for text in set(row.fields))

    def is_unique(self, field: str) -> bool:
        return self._counts[field] <= 1

    def labels(self) -> tuple[str, ...]:
        """For each row, words that tell it from the others. None unless every row has some that are fit to show."""
        labels = [row.shown[0] for row in self if row.shown]
        if len(set(labels)) < len(self):
            apart = ((row, next(filter(self.is_unique, row.shown[1:]), None)) for row in self if row.shown)
            labels = [f"{row.shown[0]} ({field})" if field else row.shown[0] for row, field in apart]
        return tuple(labels) if len(set(labels)) == len(self) else ()


class _Index:
    def __init__(self, data: Any) -> None:
        self.places: dict[str, list[tuple[int, str]]] = defaultdict(list)
        """For each folded value, the tables and the fields that hold it."""
        self.tables = [
            [item if isinstance(item, dict) else {name: item} for item in items] for name, items in _tables("", data)
        ]
        self._rows: dict[tuple[int, str], Rows] = {}
        for number, table in enumerate(self.tables):
            for key, field in (pair for record in table for pair in record.items() if is_text(pair[1])):
                self.places[fold(str(field))].append((number, key))

    def rows(self, number: int, key: str) -> Rows:
        if (number, key) not in self._rows:
            self._rows[number, key] = Rows(_row(each, key) for each in self.tables[number] if is_text(each.get(key)))
        return self._rows[number, key]


_INDEXES: WeakKeyDictionary[Passage, _Index] = WeakKeyDictionary()


def _index(passage: Passage) -> _Index:
    if passage not in _INDEXES:
        _INDEXES[passage] = _Index(_as_csv(passage.text) if passage.data is None else passage.data)
    return _INDEXES[passage]


def rows_around(passage: Passage, value: str) -> Rows:
    """The rows of the first list in which just one row has the folded value. One that several share picks none."""
    index = _index(passage)
    alone = (place for place, count in Counter(index.places.get(value, ())).items() if count == 1)
    return next((rows for place in alone if len(rows := index.rows(*place)) > 1), Rows())


def has_list(data: Any) -> bool:
    return any(_tables("", data))


def listed_texts(data: Any) -> list[str]:
    """The first plain list of strings."""
    return next((table for _, table in _tables("", data) if all(isinstance(item, str) for item in table)), [])


def rows_in_prose(passage: Passage, ids: list[Span]) -> Rows:
    """One row for each id, with the words around it: "Ava (ST-12) and Mia (ST-40)"."""
    text = passage.text
    if not 1 < len({passage.quote(span) for span in ids}) == len(ids) <= _MAX_LISTED:
        return Rows()
    gaps = [list(_ITEM_END.finditer(text, first.end, second.start)) for first, second in pairwise(ids)]
    if not all(gaps):
        return Rows()
    cuts = [max(ends, key=lambda end: ("\n" in end[0], ";" in end[0], end.start())).end() for ends in gaps]
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, ids[0].start)), default=0)
    if text.count(": ", start, ids[0].start) > text.count(": ", cuts[0], ids[1].start):
        start = text.index(": ", start) + 2  # a heading
    end = _SENTENCE_END.search(text, ids[-1].end)
    bounds = pairwise((start, *cuts, end.start() if end else len(text)))
    items = (re.sub(r"(?:\W+(?:and|und|y))?[\s,;.、，；。]*$", "", text[a:b][:200].lstrip("-* ")) for a, b in bounds)
    return Rows(Row(passage.quote(span), (item,)) for span, item in zip(ids, items, strict=True))


def _as_csv(text: str) -> list[dict[str, str]] | None:
    """Where the first line names the columns, and every line has as many."""
    lines = text.strip().splitlines()
    mark = max(",;\t", key=lines[0].count) if len(lines) > 2 else None
    if mark and mark in lines[0] and mark in lines[-1]:
        with suppress(csv.Error, ValueError):
            names, *records = csv.reader(lines, delimiter=mark, skipinitialspace=True)
            return [dict(zip(names, record, strict=True)) for record in records]
    return None


def _tables(name: str, data: Any) -> Iterator[tuple[str, list[Any]]]:
    children = _children(name, data)
    if len(children) > 1 and (isinstance(data, list) or all(isinstance(child, dict) for _, child in children)):
        yield name, [child for _, child in children]
    for inner_name, child in children:
        if isinstance(child, dict | list):
            yield from _tables(inner_name, child)


def _children(name: str, data: Any) -> list[tuple[str, Any]]:
    return (
        list(data.items())
        if isinstance(data, dict)
        else [(name, item) for item in data]
        if isinstance(data, list)
        else []
    )


def is_text(field: Any) -> bool:
    return isinstance(field, str | int | float) and not isinstance(field, bool)


def _row(record: dict[str, Any], key: str) -> Row:
    others = {name: field for name, field in record.items() if name != key}
    fields = tuple(text[:200] for name, field in others.items() for text in _texts(name, field))
    fit = [name for name, field in record.items() if is_text(field) and _is_fit_to_show(name, str(field))]
    shown = tuple(str(record[name]) for name in sorted(fit, key=lambda name: not re.search("(?i)name|title", name)))
    small = ((name, field) for name, field in others.items() if is_text(field) and len(str(field)) < 3)
    numbered = tuple(f"{name.rpartition('_')[2]} {field}" for name, field in small)
    amounts = tuple((name.lower(), field) for name, field in others.items() if type(field) in (int, float))
    return Row(str(record[key]), fields, shown, numbered, amounts)


def _is_fit_to_show(name: str, text: str) -> bool:
    return bool(_SHOWN_FIELD.fullmatch(" ".join(words(name))) and _SHOWN_TEXT.fullmatch(text))


def _texts(name: str, field: Any) -> Iterator[str]:
    if field is True:
        yield name
    elif is_text(field):
        yield str(field)
    else:
        for inner_name, inner in _children(name, field)[:20]:
            yield from _texts(inner_name, inner)
