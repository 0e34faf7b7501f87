"""How many requests a worker can have in hand. Each holds two connections, and so two open files."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from askfirst.proxy.errors import overloaded

_ENOUGH_FILES = 65_536
_SPARE_SHARE = 0.25
"""For idle connections, those that wait to be refused, second looks and the log."""


class Capacity:
    def __init__(self) -> None:
        self.most = int(_open_files() * (1 - _SPARE_SHARE) / 2)
        self._in_hand = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._in_hand >= self.most:
            raise overloaded(f"{self.most:,} requests are in hand, which is all that the limit on open files allows")
        self._in_hand += 1
        try:
            yield
        finally:
            self._in_hand -= 1


def _open_files() -> int:
    """Raises the soft limit, which is often only 1,024, as far as the hard one allows."""
    if sys.platform == "win32":
        return _ENOUGH_FILES
    import resource

    soft, hard = (
        _ENOUGH_FILES if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    # macOS refuses more than 10,240, whatever its hard limit says.
    for wanted in (min(hard, _ENOUGH_FILES), min(hard, 10_240)):
        with suppress(ValueError, OSError):
            if wanted > soft:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
            return max(wanted, soft)
    return soft
