"""Sizes past which input is refused, set well above real logs."""

from typing import Any

MAX_RECORD_CHARACTERS = 16_000_000
"""One conversation as JSON, images included."""

MAX_RECORD_ITEMS = 1_000_000
"""JSON values in one record. Parsed, a small value takes some thirty times the memory of its text."""

MAX_HELD_CHARACTERS = 1_000_000_000
"""A file whose records are all held in memory at once."""

MAX_TEXT_CHARACTERS = 4_000_000
"""The text of one conversation: about a million tokens."""

MAX_MESSAGES = 20_000
MAX_NESTING = 64
MAX_VALUES = 5_000
"""Argument values in one batch of calls."""

_CONTAINERS = (dict, list, tuple)


def count_items(text: str | bytes | bytearray, start: int = 0) -> int:
    """About how many JSON values the text holds, without parsing it. Marks inside strings count too."""
    if not isinstance(text, str):
        return sum(text.count(mark, start) for mark in b",[{")
    return sum(text.count(mark, start) for mark in ",[{")


def nests_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, _CONTAINERS) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for item in level
            for child in (item.values() if isinstance(item, dict) else item)
            if isinstance(child, _CONTAINERS)
        ]
        if not level:
            return False
        if len(level) > MAX_NESTING:  # a structure that contains itself must not multiply
            level = list({id(item): item for item in level}.values())
    return True


def has_too_many_values(value: Any) -> bool:
    pending, count = [value], 0
    while pending and count <= MAX_VALUES:
        item = pending.pop()
        if isinstance(item, dict | list) and item:
            pending += item.values() if isinstance(item, dict) else item
        else:
            count += 1
    return count > MAX_VALUES
