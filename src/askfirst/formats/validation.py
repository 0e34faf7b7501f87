"""Puts Pydantic's faults in one line."""

import pydantic


def describe(error: pydantic.ValidationError) -> str:
    fault = error.errors()[0]
    cause = "no such key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, (".".join(map(str, fault["loc"])), cause)))
