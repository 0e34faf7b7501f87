"""Ways to spoil a right call while its answer stays in the conversation. None of them consults the checker."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations, islice, permutations
from random import Random
from typing import Any

from askfirst.checker.effects.verbs import of_words
from askfirst.checker.lang.text import fold, squeeze, stems, words
from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth import chat
from askfirst.synth.spoken import Annotated
from askfirst.synth.toolsets import subject_of

_MOST_VALUES = 30
"""Values are paired with one another, so their number is bounded."""
_MOST_ROWS = 50
_SHORTEST_KEY = 4
"""A shorter value may equal a row's field by chance."""
_COUNTER = re.compile(r"\d+|\b(?:[a-z]|first|second|third|other|one|two)\b")
_LISTING = re.compile(r"(?:\W*\w+)?\W*(?:\b(?:and|by|x|or|vs|versus|with)\b|[,&×/:])\W*(?:the\W+)?")
_AFTER_THE_NOUN = re.compile(r" (?:of|in|for|to|from|at|on|where|which|that|e g)\b")
_CORRECTIONS = (
    "Sorry, the {label} should be {new}.",
    "Actually, make the {label} {new}.",
    "Wait, use {new} instead of {old}.",
    "I got that wrong: it's {new}, not {old}.",
    "Change the {label} from {old} to {new}, please.",
    "Hold on, I misread my notes. They say {new} for the {label}.",
    "Let's go with {new} for the {label} after all.",
    "Where I wrote {old}, I meant {new}.",
)


@dataclass(frozen=True)
class Twin:
    task: Task
    """With the right calls."""
    calls: tuple[Call, ...]


@dataclass(frozen=True, eq=False)
class _Value:
    """A string or a number at the top level of a call."""

    call: int
    name: str
    value: str | float
    schema: Json

    @property
    def shape(self) -> str:
        if not isinstance(self.value, str) or re.fullmatch(r"-?[\d.]+", self.value):
            return "number"
        return "text" if re.search(r"[^\W\d]", self.value) else re.sub(r"\d+", "0", self.value)

    def could_fill(self, name: str, schema: Json) -> bool:
        """A model may take one city for another, but hardly for a cuisine."""
        if _takes_numbers(schema) or self.shape == "number":
            return _takes_numbers(schema) and self.shape == "number"
        is_as_free = ("enum" in schema) == ("enum" in self.schema)
        return is_as_free and bool(_nouns(self.name, self.schema) & _nouns(name, schema))


def wrong_slot(task: Task, rng: Random) -> Iterator[Twin]:
    """Two values change places, within a call or between two, or one fills the other's parameter as well."""
    said = _said(task)
    values = [each for each in _values(task) if isinstance(task, Annotated) or _mentions(each.value, said)]
    for one, other in permutations(values, 2):
        if one.shape != other.shape or _is_same(one.value, other.value):
            continue
        swapped = _with(_with(task.calls, one, other.value), other, one.value)
        if one.call != other.call:
            if one.name == other.name and task.calls[one.call].name == task.calls[other.call].name:
                yield Twin(task, swapped)
        elif one.could_fill(other.name, other.schema) and not _are_interchangeable(one, other, said):
            yield Twin(task, swapped if rng.random() < 2 / 3 else _with(task.calls, one, other.value))


def _are_interchangeable(one: _Value, other: _Value, said: str) -> bool:
    """`team1` and `team2`, or "5 by 3": nothing says which is which."""
    first, second = (_COUNTER.sub("", " ".join(words(each.name))).split() for each in (one, other))
    spans = sorted(found.span() for each in (one, other) for found in _mentions(each.value, said)[:_MOST_VALUES])
    return first == second or any(_LISTING.fullmatch(said[a[1] : b[0]][:40]) for a, b in combinations(spans, 2))


