"""When a value comes from one of several rows in a tool result: is it the row that the user meant?"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askfirst.grounding.arguments import Argument, Verdict
from askfirst.grounding.text import Span, fold, stems, words
from askfirst.grounding.transcript import Citation, Source, whole

_PLACES = {
    "first": 0,
    "top": 0,
    "former": 0,
    "second": 1,
    "third": 2,
    "fourth": 3,
    "fifth": 4,
    "last": -1,
    "latter": -1,
    "final": -1,
}
_PLACE = re.compile(
    rf"\b(?:the|that) (?:(?P<word>{'|'.join(_PLACES)})|(?P<nth>[1-9])(?:st|nd|rd|th)(?= one| option))\b(?P<next> \w+)?"
    r"|(?:\boption|\bnumber|\bno\.|#) ?(?P<number>[1-9])\b(?!\d)"
)
_BY_RULE = re.compile(
    r"\b(?:(?!request|interest|suggest|invest|harvest|contest|forest)\w{3,}est|most|least|best|recent|next|last|first|all|every|each|both|any|whichever|either|random"
    r"|\w{3,}er (?:one|than)|cheaper|earlier|later|not (?:the|that)|other|another|else|except|"
    r"(?:under|over|before|after) \W?\d+)\b"
)
_LOOKUPS = frozenset(
    "get list find search read fetch lookup look show view check describe retrieve query inspect".split()
)
_COURTESY = stems("yes yeah ok okay sure hi hello hey go ahead right away thing today help tell")
_MAX_ROWS = 200
_MAX_CHOICES = 6


@dataclass(frozen=True)
class Row:
    value: str
    fields: tuple[str, ...]
    """The row's other texts."""
    label: str

    @property
    def stems(self) -> frozenset[str]:
        return frozenset(part for part in stems(" ".join((self.value, *self.fields))) if len(part) > 2)


def check_row(argument: Argument, found: Citation) -> Verdict | None:
    rows = _rows_around(found.source.passage.data, fold(argument.matcher.text))
    if not rows or argument.twins:
        return None
    own = next(row for row in rows if fold(row.value) == fold(argument.matcher.text))
    later = [s for s in argument.transcript.sources if s.turn > found.source.turn]
    if picked := _by_place(rows, later):
        return None if picked[0].value == own.value else _wrong_row(*picked)
    is_inspected = any(own.value in map(str, call.arguments.values()) for s in later for call in s.calls)
    is_next_lookup = _is_lookup(argument) and any(source.role == "tool" for source in later)
    if is_inspected or is_next_lookup or argument.matcher.kind not in ("identifier", "name", "address"):
        return None
    return _by_description(argument, rows, own, found, later)


def has_list(data: Any) -> bool:
    return any(_tables(data))


def newer_value(argument: Argument, found: Citation) -> Verdict | None:
    """The same call was made again, and has since returned another value in the same field."""
    old = found.source
    field = re.search(r'"(\w+)": ?"?$', old.passage.text[max(found.span.start - 60, 0) : found.span.start])
    if not field or not isinstance(old.passage.data, dict) or field[1] not in old.passage.data or argument.twins:
        return None
    for result in reversed(argument.transcript.results):
        is_rerun = result.turn > old.turn and [(c.name, c.arguments) for c in result.calls] == [
            (c.name, c.arguments) for c in old.calls
        ]
        if is_rerun and isinstance(result.passage.data, dict) and _is_text(newer := result.passage.data.get(field[1])):
            cited = [Citation(result, span) for span in result.passage.find(str(newer))[:1]]
            return Verdict("stale", "retry", f'a later result gave "{newer}"', [*cited, found], "conflict")
    return None


def _is_lookup(argument: Argument) -> bool:
    return not _LOOKUPS.isdisjoint(words(argument.tool.name))


def _wrong_row(meant: Row, words_used: Citation) -> Verdict:
    return Verdict(
        "wrong_row", "retry", f"the user means {meant.label}, which is {meant.value}", [words_used], "conflict"
    )


def _by_place(rows: list[Row], later: list[Source]) -> tuple[Row, Citation] | None:
    """ "The second one" counts in the order in which the assistant listed them."""
    user = next((s for s in reversed(later) if s.role == "user" and _PLACE.search(s.passage.folded)), None)
    places = list(_PLACE.finditer(user.passage.folded)) if user else []
    if (
        not user
        or not user.prompt
        or len(places) != 1
        or any(s.role == "user" and s.turn > user.turn + 2 for s in later)
    ):
        return None
    place, listing = places[0], user.prompt.passage
    positions = {row: min(starts) for row in rows if (starts := _where_named(row, rows, user.prompt))}
    listed = sorted(positions, key=positions.__getitem__)
    noun = stems(place["next"] or "")
    is_negated = re.search(r"\b(?:not|except|but) $", user.passage.folded[: place.start()])
    if (
        len(listed) < 2
        or is_negated
        or (noun and not noun & (listing.stems | {"option", "choic"}))
        or any(map(Span(*place.span()).overlaps, _spelled_dates(user)))
    ):
        return None
    index = _PLACES[place["word"]] if place["word"] else int(place["nth"] or place["number"]) - 1
    return (listed[index], Citation(user, Span(*place.span()))) if index < len(listed) else None


def _spelled_dates(user: Source) -> list[Span]:
    return [day for day in user.passage.dates if day.month or day.shift is not None]


