"""Filters the stops, and counts them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import pydantic

from askfirst.formats.marks import Mark
from askfirst.proxy.review.index import Kind, Stop

_MOST_CHOICES = 300
"""Models invent tool names without end."""


class Filters(pydantic.BaseModel, frozen=True):
    mark: Mark | Literal["open"] | None = None
    action: str | None = None
    rule: str | None = None
    tool: str | None = None

    def missed_by(self, kind: Kind, mark: Mark | None) -> list[str]:
        return [name for name, values in _facets(kind, mark).items() if getattr(self, name) not in (None, *values)]


def counts(stops: Sequence[Stop], marks: Mapping[str, Mark], filters: Filters) -> dict[str, dict[str, int]]:
    """For each choice of each filter, how many stops it would show with the other filters as they are."""
    found: dict[str, Counter[str]] = {name: Counter() for name in (*Filters.model_fields, "overall")}
    for (kind, mark), count in Counter((stop.kind, marks.get(stop.digest)) for stop in stops).items():
        missed = filters.missed_by(kind, mark)
        found["overall"][mark or "open"] += count
        for name, values in _facets(kind, mark).items():
            if missed in ([], [name]):
                found[name].update(dict.fromkeys(values, count))
    return {name: dict(each.most_common(_MOST_CHOICES)) for name, each in found.items()}


def matching(stops: Sequence[Stop], marks: Mapping[str, Mark], filters: Filters, start: int) -> Iterator[int]:
    """Their numbers, from `start` on."""
    fits: dict[tuple[Kind, Mark | None], bool] = {}
    for number in range(start, len(stops)):
        key = (stops[number].kind, marks.get(stops[number].digest))
        if key not in fits:
            fits[key] = not filters.missed_by(*key)
        if fits[key]:
            yield number


def _facets(kind: Kind, mark: Mark | None) -> dict[str, tuple[str, ...]]:
    return {"mark": (mark or "open",), "action": (kind.action,), "rule": kind.rules, "tool": kind.tools}