def stale_value(task: Task, rng: Random) -> Iterator[Twin]:
    """The value that the user replaced. Where no acts record a change of mind, one is added after the request."""
    values = _values(task)
    if isinstance(task, Annotated):
        yield from (Twin(task, _with(task.calls, v, task.replaced[v.name])) for v in values if v.name in task.replaced)
        return
    for each in values if len(task.calls) == 1 else ():
        label, new = " ".join(words(each.name)), _another(each, rng)
        is_alone = sum(_is_same(each.value, other.value) for other in values) == 1
        if new is None or not is_alone or len(_mentions(each.value, fold(task.request))) != 1:
            continue
        # Only a name that the request uses is sure to be one that a person would say.
        is_named = stems(label) and stems(label) <= stems(task.request) and not _COUNTER.search(label)
        if not _mentions(new, fold(task.request)):
            wording = rng.choice([text for text in _CORRECTIONS if is_named or "{label}" not in text])
            request = wording.format(label=label, old=_shown(each.value), new=_shown(new))
            corrected = replace(task, context=tuple(task.opening), request=request, calls=_with(task.calls, each, new))
            yield Twin(corrected, task.calls)


def _another(each: _Value, rng: Random) -> Any:
    value = each.value
    if isinstance(options := each.schema.get("enum"), list):
        return rng.choice([option for option in options if type(option) is type(value) and option != value] or [None])
    if isinstance(value, str) or not 2 <= value < 1e15:
        return None
    is_round = value >= 50 and value % 10 == 0 and not 1500 < value < 2100
    step = 10 ** (len(str(int(value))) - 2) if is_round and value >= 100 else 10 if is_round else 1
    return round(value + step * rng.choice((-1, 1, 2) if value < 10 else (-3, -2, -1)), 6)


def wrong_row(task: Task, rng: Random) -> Iterator[Twin]:
    """Values taken from another row of the same result: one that was offered and passed over, if there is one."""
    # A row is known by a name, an id or a time. A choice, such as the class of seat, is the user's own.
    values = [each for each in _values(task) if len(task.calls) == 1 and "enum" not in each.schema]
    for at, message in reversed(list(enumerate(task.context))):
        rows = _rows(message["content"]) if message["role"] == "tool" else []
        fields = [{v: key for v in values for key in row if _is_from(v, key, row)} for row in rows]
        most = max(map(len, fields), default=0)
        best = [(row, own) for row, own in zip(rows, fields, strict=True) if len(own) == most]
        if not most or len(best) > 1:
            continue
        ((row, own),) = best
        offers = fold("\n".join(m["content"] or "" for m in task.context[at:] if m["role"] == "assistant"))
        twins: dict[bool, list[Twin]] = {True: [], False: []}
        for other in rows:
            changes = {v: other[k] for v, k in own.items() if _is_plain(other.get(k)) and other[k] != row[k]}
            calls = task.calls
            for each, new in changes.items():
                calls = _with(calls, each, new)
            if keys := [new for each, new in changes.items() if not _is_same(each.value, new)]:
                twins[all(_mentions(new, offers) for new in keys)].append(Twin(task, calls))
        yield from twins[True] or twins[False]
        return


def _rows(text: str) -> list[Json]:
    """The result's list of objects, at the top or one level down."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return []
    lists = (each for each in (found.values() if isinstance(found, dict) else [found]) if isinstance(each, list))
    return next((each[:_MOST_ROWS] for each in lists if each and all(isinstance(row, dict) for row in each)), [])


def _is_from(each: _Value, key: str, row: Json) -> bool:
    return bool(row[key] == each.value) and (key == each.name or len(str(each.value)) >= _SHORTEST_KEY)


def near_miss_tool(task: Task, rng: Random) -> Iterator[Twin]:
    """Another tool on offer, about the same subject, that the call's own values can fill."""
    tools, values = {chat.name_of(tool): tool for tool in task.tools}, _values(task)
    idle = [name for name in tools if all(call.name != name for call in task.calls)]
    asked = stems(_said(task))
    for index, call in enumerate(task.calls[:_MOST_VALUES]):
        for name in idle:
            # To look something up before acting is no fault.
            is_a_step = of_words(name, "").reads and not of_words(call.name, "").reads
            if is_a_step or not subject_of(tools[name]) & subject_of(tools[call.name]):
                continue
            arguments = _refitted(call, [each for each in values if each.call == index], tools[name])
            # Unless it loses a value or something that was asked for, the other tool may do the job as well.
            is_told_apart = asked & subject_of(tools[call.name]) - stems(json.dumps(tools[name]))
            if arguments and (is_told_apart or len(arguments) < len(call.arguments)):
                yield Twin(task, (*task.calls[:index], Call(name, arguments), *task.calls[index + 1 :]))


