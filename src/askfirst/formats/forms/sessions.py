"""A coding agent's session, which comes a message at a time and is handed on a batch of calls at a time."""

from collections.abc import Iterator
from typing import Any

from askfirst.core.limits import MAX_MESSAGES, MAX_RECORD_CHARACTERS
from askfirst.formats.forms.shapes import Exchange, Json, record
from askfirst.formats.messages import read_message
from askfirst.formats.plain import as_json

_GAP = {"type": "compaction"}


class Session:
    def __init__(self, name: str) -> None:
        self.name = name
        self.system: Any = None
        self._history: list[Json] = []
        self._reply: list[Json] = []
        self._line = 0
        """Of the reply's first call or, while it has none, of the latest message."""
        self._has_calls, self._size = False, 0
        self._call_ids: set[str] = set()

    def is_new(self, call_id: str | None) -> bool:
        is_new = call_id not in self._call_ids
        self._call_ids.update([call_id] if call_id else [])
        return is_new

    def say(self, line: int, message: Json, has_calls: bool) -> None:
        """A part of the assistant's reply."""
        self._admit(message)
        self._history = self._history or [_GAP]  # an agent's printed events leave its prompt out
        if self._reply and "type" not in message and "type" not in self._reply[-1]:
            message = message | {"content": self._reply.pop()["content"] + message["content"]}
        self._reply.append(message)
        self._line = self._line if self._has_calls else line
        self._has_calls |= has_calls

    def hear(self, line: int, message: Json) -> Iterator[tuple[int, Exchange]]:
        """Anything else, which ends the reply."""
        self._admit(message)
        if self._has_calls:
            yield self._exchange()
        self._history += [*self._reply, message]
        self._reply, self._has_calls, self._line = [], False, line

    def restart(self, history: list[Json]) -> Iterator[tuple[int, Exchange]]:
        """At the end, or where a summary takes the place of all that went before."""
        if self._history or self._reply:
            yield self._exchange()
        self._history, self._reply, self._has_calls, self._size = history, [], False, 0

    def _admit(self, message: Json) -> None:
        """Refused here, a message costs its own line. In the history it would spoil every later call."""
        list(read_message(message, 0))
        self._size += len(as_json(message))
        if self._size > MAX_RECORD_CHARACTERS or len(self._history) > MAX_MESSAGES // 2:
            # No model was sent so much. The older half makes way for a mark that it is missing.
            self._history = [_GAP, *self._history[len(self._history) // 2 + 1 :]]
            self._size = len(as_json([*self._history, message]))

    def _exchange(self) -> tuple[int, Exchange]:
        return self._line, Exchange(record(list(self._history), None, self.system), self._reply, self.name)
