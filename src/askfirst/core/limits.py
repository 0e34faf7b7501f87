"""Sizes past which input is refused, set well above real logs."""

from typing import Any

MAX_RECORD_CHARACTERS = 16_000_000
"""One conversation as JSON, images included."""

MAX_TEXT_CHARACTERS = 4_000_000
"""The text of one conversation: about a million tokens."""

MAX_MESSAGES = 20_000
MAX_NESTING = 64
MAX_VALUES = 5_000
"""Argument values in one batch of calls."""


def nests_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        # Keyed by identity, so that a structure that contains itself cannot multiply.
        containers = {id(item): item for item in level if isinstance(item, dict | list)}.values()
        if not containers:
            return False
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    return True
