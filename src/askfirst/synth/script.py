"""Writes the turns that answer a request: a plan, the state of each value, the questions, and the calls.

Every kind of turn opens alike, and names each parameter before saying whether it is missing. A small model then
decides to ask at the point where it finds nothing to copy, and not with its first token.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from askfirst.checker.lang.text import words
from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth import chat
from askfirst.synth.exchanges import Exchange
from askfirst.synth.slots import Slot
from askfirst.synth.voice import Voice, giving_up, question, refusal


@dataclass(frozen=True)
class Script:
    """A step is one assistant turn. There is one for each exchange, and a last one that calls, refuses or gives up."""

    task: Task
    slots: Sequence[Slot]
    exchanges: Sequence[Exchange]
    voice: Voice
    seed: str
    """Each turn draws from it anew, so two trajectories agree for as long as they take the same steps."""
    with_plan: bool = True

    def turns(self) -> list[Json]:
        turns = []
        for step, exchange in enumerate(self.exchanges):
            turns.append(chat.assistant(spaced(self.opening(step), self.states(step), self.words(step))))
            turns.append(chat.user(exchange.reply or self._reply(step)))
        last = len(self.exchanges)
        text = spaced(self.opening(last), self.states(last), self.words(last))
        return [*turns, chat.assistant(text, () if self.missing(last) else self._numbered())]

    def missing(self, step: int) -> list[Slot]:
        asked = {slot for exchange in self.exchanges for slot in (*exchange.asked, *exchange.given)}
        given = {slot for exchange in self.exchanges[:step] for slot in exchange.given}
        return [slot for slot in self.slots if slot in asked - given]

    def opening(self, step: int) -> str:
        if not self.with_plan or (step and not self.exchanges[step - 1].given):
            return ""
        return "Got it." if step else f"Plan: {_plan(self.task.calls) or 'no tool fits'}."

    def states(self, step: int, missing: Sequence[Slot] | None = None) -> str:
        """Of the values that were open before this step, and of any other that is said to be missing."""
        missing = self.missing(step) if missing is None else missing
        was_open = self.missing(step - 1) if step else self.slots
        calls: dict[int, list[str]] = {}
        for slot in (slot for slot in self.slots if slot in was_open or slot in missing):
            state = "missing" if slot in missing else slot.shown
            calls.setdefault(slot.places[0][0], []).append(f"{slot.name}: {state}")
        listed = "; ".join(", ".join(states) for states in calls.values())
        return f"{listed[0].upper()}{listed[1:]}." if listed and self.with_plan else ""

    def words(self, step: int) -> str:
        """What is meant for the user."""
        rng = Random(f"{self.seed}:{step}")
        if step < len(self.exchanges):
            return spaced(self.exchanges[step].reason, question(self.exchanges[step].asked, rng))
        if missing := self.missing(step):
            return giving_up(missing, rng)
        return "" if self.task.calls else refusal(rng)

    def _reply(self, step: int) -> str:
        (slot,), rng = self.exchanges[step].given, Random(f"{self.seed}:{step}:reply")
        return self.voice.reply(self.task, self.words(step), slot, self.missing(step + 1), rng)

    def _numbered(self) -> list[Call]:
        """Ids go on from those in the context."""
        start = sum(len(message.get("tool_calls", ())) for message in self.task.context)
        taken = {call["id"] for message in self.task.context for call in message.get("tool_calls", ())}
        ids = (
            name for n in range(start + 1, 2 * start + len(self.task.calls) + 1) if (name := f"call_{n}") not in taken
        )
        return [replace(call, id=name) for call, name in zip(self.task.calls, ids, strict=False)]


def spaced(*texts: str) -> str:
    return " ".join(filter(None, texts))


def _plan(calls: Sequence[Call]) -> str:
    # What precedes a number is a service and its version.
    steps = Counter(" ".join(words(re.split(r"_\d+_(?=\w)", call.name)[-1])) for call in calls)
    return ", then ".join(step + {1: "", 2: " twice"}.get(times, f" {times} times") for step, times in steps.items())
