"""What each figure means, and which way is better. `terms.toml` holds the words."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from askfirst.evals.summary import Figure


@dataclass(frozen=True)
class Term:
    name: str
    means: str
    better: Literal["higher", "lower"] | None = None

    def verdict(self, change: Figure) -> Literal["better", "worse"] | None:
        """None where the interval allows that nothing changed."""
        low, high = change.interval or (0, 0)
        if self.better is None or low <= 0 <= high:
            return None
        return "better" if (low > 0) == (self.better == "higher") else "worse"


def term(metric: str) -> Term:
    """A breakdown, such as `accuracy/turn=2`, has the term of its metric."""
    return _terms()[metric.partition("/")[0]]


@cache
def _terms() -> dict[str, Term]:
    entries = tomllib.loads(files(__package__).joinpath("terms.toml").read_text("utf-8"))
    return {name: Term(name.replace("_", " "), **entry) for name, entry in entries.items()}
