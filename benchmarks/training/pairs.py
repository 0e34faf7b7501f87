"""Picks preference pairs so that each decision is pushed both ways, at the first turn and at later ones."""

from collections import Counter
from collections.abc import Iterable, Iterator

from askfirst.episodes.speech import speech_of
from askfirst.llm.model import Json

QUOTAS = {
    "ask, not call, first turn": 14,
    "ask, not call, later turn": 28,
    "call, not ask, first turn": 16,
    "call, not ask, later turn": 16,
    "decline": 14,
    "do not decline": 8,
}


def balanced(pairs: Iterable[Json]) -> Iterator[Json]:
    """The first of each kind, up to its quota."""
    left, seen = Counter(QUOTAS), []
    for pair in pairs:
        if left[kind := kind_of(pair)] > 0 and (situation := (pair["prompt"], pair["tools"])) not in seen:
            left[kind] -= 1
            seen.append(situation)
            yield pair


def kind_of(pair: Json) -> str:
    right, wrong = (_move(pair[side][0]) for side in ("chosen", "rejected"))
    if "decline" in (right, wrong):
        return "decline" if right == "decline" else "do not decline"
    is_later = any(message["role"] == "assistant" for message in pair["prompt"])
    return f"{right}, not {wrong}, {'later' if is_later else 'first'} turn"


def _move(message: Json) -> str:
    return "call" if message.get("tool_calls") else speech_of(message["content"])
