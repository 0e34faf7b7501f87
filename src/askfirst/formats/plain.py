"""Turns what callers pass, SDK objects included, into plain data."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from askfirst.core.errors import InputError


def as_plain(item: Any) -> Any:
    if hasattr(item, "model_dump") and not isinstance(item, type):
        return item.model_dump(exclude_none=True, by_alias=True, warnings=False)
    return item


def as_sequence(items: Any, name: str, limit: int | None = None) -> list[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable) or hasattr(items, "model_dump"):
        raise InputError(f"{name} must be a list, not {type(items).__name__}")
    read = list(islice(items, None if limit is None else limit + 1))
    if limit is not None and len(read) > limit:
        raise InputError(f"{name} is over the limit of {limit:,} items")
    return read


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_encodable)


def _encodable(value: Any) -> Any:
    plain = as_plain(value)
    return dict(plain) if isinstance(plain, Mapping) else str(value)


def without_surrogates(data: Any) -> Any:
    """Parsed JSON, with its keys and strings as `as_text` would leave them."""
    text = as_json(data)
    return data if (clean := as_text(text)) == text else json.loads(clean)


def as_text(value: Any) -> str:
    """Text that any library can take: JSON allows half of a surrogate pair, and tokenizers do not."""
    try:
        text = value if isinstance(value, str) else as_json(value)
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"the content is not JSON data ({error})") from None
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
