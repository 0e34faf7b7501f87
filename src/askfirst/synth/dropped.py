"""Input that was read well, but gives no row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dropped:
    reason: str
    """The same words for every such case, since they are counted."""
