"""The token counts of one reply that took several attempts."""

import re
from typing import Any

from askfirst.core.limits import MAX_NESTING
from askfirst.relay.events import Json

_OF_THE_CONTEXT = re.compile(r"(?:input|prompt|cache).*")
"""Clients read these as the size of their conversation, and compact it by them."""


def add_usage(latest: Any, earlier: Any, depth: int = 0) -> Any:
    """Sums what was written, at any depth. For the context, and for a service tier and the like, the latest stands."""
    if isinstance(latest, dict) and isinstance(earlier, dict) and depth < MAX_NESTING:
        spent = {
            key: count
            for key, count in earlier.items()
            if not (_OF_THE_CONTEXT.match(key) and latest.get(key) is not None)
        }
        if "total_tokens" in latest:
            spent["total_tokens"] = earlier.get("output_tokens", earlier.get("completion_tokens"))
        return {key: add_usage(latest.get(key), spent.get(key), depth + 1) for key in latest | spent}
    if type(latest) in (int, float) and type(earlier) in (int, float):
        return latest + earlier
    return earlier if latest is None else latest


def with_usage(reply: Json, earlier: Json) -> Json:
    return reply | {"usage": add_usage(reply.get("usage"), earlier)} if earlier else reply
