"""Says how far a run has come, in lines that suit a terminal and a log alike."""

import sys
import time
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 15


class Progress:
    def __init__(self, label: str, tokens: list[int], done: int = 0) -> None:
        """`tokens` is the size of each unit of work, of which `done` were finished by an earlier run."""
        self._label, self._tokens, self._first = label, tokens, done
        self._started = time.monotonic()
        self._next_line = self._started

    def show(self, done: int, note: str = "") -> None:
        if (now := time.monotonic()) < self._next_line and done < len(self._tokens):
            return
        self._next_line = now + _SECONDS_BETWEEN_LINES
        rate = sum(self._tokens[self._first : done]) / max(now - self._started, 1e-9)
        left = timedelta(seconds=round(sum(self._tokens[done:]) / rate))
        parts = (f"{self._label} {done}/{len(self._tokens)}", note, f"{rate:,.0f} tokens/s", f"{left} left")
        print(", ".join(filter(None, parts)), file=sys.stderr, flush=True)
