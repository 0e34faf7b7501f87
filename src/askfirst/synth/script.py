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
from askfirst.synth.slots import Slot
from askfirst.synth.voice import Voice, question, refusal


@dataclass(frozen=True)
class Script:
    task: Task
    slots: Sequence[Slot]
    voice: Voice
    seed: str
    """Each turn draws from it anew, so two trajectories agree for as long as they take the same steps."""
    with_plan: bool = True

    @property
    def hidden(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.is_hidden]

    def right(self) -> list[Json]:
        return self.asking(self.hidden) if self.task.calls else self.refusing()

    def refusing(self) -> list[Json]:
        return [chat.assistant(self._said("Plan: no tool fits.", refusal(Random(f"{self.seed}:refusal"))))]

    def asking(self, missing: Sequence[Slot], questions: int | None = None) -> list[Json]:
        """Asks for the missing values one by one, then calls. After `questions` of them it takes the rest as given."""
        asked = missing[:questions]
        turns, opening, open_slots = [], f"Plan: {_plan(self.task.calls)}.", list(self.slots)
        for index, slot in enumerate(asked):
            rng = Random(f"{self.seed}:{index}")
            text = question(slot, rng)
            turns.append(chat.assistant(self._said(_evaluation(opening, open_slots, missing[index:]), text)))
            turns.append(chat.user(self.voice.reply(self.task, text, slot, list(missing[index + 1 :]), rng)))
            opening, open_slots = "Got it.", list(missing[index:])
        return [*turns, chat.assistant(self._said(_evaluation(opening, open_slots, ()), ""), self.numbered("call"))]

    def numbered(self, prefix: str) -> list[Call]:
        """Ids go on from those in the context."""
        start = sum(len(message.get("tool_calls", ())) for message in self.task.context)
        taken = {call["id"] for message in self.task.context for call in message.get("tool_calls", ())}
        ids = (
            name
            for n in range(start + 1, 2 * start + len(self.task.calls) + 1)
            if (name := f"{prefix}_{n}") not in taken
        )
        return [replace(call, id=name) for call, name in zip(self.task.calls, ids, strict=False)]

    def _said(self, reasoning: str, text: str) -> str:
        return f"{reasoning} {text}".strip() if self.with_plan else text


def _plan(calls: Sequence[Call]) -> str:
    # What precedes a number is a service and its version.
    steps = Counter(" ".join(words(re.split(r"_\d+_(?=\w)", call.name)[-1])) for call in calls)
    return ", then ".join(step + {1: "", 2: " twice"}.get(times, f" {times} times") for step, times in steps.items())


def _evaluation(opening: str, slots: Sequence[Slot], missing: Sequence[Slot]) -> str:
    calls: dict[int, list[str]] = {}
    for slot in slots:
        calls.setdefault(slot.places[0][0], []).append(f"{slot.name}: {'missing' if slot in missing else slot.shown}")
    listed = "; ".join(", ".join(states) for states in calls.values())
    return f"{opening} {listed[0].upper()}{listed[1:]}." if listed else opening
