"""Adds up token counts across the attempts at one reply."""

from typing import Any

from askfirst.core.limits import MAX_NESTING
from askfirst.relay.events import Json


def add_usage(latest: Any, earlier: Any, depth: int = 0) -> Any:
    """Sums numbers at any depth. For anything else, such as a service tier, the latest stands."""
    if isinstance(latest, dict) and isinstance(earlier, dict) and depth < MAX_NESTING:
        return {key: add_usage(latest.get(key), earlier.get(key), depth + 1) for key in latest | earlier}
    if type(latest) in (int, float) and type(earlier) in (int, float):
        return latest + earlier
    return earlier if latest is None else latest


def with_usage(reply: Json, earlier: Json) -> Json:
    return reply | {"usage": add_usage(reply.get("usage"), earlier)} if earlier else reply
