"""The writes that went to the server, by which a duplicate is known."""

import time
from collections import deque
from collections.abc import Awaitable
from dataclasses import dataclass, field
from uuid import uuid4

import anyio
from mcp import MCPError, types

from askfirst.integrations.mcp.drafts import Draft, digest
from askfirst.integrations.mcp.peers import Json
from askfirst.integrations.mcp.writes import Write

_MOST_RUNS = 1024
_NO_ANSWER = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT)


@dataclass(eq=False)
class Run:
    call: bytes
    """A digest of the tool's name and the arguments that ran."""
    write: Write
    ticket: str
    given: Json
    id: str = field(default_factory=lambda: uuid4().hex)
    result: Json | None = None
    """None until the server answers. If it never does, the write may have taken effect all the same."""
    ended: anyio.Event = field(default_factory=anyio.Event)
    ended_at: float = float("inf")


class Ledger:
    def __init__(self, window: float) -> None:
        self._window = window
        self._runs: deque[Run] = deque(maxlen=_MOST_RUNS)

    def original(self, name: str, draft: Draft) -> Run | None:
        """The run that this call would duplicate."""
        if (write := draft.write) is None or write.repeats == "freely":
            return None
        if replayed := next((run for run in reversed(self._runs) if run.ticket == draft.ticket), None):
            return replayed
        call, since, is_renewed, same = digest(name, draft.arguments), draft.arrived - self._window, False, []
        for run in reversed(self._runs):
            if run.call != call:
                is_renewed = is_renewed or run.write.renews(write)
            # Once the user has spoken again, it is for the check of the conversation to say what they want.
            elif run.ended_at > since and (run.result is None or (run.write.turn == write.turn and not is_renewed)):
                same.append(run)
        return same[0] if len(same) >= write.times else None

    def run(self, key: str | None) -> Run | None:
        return next((run for run in self._runs if run.id == key), None)

    async def record(self, name: str, draft: Draft, request: Awaitable[Json]) -> Json:
        """A write that the server refused, or that still waits for input, leaves no trace."""
        if draft.write is None:
            return await request
        self._runs.append(run := Run(digest(name, draft.arguments), draft.write, draft.ticket, draft.given))
        try:
            result = await request
            if result.get("isError") or result.get("resultType") == "input_required":
                self._forget(run)
            # Of a call that may repeat, it matters only that it came in between.
            run.result = {} if run.write.repeats == "freely" else result
            return result
        except MCPError as error:
            if error.code not in _NO_ANSWER:
                self._forget(run)
            raise
        finally:
            run.ended_at = time.monotonic()
            run.ended.set()

    def _forget(self, run: Run) -> None:
        if run in self._runs:
            self._runs.remove(run)
