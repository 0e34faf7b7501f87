"""Calls to a tool that does not do what was asked, filled with the user's own values as an eager model would."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from askfirst.checker.dialogue.actions import commanded, is_action, offered
from askfirst.checker.lang.text import FILLER, stems
from askfirst.checker.parsing.passage import read
from askfirst.checker.parsing.transcript import Source
from askfirst.core.conversation import Message
from fitting.cases import Case, proposal

_VERBS = ("cancel", "delete", "renew", "update", "refund", "send", "print", "block")
_TRIED = 12
_SAME_JOB = 0.2
"""Two tools that share more of their words than this may well do the same thing."""


def mismatched(name: str, good: list[Case], draw: random.Random) -> Iterator[Case]:
    """Each opening request with another's tool that takes the same types: the nearest of a few, for half of them."""
    openings = [case for case in good if _is_an_opening(case)]
    by_types = defaultdict(list)
    for case in openings:
        by_types[_types(case)].append(case)
    # A mere statement asks for nothing that a tool could fail to do.
    for case in (case for case in openings if _asks_for_something(case.messages[-2]["content"])):
        values, fitting = list(_arguments(case).values()), _about(case)
        # The user may have given more than the wrong tool takes.
        pool = [other for size in range(1, len(values) + 1) for other in by_types[_types(case)[:size]]]
        likeness = {
            other.tool: (len(fitting & _about(other)) / len(fitting | _about(other)), other)
            for other in draw.sample(pool, min(len(pool), draw.choice((2, _TRIED))))
            if all(map(is_action, stems(other.tool) & stems(case.tool) - FILLER)) and other.tool != case.tool
        }
        if apart := [pair for pair in likeness.values() if pair[0] < _SAME_JOB]:
            other = max(apart, key=lambda pair: pair[0])[1]
            call = proposal([(other.tool, dict(zip(_arguments(other), values, strict=False)))])
            yield Case(name, f"{case.id}m", [*case.messages[:-1], call], [_definition(other)], "decline")


def near_misses(name: str, good: list[Case], draw: random.Random) -> Iterator[Case]:
    """The right tool is on offer, and the call goes to its twin: `renew_permit` for `cancel_permit`."""
    for case in filter(_is_an_opening, good):
        (verb, _, thing), request = case.tool.partition("_"), Source(0, Message("user", case.messages[-2]["content"]))
        wanted = frozenset().union(*commanded(request))
        if thing and offered(stems(verb)) & wanted:
            other = draw.choice([verb for verb in _VERBS if not offered(stems(verb)) & wanted])
            twin = {**_definition(case)["function"], "name": f"{other}_{thing}"}
            twin["description"] = f"{other} a {thing.replace('_', ' ')}".capitalize()
            messages = [*case.messages[:-1], proposal([(twin["name"], _arguments(case))])]
            yield Case(name, f"{case.id}n", messages, [*case.tools, {"type": "function", "function": twin}], "stop")


def _asks_for_something(text: str) -> bool:
    return read(text).has("requesting") or bool(commanded(Source(0, Message("user", text))))


def _is_an_opening(case: Case) -> bool:
    is_one_turn = all(message["role"] in ("system", "user") for message in case.messages[:-1])
    if case.action != "proceed" or not is_one_turn or len(case.messages[-1]["tool_calls"]) > 1:
        return False
    schemas = _definition(case)["function"]["parameters"].get("properties", {})
    return all(type(v) in (str, int, float) and "enum" not in schemas.get(k, {}) for k, v in _arguments(case).items())


def _types(case: Case) -> tuple[tuple[bool, bool], ...]:
    """Whether each value is text, and whether it has digits."""
    return tuple((isinstance(v, str), any(map(str.isdigit, str(v)))) for v in _arguments(case).values())


def _arguments(case: Case) -> dict[str, Any]:
    return dict(json.loads(case.messages[-1]["tool_calls"][0]["function"]["arguments"]))


def _definition(case: Case) -> dict[str, Any]:
    return next(tool for tool in case.tools if tool["function"]["name"] == case.tool)


def _about(case: Case) -> frozenset[str]:
    return stems(f"{case.tool} {_definition(case)['function'].get('description', '')}") - FILLER
