"""The kinds of value. Each folder says which parameters are of its kind, how people say such a value, and in
`examples.toml` which words must and must not support one."""

from askfirst.checker.kinds import (
    address,
    calendar,
    choice,
    code,
    duration,
    flag,
    identifier,
    name,
    number,
    setting,
    text,
)
from askfirst.checker.kinds.base import Matcher
from askfirst.checker.parsing.transcript import Transcript
from askfirst.checker.schema.leaves import Leaf

KINDS = (
    flag,
    code,
    duration,
    setting,
    choice,
    calendar,
    number,
    text,
    address,
    identifier,
    name,
)
"""The first to recognise a value has it."""


def matchers_for(leaf: Leaf, transcript: Transcript, may_compose: bool = True) -> list[Matcher]:
    """Usually one matcher; a timestamp has two, for its date and its time."""
    found = (kind.recognise(leaf, transcript) for kind in KINDS if may_compose or kind is not text)
    return next(filter(None, found))
