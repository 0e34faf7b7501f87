"""Values that a hasty model might make up. Where no plausible one is known, there is none: nonsense teaches nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from typing import Any

from askfirst.checker.lang.text import squeeze, stems, words
from askfirst.episodes.tasks import Task
from askfirst.formats.plain import as_text
from askfirst.llm.model import Json
from askfirst.synth.chat import name_of

_MOST_NAMES = 2048
_MOST_FOR_A_NAME = 12
_LONGEST = 80
_EXAMPLE = re.compile(r"""(?i)(?:e\.g\.?|such as|for example|like)[,:]? ['"]([^'"]+)['"]""")
_ROUND_NUMBERS = (1, 2, 3, 5, 10, 20, 50, 100, 500, 1000, 5000, 10000, 100000)
_ALIKE_EVERYWHERE = stems("city country date year language currency company email")
"""Any tool's city will do for another's. Its `type` or `name` will not."""


@dataclass(frozen=True)
class Use:
    tool: str
    about: frozenset[str]
    value: Any


Uses = Mapping[str, tuple[Use, ...]]
"""By the name of a parameter, the values that the input passed for it most recently."""


def with_uses(known: Uses, tasks: Iterable[Task]) -> Uses:
    uses = dict(known)
    for task in tasks:
        tools = {name_of(tool): tool for tool in task.tools}
        for call in task.calls:
            for name, value in call.arguments.items():
                use = Use(call.name, _about(schema_of(tools[call.name], name)), value)
                if 0 < len(as_text(value)) <= _LONGEST and use not in uses.get(name, ()):
                    uses[name] = (*uses.pop(name, ()), use)[-_MOST_FOR_A_NAME:]
    return dict(list(uses.items())[-_MOST_NAMES:])


def schema_of(tool: Json, name: str) -> Json:
    properties = tool["function"]["parameters"].get("properties")
    schema = properties.get(name) if isinstance(properties, dict) else None
    return schema if isinstance(schema, dict) else {}


def guess(tool: Json, name: str, uses: Uses, rng: Random, right: Any = None, said: str = "") -> Any | None:
    """Neither the `right` value, nor one that was `said`."""
    true, heard = squeeze(as_text(right)) if right is not None else "", f" {' '.join(words(said))} "

    def is_new(value: Any) -> bool:
        own = squeeze(as_text(value))
        is_right = value == right or (isinstance(value, str) and true and (own in true or true in own))
        return not is_right and f" {' '.join(words(as_text(value)))} " not in heard

    for group in _candidates(tool, name, uses.get(name, ()), right):
        if new := [value for value in group if is_new(value) and (right is None or type(value) is type(right))]:
            return rng.choice(new)
    return None


def _candidates(tool: Json, name: str, uses: Iterable[Use], right: Any) -> Iterator[list[Any]]:
    """The most plausible first."""
    schema = schema_of(tool, name)
    if isinstance(options := schema.get("enum"), list):
        yield options
        return
    yield [use.value for use in uses if use.tool == name_of(tool)]
    yield _near(right, is_year=bool(stems("year") & (stems(name) | _about(schema))))
    if schema.get("type") == "string":
        yield _EXAMPLE.findall(str(schema.get("description")))
        about, is_common = _about(schema), bool(stems(name)) and stems(name) <= _ALIKE_EVERYWHERE
        alike = (use for use in uses if is_common or len(use.about & about - stems(name)) > 1)
        yield [use.value for use in alike if isinstance(use.value, str)]


def _near(right: Any, is_year: bool) -> list[Any]:
    """Of the same form and about the same size."""
    if isinstance(right, str):
        with suppress(ValueError, OverflowError):
            if re.fullmatch(r"\d{4}-\d\d-\d\d", right):
                return [str(date.fromisoformat(right) + timedelta(days)) for days in (1, 2, 7)]
        if re.fullmatch(r"\d\d:\d\d", right):
            return ["09:00", "12:00", "19:00"]
        return [str(number) for number in _near(int(right), is_year)] if re.fullmatch(r"[1-9]\d{0,8}", right) else []
    if isinstance(right, bool) or not isinstance(right, int | float):
        return []
    if is_year and 1000 < right < 2200:
        return [right - 1, right - 2, right - 5]
    if 0 < right < 1:
        return [0.05, 0.1, 0.5]
    return [type(right)(number) for number in _ROUND_NUMBERS if number / 3 <= right <= number * 3] or [right * 2]


def _about(schema: Json) -> frozenset[str]:
    return stems(str(schema.get("description", ""))) - stems("name type specific")
