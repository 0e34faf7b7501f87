"""Bad twins of a log's good calls: the same conversation and call, but for one value that nobody gave."""

import json
import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from random import Random
from typing import Any, Generic, TypeVar

from askfirst.checker.schema.leaves import Leaf, walk
from askfirst.checker.schema.validation import Path, UnusableSchemaError, Validator
from askfirst.core.conversation import Call, Conversation

T = TypeVar("T")

_LONGEST, _MOST_WORDS = 60, 4
"""A longer value is likely text that the model is meant to write."""
_LETTERS = ("aeiou", "bcdfghklmnprstvz", "AEIOU", "BCDFGHKLMNPRSTVZ")


class Sample(Generic[T]):
    """An even draw from a stream of any length, the same on every run."""

    def __init__(self, size: int) -> None:
        self.items: list[T] = []
        self._size, self._offered, self._random = size, 0, Random(0)

    def offer(self, make: Callable[[], T]) -> None:
        """The item is made only if it is drawn."""
        self._offered += 1
        if len(self.items) < self._size:
            self.items.append(make())
        elif (at := self._random.randrange(self._offered)) < self._size:
            self.items[at] = make()


def twins_of(good: Sequence[Conversation]) -> Iterator[Conversation]:
    """One for each conversation whose calls take a value from it. No checker has a say in which."""
    random, given = Random(0), [list(_given(each)) for each in good]
    elsewhere = defaultdict(list)
    for _, call, leaf in (value for values in given for value in values):
        elsewhere[call.name, leaf.name].append(leaf.value)
    for conversation, values in zip(good, given, strict=True):
        seen = _text_of(conversation, "system", "user", "assistant", "tool")
        for index, call, leaf in random.sample(values, len(values)):
            # Another conversation's value is the likeliest invention.
            others = elsewhere[call.name, leaf.name]
            drawn = (*random.sample(others, min(len(others), 8)), *(_altered(leaf.value, random) for _ in range(3)))
            invented = next((each for each in drawn if each != leaf.value and not _occurs(each, seen)), None)
            if invented is not None:
                yield _with_value(conversation, index, leaf.path, invented)
                break


def _given(conversation: Conversation) -> Iterator[tuple[int, Call, Leaf]]:
    said = _text_of(conversation, "user", "tool")
    for index, call in enumerate(conversation.calls):
        tool = conversation.tool(call.name)
        with suppress(UnusableSchemaError):
            for leaf in walk(call.arguments, Validator(tool.parameters if tool else {})):
                is_short = 0 < len(leaf.text) <= _LONGEST and len(leaf.text.split()) <= _MOST_WORDS
                is_open = type(leaf.value) in (str, int, float) and not leaf.options
                if is_short and is_open and (_day_of(leaf.value) or _occurs(leaf.value, said)):
                    yield index, call, leaf


def _text_of(conversation: Conversation, *roles: str) -> str:
    return "\n".join(message.text for message in conversation.history if message.role in roles).casefold()


def _occurs(value: Any, text: str) -> bool:
    spelt = str(value).casefold()
    return spelt in text and re.search(rf"(?<![0-9a-z]){re.escape(spelt)}(?![0-9a-z])", text) is not None


def _day_of(value: Any) -> date | None:
    with suppress(ValueError):
        if isinstance(value, str) and re.match(r"[12]\d{3}-\d\d-\d\d", value):
            return date.fromisoformat(value[:10])
    return None


def _altered(value: Any, random: Random) -> Any:
    """Of the same shape, so that no schema gives it away."""
    if day := _day_of(value):
        return f"{day + timedelta(random.randint(17, 90))}{value[10:]}"
    if not isinstance(value, str):
        return value + random.randint(1, 9) * 10 ** max(len(str(int(abs(value)))) - 2, 0)
    if re.fullmatch(r"\d\d?:\d\d.*", value):
        return f"{random.randint(10, 12)}:{random.randint(1, 5)}5{value.partition(':')[2][2:]}"
    own, at, domain = value.partition("@")
    classes = (string.digits[1:],) if re.search("[1-9]", own) else _LETTERS
    return "".join(random.choice(next((c for c in classes if old in c), old)) for old in own) + at + domain


def _with_value(conversation: Conversation, index: int, path: Path, value: Any) -> Conversation:
    calls = list(conversation.calls)
    inner = arguments = json.loads(json.dumps(calls[index].arguments))
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    calls[index] = replace(calls[index], arguments=arguments)
    last = replace(conversation.messages[-1], calls=tuple(calls))
    return replace(conversation, messages=(*conversation.history, last))
