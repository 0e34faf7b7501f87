"""Values that are placeholders whatever was said.

The policy also suspects "test", "my notes" and "12345", but it has the user's words to clear them with.
"""

import re
from typing import Any

_BLANK = re.compile(
    r"<[\w \-/]+>|\{+[\w \-]+\}+|\[[a-z _\-/]+\]|\.{3}|\?+|x{3,}|your[_-][\w-]+|\w+_here|placeholder"
    r"|unknown|n/a|tbd|unspecified|not (?:provided|specified|sure)|no idea|(?:i )?don'?t know",
    re.IGNORECASE,
)
_SPECIMEN = re.compile(
    r"string|(?:john|jane) doe|(?:user|email|name|example|someone|recipient)@example\.com|/?path/to/.*", re.IGNORECASE
)
_LONGEST = 200


def is_blank(value: Any) -> bool:
    """Not even the user can mean it."""
    return _is(_BLANK, value)


def is_placeholder(value: Any) -> bool:
    return is_blank(value) or _is(_SPECIMEN, value)


def _is(pattern: re.Pattern[str], value: Any) -> bool:
    return isinstance(value, str) and len(value) <= _LONGEST and pattern.fullmatch(value.strip()) is not None
