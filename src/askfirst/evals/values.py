"""Compares a model's arguments with the right ones, with no help from the checker."""

import json
from typing import Any


def exact_text(value: Any) -> str:
    """For AskToAct's match by string, in which 5, 5.0 and "5" are one value."""
    return value if isinstance(value, str) else json.dumps(_whole(value), sort_keys=True, ensure_ascii=False)


def is_same(given: Any, wanted: Any) -> bool:
    """But for case and spacing."""
    return "".join(exact_text(given).casefold().split()) == "".join(exact_text(wanted).casefold().split())


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
