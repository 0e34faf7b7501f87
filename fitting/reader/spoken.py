"""Pairs from SGD's annotations: people's own words against canonical values and intents."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askfirst.core.conversation import Tool
from askfirst.formats.sgd import Dialogue
from fitting.folds import is_held_out
from fitting.reader.pairs import Messages, Origin, Pair, leaf_of

Pools = dict[tuple[str, str], list[str]]
_CONVERTED = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
"""Which date or time was meant is for the rules. The reader learns only whether one was given."""
_KEPT = {"literal": 0.12, "converted": 0.04, "action": 0.07}
_PER_CLAIM = 16
"""Without a cap, a few common values such as "2 seats" would be most of the data."""


@dataclass(frozen=True)
class _Call:
    dialogue: Dialogue
    since: int
    at: int

    @property
    def function(self) -> dict[str, Any]:
        return dict(self.dialogue.messages[self.at]["tool_calls"][0]["function"])

    @property
    def arguments(self) -> dict[str, str]:
        return dict(json.loads(self.function["arguments"]))

    @property
    def tool(self) -> Tool:
        own = next(t["function"] for t in self.dialogue.tools if t["function"]["name"] == self.function["name"])
        return Tool(own["name"], own["description"], own["parameters"])

    @property
    def origin(self) -> Origin:
        return Origin("sgd", is_held_out(self.function["name"].partition("_")[0].lower()), "en")

    def acts(self) -> Iterator[tuple[int, bool, dict[str, Any]]]:
        """Those before the call, each with its turn and whether it is the user's."""
        for turn, acts in self.dialogue.acts.items():
            if turn < self.at:
                yield from ((turn, self.dialogue.messages[turn]["role"] == "user", act) for act in acts)

    def user_turns(self, first: int, last: int) -> list[int]:
        return [turn for turn in range(first, last) if self.dialogue.messages[turn]["role"] == "user"]

    def through(self, turn: int) -> Messages:
        """Half of the time without the tasks before this one, which cost time and teach little."""
        start = self.since + 2 if 0 < self.since < turn - 2 and self.at % 4 < 2 else 1
        return self.dialogue.messages[start : turn + 1]


def spoken_pairs(dialogues: list[Dialogue], draw: random.Random) -> Iterator[Pair]:
    calls, pools = [call for dialogue in dialogues for call in _calls(dialogue)], defaultdict(list)
    for call in calls:
        for name, value in call.arguments.items():
            pools[call.function["name"], name].append(value)
    counts: Counter[str] = Counter()
    for call in draw.sample(calls, len(calls)):
        for twins in filter(None, (list(_on_value(call, name, pools, draw)) for name in call.arguments)):
            counts[twins[0].claim] += 1
            yield from twins if counts[twins[0].claim] <= _PER_CLAIM else ()
        if draw.random() < _KEPT["action"]:
            yield from _on_action(call, draw.choice(calls), draw)


def _calls(dialogue: Dialogue) -> Iterator[_Call]:
    turns = [turn for turn, message in enumerate(dialogue.messages) if "tool_calls" in message]
    return (_Call(dialogue, since, at) for since, at in zip([0, *turns], turns, strict=False))


def _on_value(call: _Call, name: str, pools: Pools, draw: random.Random) -> Iterator[Pair]:
    """The value once it is given, and one twin: before it is given, or with another in its place."""
    value, tool = call.arguments[name], call.tool
    giving = [(turn, is_user, act) for turn, is_user, act in call.acts() if value in act["canonical_values"]]
    own = [each for each in giving if each[2]["slot"] == name] or giving
    if not own or own[-1][0] < call.since:
        return
    turn, is_user, act = next((each for each in reversed(own) if each[1]), own[-1])
    words, is_converted = act["values"][act["canonical_values"].index(value)], bool(_CONVERTED.fullmatch(value))
    is_literal = value.lower() in call.dialogue.messages[turn]["content"].lower()
    if draw.random() > (_KEPT["converted"] if is_converted else _KEPT["literal"] if is_literal else 1):
        return
    said = call.through(draw.choice(call.user_turns(turn, call.at)[:2]) if is_user else call.at - 1)
    description = tool.parameters["properties"].get(name, {}).get("description", "")
    quotation = words if words in call.dialogue.messages[turn]["content"] else call.dialogue.messages[turn]["content"]
    right = call.origin.value(said, tool, leaf_of(name, value, description), True, quotation)
    first = min(each[0] for each in (*own, *(each for each in giving if not value.isdigit() and len(value) > 5)))
    early = call.user_turns(call.since, first)[-2:]
    others = [other for other in _look_alikes(call, name, pools, draw) if other != value and other != "dontcare"]
    if early and (is_converted or not others or draw.random() < 0.6):
        yield right
        yield call.origin.value(call.through(draw.choice(early)), tool, leaf_of(name, value, description), False)
    elif others and not is_converted:
        yield right
        yield call.origin.value(said, tool, leaf_of(name, others[0], description), False)


def _look_alikes(call: _Call, name: str, pools: Pools, draw: random.Random) -> Iterator[str]:
    """The likeliest mistakes first: a value that was replaced, a sibling's, and then anybody's."""
    pool = pools[call.function["name"], name]
    earlier = (act for turn, _, act in call.acts() if turn > call.since and act["slot"] == name)
    yield from (value for act in earlier for value in act["canonical_values"])
    yield from (value for value in call.arguments.values() if value in pool)
    yield from draw.choices(pool, k=5)


def _on_action(call: _Call, other: _Call, draw: random.Random) -> Iterator[Pair]:
    """The tool once it is asked for, and one twin: while the user only browses, after a no, or in another's talk."""
    intent = call.function["name"].rpartition("_")[2]
    asking = [turn for turn, is_user, act in call.acts() if is_user and intent in act["canonical_values"]]
    said = call.through(asking[-1] if asking and asking[-1] > call.since and draw.random() < 0.6 else call.at - 1)
    yield call.origin.action(said, call.tool, {}, True)
    raised = [turn for turn, _, act in call.acts() if intent in act["canonical_values"]]
    early = call.user_turns(0, min(raised, default=0))
    refusals = [
        turn
        for turn, acts in call.dialogue.acts.items()
        if [act["act"] for act in acts][:1] == ["NEGATE_INTENT"] and len(acts) == 1
    ]
    offered = {act["canonical_values"][0] for t in refusals[:1] for act in call.dialogue.acts[t - 1] if act["values"]}
    if refused := [t["function"] for t in call.dialogue.tools if t["function"]["name"].rpartition("_")[2] in offered]:
        yield call.origin.action(
            call.through(refusals[0]), Tool(refused[0]["name"], refused[0]["description"]), {}, False
        )
    elif early and any(act["act"] == "CONFIRM" for turn, _, act in call.acts() if turn > call.since):
        yield call.origin.action(call.through(draw.choice(early)), call.tool, {}, False)
    elif not {t["function"]["name"][:4] for t in other.dialogue.tools} & {call.function["name"][:4]}:
        if other.origin == call.origin:
            yield call.origin.action(other.through(other.at - 1), call.tool, {}, False)
