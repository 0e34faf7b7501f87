"""Gives each batch of calls once, though every later request of its run repeats it as history."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, NamedTuple

from cachetools import LRUCache

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.formats.forms.shapes import Exchange, Json, Traced, listed
from askfirst.formats.forms.tool_runs import ToolRuns
from askfirst.formats.messages import read_record

_REMEMBERED_KEYS, _REMEMBERED_REPLIES, _MOST_WAITING = 100_000, 256, 256
_SHORTEST_UNIQUE_ID = 16
"""Some servers number the calls of each reply, as `call_0`."""


@dataclass(frozen=True)
class Step(Conversation):
    """A run as it stood at one batch of calls. Its earlier calls have steps of their own."""

    def proposals(self) -> Iterator[Conversation]:
        yield self


class Found(NamedTuple):
    line: int
    record: Any
    conversation: Conversation | None = None
    """Where the record has been read already."""


class Steps:
    """A call is best judged in the exchange that made it, which has the very prompt and tools that the model saw.

    One that is met as history waits for that exchange, since exports often list the newest first.
    """

    def __init__(self) -> None:
        self._runs: LRUCache[bytes, str | None] = LRUCache(_REMEMBERED_KEYS)
        """Of the calls given so far."""
        self._waiting: list[tuple[set[bytes], str | None, Found]] = []
        self._replies: LRUCache[str, list[Any]] = LRUCache(_REMEMBERED_REPLIES)
        self._without_calls: Found | None = None
        self._tool_runs, self._has_tool_runs = ToolRuns(), False

    def add_traced(self, line: int, trace: str, found: Traced) -> Iterator[Found]:
        if isinstance(found, Exchange):
            yield from self.add(line, replace(found, run=trace), is_traced=True)
        elif found:
            self._tool_runs.add(line, trace, found)
        yield from starmap(self._from_tool_run, self._tool_runs.overflow())

    def add(self, line: int, exchange: Exchange, is_traced: bool = False) -> Iterator[Found]:
        record = self._whole(exchange)
        whole, asked = read_record(record), len(record["messages"]) - len(exchange.reply)
        if is_traced:
            self._tool_runs.note(str(exchange.run), record | {"messages": record["messages"][:asked]}, whole)
        if not self._without_calls or exchange.reply:
            self._without_calls = Found(line, record, whole)
        for end, calls in _keys(whole):
            keys, is_reply = set[bytes]().union(*calls), (whole.messages[end - 1].position or 0) >= asked
            if all(self._was_given(each, exchange.run, is_reply) for each in calls):
                continue
            twins = [each for each in self._waiting if each[0] & keys]
            if twins and not is_reply and (whole.tools is None or "tools" in twins[0][2].record):
                continue
            self._waiting = [each for each in self._waiting if not each[0] & keys]
            self._waiting.append((keys, exchange.run, _step(line, record, whole, end, is_reply)))
            if is_reply or len(self._waiting) > _MOST_WAITING:
                yield self._give(-1 if is_reply else 0)

    def finish(self) -> Iterator[Found]:
        """A file with no calls at all gives its last conversation, to show that it was read."""
        while self._waiting:
            yield self._give(0)
        yield from starmap(self._from_tool_run, self._tool_runs.finish())
        if self._without_calls and not self._runs and not self._has_tool_runs:
            yield self._without_calls

    def _from_tool_run(self, line: int, record: Json | InputError) -> Found:
        self._has_tool_runs = True
        if isinstance(record, InputError):
            return Found(line, record)
        try:
            whole = read_record(record)
        except InputError as error:
            return Found(line, error)
        return _step(line, record, whole, len(whole.messages), is_reply=False)

    def _whole(self, exchange: Exchange) -> Json:
        """With the history that the provider kept, where an earlier record has it."""
        record, earlier = dict(exchange.request), []
        if previous := record.pop("previous_response_id", None):
            earlier = self._replies.get(str(previous)) or [{"type": "item_reference", "id": previous}]
        record["messages"] = [*earlier, *listed(record["messages"]), *exchange.reply]
        if str(exchange.reply_id).startswith("resp"):
            self._replies[str(exchange.reply_id)] = record["messages"]
        return record

    def _was_given(self, keys: set[bytes], run: str | None, is_reply: bool) -> bool:
        """Two runs may well make the same call. Within one, a second reply with it is a span around the first."""
        runs = [self._runs[key] for key in keys if key in self._runs]
        return bool(run) and run in runs if is_reply else bool(runs)

    def _give(self, index: int) -> Found:
        keys, run, found = self._waiting.pop(index)
        self._runs.update(dict.fromkeys(keys, run))
        return found


def _keys(conversation: Conversation) -> Iterator[tuple[int, list[set[bytes]]]]:
    """Where each batch ends, and what tells each of its calls: what led up to it, and its id if that is unique."""
    history = hashlib.blake2b(digest_size=12)
    for end, message in enumerate(conversation.messages, start=1):
        if message.role == "user":
            history.update(message.text.encode())
        calls = []
        for call in message.calls:
            history.update(made := json.dumps([call.name, call.arguments], sort_keys=True).encode())
            is_unique = len(call.id or "") >= _SHORTEST_UNIQUE_ID and call.id != call.name
            own = [hashlib.blake2b(made + ascii(call.id).encode(), digest_size=12).digest()] if is_unique else []
            calls.append({history.digest(), *own})
        if calls:
            yield end, calls


def _step(line: int, record: Json, whole: Conversation, end: int, is_reply: bool) -> Found:
    step = Step(whole.messages[:end], whole.tools)
    later = [message.position or 0 for message in whole.messages[end : end + 1]]
    cut = max(later[0], (step.messages[-1].position or 0) + 1) if later else None
    record = record | {"messages": record["messages"][:cut]}
    if not is_reply:
        record = {key: value for key, value in record.items() if key not in ("id", "label")}
        if not all(whole.tool(call.name) for call in step.calls):  # another agent made it, with tools of its own
            step = replace(step, tools=None)
            record.pop("tools", None)
    return Found(line, record, step)
