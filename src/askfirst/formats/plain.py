"""Turns what callers pass, SDK objects included, into plain data."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from askfirst.core.errors import InputError


def as_plain(item: Any) -> Any:
    if hasattr(item, "model_dump") and not isinstance(item, type):
        return item.model_dump(exclude_none=True, by_alias=True, warnings=False)
    return item


def as_sequence(items: Any, name: str) -> list[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable) or hasattr(items, "model_dump"):
        raise InputError(f"{name} must be a list, not {type(items).__name__}")
    return list(items)


def as_text(value: Any) -> str:
    """Text that any library can take: JSON allows half of a surrogate pair, and tokenizers do not."""
    try:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"the content is not JSON data ({error})") from None
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
