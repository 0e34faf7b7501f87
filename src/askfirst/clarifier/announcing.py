"""Tells the application's log, once for each cause, that calls go unchecked."""

import logging
import re

from askfirst.clarifier.feedback import plain
from askfirst.core import caches

logger = logging.getLogger("askfirst")

_PARTICULARS = re.compile(r"""\d[\d,]*|'[^']*'?(?!\w)|"[^"]*"?""")


def announce_unchecked(reason: str | None) -> None:
    if reason and not (earlier := _announced(_PARTICULARS.sub("", reason))):
        earlier.append(reason)
        logger.warning("tool calls are not checked: %s", plain(reason))


@caches.recent(256)
def _announced(cause: str) -> list[str]:
    return []
