"""Random JSON seldom gets past a reader's first check, so faults are put into sound samples."""

import json

from hypothesis import strategies as st

GONE = object()
DEEP = "<deep>"
"""Stands for nesting that JSON can still parse, and that a function which walks it may not survive."""
JUNK = (
    *(GONE, None, True, 0, -1, 1.5, 10**30, 10**400, float("nan"), float("inf")),
    *("", "x", "{", "[]", "null", "\ud83d", "\x00", "[" * 2000, "9" * 5000),
    *([], [None], [[]], ["x"], [{}], {}, {"x": None}, {"type": []}, DEEP),
)


def dumps(value):
    return json.dumps(value).replace(f'"{DEEP}"', '{"a":' * 600 + "0" + "}" * 600)


def paths(value):
    yield ()
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from ((key, *path) for path in paths(item))


def replaced(value, path, junk):
    if not path:
        return junk
    items = dict(value if isinstance(value, dict) else enumerate(value))
    items[path[0]] = replaced(items[path[0]], path[1:], junk)
    kept = {key: item for key, item in items.items() if item is not GONE}
    return kept if isinstance(value, dict) else list(kept.values())


@st.composite
def damaged(draw, *samples):
    """One of the samples, with up to three of its parts removed or replaced."""
    value = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        if inner := list(paths(value))[1:]:
            value = replaced(value, draw(st.sampled_from(inner)), draw(st.sampled_from(JUNK)))
    return value


def jumbles(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map("".join)