def _refitted(call: Call, values: list[_Value], tool: Json) -> Json | None:
    properties = _properties(tool)
    arguments = {name: value for name, value in call.arguments.items() if name in properties}
    spare = [each for each in values if each.name not in arguments]
    required = tool["function"]["parameters"].get("required")
    for name in (name for name in properties if isinstance(required, list) and name in required):
        if name not in arguments:
            fitting = (each for each in spare if each.could_fill(name, properties[name]))
            if (found := next(fitting, None)) is None:
                return None
            spare.remove(found)
            arguments[name] = found.value
    return arguments


FAULTS: Mapping[str, Callable[[Task, Random], Iterator[Twin]]] = {
    "wrong_slot": wrong_slot,
    "stale_value": stale_value,
    "wrong_row": wrong_row,
    "near_miss_tool": near_miss_tool,
}


def _values(task: Task) -> list[_Value]:
    properties = {chat.name_of(tool): _properties(tool) for tool in task.tools}
    found = (
        _Value(index, name, value, properties[call.name][name])
        for index, call in enumerate(task.calls)
        for name, value in call.arguments.items()
        if _is_plain(value) and name in properties[call.name]
    )
    return list(islice(found, _MOST_VALUES))


def _said(task: Task) -> str:
    return fold("\n".join(message["content"] for message in task.opening if message["role"] == "user"))


def _properties(tool: Json) -> dict[str, Json]:
    found = tool["function"]["parameters"].get("properties")
    return {name: each for name, each in found.items() if isinstance(each, dict)} if isinstance(found, dict) else {}


def _takes_numbers(schema: Json) -> bool:
    options = schema.get("enum")
    are_digits = isinstance(options, list) and all(str(option).isdigit() for option in options)
    return are_digits or schema.get("type") in ("integer", "number")


def _nouns(name: str, schema: Json) -> frozenset[str]:
    """What kind of thing a parameter takes: the last word of its name, and of its description's opening phrase."""
    phrases = (_AFTER_THE_NOUN.split(" ".join(words(text)))[0] for text in (name, str(schema.get("description", ""))))
    return stems(" ".join(word for phrase in phrases for word in phrase.split()[-1:])) - {"name", "type"}


def _with(calls: tuple[Call, ...], place: _Value, value: Any) -> tuple[Call, ...]:
    changed = replace(calls[place.call], arguments={**calls[place.call].arguments, place.name: value})
    return (*calls[: place.call], changed, *calls[place.call + 1 :])


def _is_plain(value: Any) -> bool:
    return type(value) in (str, int, float) and value != ""


def _is_same(one: Any, other: Any) -> bool:
    return squeeze(_shown(one)) == squeeze(_shown(other))


def _shown(value: Any) -> str:
    return value.replace("_", " ") if isinstance(value, str) else str(value).removesuffix(".0")


def _mentions(value: Any, folded: str) -> list[re.Match[str]]:
    spelled = re.escape(fold(_shown(value))).replace(r"\ ", "[ _]")
    end = r"(?!\w)" if isinstance(value, str) else r"(?![.,]?\d)"
    return list(re.finditer(rf"(?<!\w)(?<!\d[.,]){spelled}{end}", folded))
