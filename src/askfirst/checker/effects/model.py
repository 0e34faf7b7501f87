"""The effect of one call."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

from askfirst.core.settings import Stakes

Deed = Literal["end", "discard", "pay", "send", "release"]
"""The ways of doing what cannot be taken back. Each language has a cue, such as `to_pay`, for how people ask for it."""


@dataclass(frozen=True)
class Effect:
    stakes: Stakes
    verb: str = ""
    """The word that decided, if one did."""
    deed: Deed | None = None
    is_aside: bool = False
    """The agent plans, waits, puts a question or hands over to a person. No request has to ask for that."""
    script: str = ""
    """The shell command or the SQL."""
    summary: str = ""
    """What the script does, in words that hold no secret of it."""
    targets: tuple[str, ...] = ()
    """The files, tables or other things that the script destroys or overwrites."""
    may_create: bool = False
    """Where the target does not exist, the script only makes it."""
    is_sweeping: bool = False
    """The script changes every row of a table, or removes by a wildcard."""

    @property
    def reads(self) -> bool:
        return self.stakes == "read"

    @property
    def is_final(self) -> bool:
        return self.stakes == "final"

    @property
    def rank(self) -> int:
        return get_args(Stakes).index(self.stakes)


READ, WRITE = Effect("read"), Effect("write")


def gravest(parts: Iterable[Effect], script: str) -> Effect:
    """The effect of a script is that of its gravest part."""
    return replace(max(parts, key=lambda part: (part.rank, part.is_sweeping), default=READ), script=script)
