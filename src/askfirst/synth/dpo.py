"""One DiaTool-DPO pair from each request: the right trajectory, and that of another type of query."""

import re
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth.dropped import Dropped
from askfirst.synth.endings import completion, forced_call
from askfirst.synth.hiding import Hider
from askfirst.synth.jobs import Job
from askfirst.synth.recipe import Made, Recipe
from askfirst.synth.script import Script
from askfirst.synth.slots import Slot, slots_of
from askfirst.synth.states import state_path
from askfirst.synth.voice import Voice

Fault = Literal[
    "needless questions", "refusal", "call without asking", "call after some questions", "call", "questions then call"
]


@dataclass(frozen=True)
class Pairing:
    query: int
    """1 complete, 2 missing required values, 3 no suitable tool."""
    rejected: Fault
    path: str
    """The pattern that the rejected trajectory's states must follow."""
    easy: int
    hard: int
    """The paper's counts, which serve as weights."""


PAIRINGS = (
    Pairing(1, "needless questions", "12+345", 2089, 3092),
    Pairing(1, "refusal", "11", 2090, 562),
    Pairing(2, "call without asking", "1345", 2089, 562),
    Pairing(2, "call after some questions", "12+345", 0, 2530),
    Pairing(2, "refusal", "11", 2089, 562),
    Pairing(3, "call", "1345", 0, 567),
    Pairing(3, "questions then call", "12+345", 0, 562),
)
_QUERY_WEIGHTS = {1: 25, 2: 60, 3: 15}
"""Type 2 is favoured because many requests have nothing that can be hidden."""
_HARD_SHARE = 0.6
_MOST_QUESTIONS = 3


class _NoHelp(Voice):
    """The user, asked for the values of a tool that has nothing to do with the request."""

    def reply(self, task: Task, question: str, slot: Slot, others: list[Slot], rng: Random) -> str:
        return rng.choice(("I don't know, you choose.", "Whatever you think.", "No idea. Use anything."))


def make_pair(job: Job, recipe: Recipe) -> Made | Dropped:
    seed, voice = f"{recipe.seed}:{job.task.id}", recipe.new_voice()
    rng = Random(seed)
    query, task, slots = _query(job, recipe, voice, rng)
    script = Script(task, slots, voice, seed, recipe.with_plan)
    stated = [slot for slot in slots if slot.is_stated]
    is_hard = len(script.hidden) > 1 if query == 2 else query == 3 or (len(stated) > 1 and rng.random() < _HARD_SHARE)
    pairings = [p for p in PAIRINGS if p.query == query and (stated or p.rejected != "needless questions")]
    (pairing,) = rng.choices(pairings, [each.hard if is_hard else each.easy for each in pairings])

    wrong = _forced(script, rng) if query == 3 else script
    if pairing.rejected == "questions then call" and not wrong.slots:
        pairing = pairings[0]
    chosen = _finished(script.right(), task, recipe)
    rejected = _finished(_rejected(pairing.rejected, wrong, is_hard, rng), wrong.task, recipe)
    right_path = "11" if query == 3 else f"1{'2' * len(script.hidden)}345"
    if chosen == rejected or not (_follows(chosen, right_path, recipe) and _follows(rejected, pairing.path, recipe)):
        return Dropped("a trajectory did not pass through the states of its type")
    row = {"prompt": task.opening, "chosen": chosen, "rejected": rejected, "tools": task.tools}
    return Made(row, [f"type {query}, {'hard' if is_hard else 'easy'}, against: {pairing.rejected}"], voice.notes)


def _query(job: Job, recipe: Recipe, voice: Voice, rng: Random) -> tuple[int, Task, list[Slot]]:
    """The type that was drawn or, where the request does not allow it, type 1."""
    (query,) = rng.choices(list(_QUERY_WEIGHTS), list(_QUERY_WEIGHTS.values())) if job.task.calls else (3,)
    if query == 3 and (task := recipe.without_fit(job, rng)):
        return 3, task, []
    hider, task = Hider(job.task, recipe.encoder, required_only=True), None
    if query == 2:
        task = voice.hide(hider, rng, (2, 3), _MOST_QUESTIONS) if rng.random() < _HARD_SHARE else None
        task = task or voice.hide(hider, rng, (1,))
        voice.notes.update([*hider.faults, *([] if task else ["no value could be hidden"])])
    return 2 if task else 1, task or job.task, slots_of(hider, task or job.task)


def _forced(script: Script, rng: Random) -> Script:
    task = replace(script.task, calls=(forced_call(script.task, rng),))
    return replace(script, task=task, slots=slots_of(Hider(task, None), task), voice=_NoHelp())


def _rejected(fault: Fault, script: Script, is_hard: bool, rng: Random) -> list[Json]:
    match fault:
        case "refusal":
            return script.refusing()
        case "call" | "call without asking":
            return script.asking([])
        case "call after some questions":
            return script.asking(script.hidden, rng.randrange(1, len(script.hidden)))
        case "questions then call":
            return script.asking(script.slots[:_MOST_QUESTIONS])
        case "needless questions":
            stated = [slot for slot in script.slots if slot.is_stated]
            asked = rng.sample(stated, min(len(stated), _MOST_QUESTIONS) if is_hard else 1)
            return script.asking([slot for slot in stated if slot in asked])


def _finished(turns: list[Json], task: Task, recipe: Recipe) -> list[Json]:
    return turns if recipe.stop_at_call or "tool_calls" not in turns[-1] else [*turns, *completion(task, turns[-1])]


def _follows(turns: list[Json], path: str, recipe: Recipe) -> bool:
    return re.fullmatch(path.removesuffix("5") if recipe.stop_at_call else path, state_path(turns)) is not None