def _where_named(row: Row, rows: list[Row], source: Source) -> list[int]:
    shared = {text for other in rows if other is not row for text in other.fields}
    texts = [text for text in (row.value, *row.fields) if len(text) > 2 and text not in shared]
    return [span.start for text in texts for span in source.passage.find(text)[:1]]


def _by_description(
    argument: Argument, rows: list[Row], own: Row, found: Citation, later: list[Source]
) -> Verdict | None:
    """The latest message that tells the rows apart decides. If none does, they are equally likely."""
    transcript, parts = argument.transcript, {row: row.stems for row in rows}
    common = frozenset.intersection(*parts.values())
    earlier = [user for user in transcript.users if user.turn < found.source.turn][-3:]
    spoken = [s for s in (*earlier, *later) if s.role in ("user", "assistant") and s.message.text][-12:]
    if _was_singled_out(rows, own, spoken):
        return None
    for source in reversed([source for source in spoken if source.role == "user"]):
        if (
            _BY_RULE.search(source.passage.folded)
            or source.passage.is_foreign
            or (source.prompt and transcript.reply(source).kind == "delegate")
        ):
            return None
        hits = {row: (parts[row] - common) & source.passage.stems for row in rows}
        best = max(map(len, hits.values()))
        leaders = [row for row in rows if len(hits[row]) == best]
        if best and own not in leaders:
            return (
                _wrong_row(leaders[0], whole(source)) if len(leaders) == 1 and hits[own] <= hits[leaders[0]] else None
            )
        if best:
            rows = leaders
        if len({row.value for row in rows}) == 1:
            return None
    return _ambiguous(argument, rows, common, spoken, found)


def _was_singled_out(rows: list[Row], own: Row, spoken: list[Source]) -> bool:
    """The assistant put this row alone to the user, who has named no other since."""
    for source in reversed(spoken):
        by_value = {row.value for row in rows if source.passage.find(row.value)}
        named = by_value or {row.value for row in rows if _where_named(row, rows, source)}
        if named and (source.answer or source.role == "user"):
            return all(value in own.value for value in named)
    return False


def _ambiguous(
    argument: Argument, rows: list[Row], common: frozenset[str], spoken: list[Source], found: Citation
) -> Verdict | None:
    if _is_lookup(argument):
        return None  # looking at one of several rows does no harm
    users = [source for source in spoken if source.role == "user"]
    explained = stems(f"{argument.tool.name} {argument.tool.description}") | _COURTESY | common
    explained = explained.union(*(row.stems for row in rows), *(stems(c.text) for o in argument.batch for c in o.said))
    explained = explained.union(
        *(stems(f"{c.name} {c.arguments}") for s in argument.transcript.results[-5:] for c in s.calls)
    )
    described = frozenset().union(*(row.stems for row in rows)) - stems(argument.tool.name)
    clauses = [stems(users[-1].passage.quote(clause)) for clause in users[-1].passage.clauses[:20]] if users else []
    is_named = any(described & user.passage.stems for user in users)
    unexplained = frozenset().union(*([clause for clause in clauses if clause & described] or clauses)) - explained
    if len(unexplained) > (2 if is_named else 0) or (
        users and (users[-1].passage.dates or users[-1].passage.times) and _has_dates(rows)
    ):
        return None  # the other words may pick a row in a way that is not read here
    labels = [row.label for row in rows]
    if len(set(labels)) < len(labels):
        labels = [f"{row.label} ({_difference(row, rows)})" for row in rows]
    choices = tuple(dict.fromkeys(labels))[:_MAX_CHOICES]
    return Verdict("ambiguous", "ask", f"{len(rows)} results fit what the user said", [found], "unfilled", choices)


def _has_dates(rows: list[Row]) -> bool:
    return any(re.search(r"\d-\d\d-\d|\d:\d\d", text) for row in rows for text in row.fields)


def _difference(row: Row, rows: list[Row]) -> str:
    shared = {text for other in rows if other is not row for text in other.fields}
    return next((text for text in row.fields if text not in shared), row.value)


def _rows_around(data: Any, value: str) -> list[Row]:
    """The rows of the first list in which one row has the value, in a field on which the rows differ."""
    for table in _tables(data):
        records = [item if isinstance(item, dict) else {"": item} for item in table]
        key = next(
            (
                key
                for record in records
                for key, field in record.items()
                if _is_text(field) and fold(str(field)) == value
            ),
            None,
        )
        rows = [_row(record, key) for record in records if _is_text(record.get(key))] if key is not None else []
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


def _is_text(field: Any) -> bool:
    return isinstance(field, str | int | float) and not isinstance(field, bool)


def _row(record: dict[str, Any], key: str) -> Row:
    others = {name: field for name, field in record.items() if name != key}
    fields = tuple(text[:200] for name, field in others.items() for text in _texts(name, field))
    named = [
        str(field) for name, field in record.items() if re.search("name|title|label|subject", name) and _is_text(field)
    ]
    label = named[0] if named else next((text for text in fields if re.search(r"[^\W\d]{3}", text)), str(record[key]))
    return Row(str(record[key]), fields, label[:80])


def _texts(name: str, field: Any) -> Iterator[str]:
    if field is True:
        yield name
    elif _is_text(field):
        yield str(field)
    elif isinstance(field, dict | list):
        for inner_name, inner in field.items() if isinstance(field, dict) else ((name, item) for item in field[:20]):
            yield from _texts(inner_name, inner)
