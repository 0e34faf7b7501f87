"""One pair from each request, in the mix of DiaTool-DPO's paper: the right trajectory, and a wrong one."""

import re
from dataclasses import dataclass
from random import Random

from askfirst.llm.model import Json
from askfirst.synth import chat
from askfirst.synth.dropped import Dropped
from askfirst.synth.jobs import Job
from askfirst.synth.queries import complete, incomplete, unfit
from askfirst.synth.recipe import Made, Recipe
from askfirst.synth.recorded import ending_of
from askfirst.synth.rejections import MOST_QUESTIONS, Fault, rejection
from askfirst.synth.script import Script
from askfirst.synth.states import state_path
from askfirst.synth.voice import Voice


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
    Pairing(1, "needless questions", "12+", 2089, 3092),
    Pairing(1, "refusal", "11", 2090, 562),
    Pairing(2, "call without asking", "134", 2089, 562),
    Pairing(2, "call after some questions", "12+34", 0, 2530),
    Pairing(2, "refusal", "11", 2089, 562),
    Pairing(3, "call", "134", 0, 567),
    Pairing(3, "questions then call", "12+34", 0, 562),
)
_QUERY_WEIGHTS = {1: 15, 2: 72, 3: 13}
"""Type 2 is favoured because many requests have nothing that can be hidden."""
_HARD_SHARE = 0.6


def make_pair(job: Job, recipe: Recipe) -> Made | Dropped:
    rng, voice = Random(recipe.seed_for(job)), recipe.new_voice()
    script = _query(job, recipe, voice, rng)
    query, chosen = 2 if script.exchanges else 1 if script.task.calls else 3, script.turns()
    if state_path(chosen) != ("11" if query == 3 else f"1{'2' * len(script.exchanges)}34"):
        return Dropped("a trajectory did not pass through the states of its type")
    if recipe.sampler and (found := recipe.sampler.rejection(script, chosen)):
        tag, rejected = f"sampled, against: {found[0]}", found[1]
    elif found := _by_rule(query, script, job, rng):
        tag, rejected = found
        if recipe.sampler:
            voice.notes["the sampled model made no sure mistake"] += 1
    else:
        return Dropped("no plausible value is known for a wrong call")
    # A right turn on the rejected side would be pushed down, so the turns that both share go in the prompt.
    shared = next(at for at, (right, wrong) in enumerate(zip(chosen, rejected, strict=False)) if right != wrong)
    row = pair_row(script, chosen[:shared], chosen[shared:], rejected[shared:], recipe)
    return Made(row, [f"type {query}, {tag}"], voice.notes)


def pair_row(script: Script, before: list[Json], chosen: list[Json], rejected: list[Json], recipe: Recipe) -> Json:
    ending = [] if recipe.stop_at_call or "tool_calls" not in chosen[-1] else _ending(script, chosen[-1])
    return {
        "prompt": [*script.task.opening, *before],
        "chosen": [*chosen, *ending],
        "rejected": rejected,
        "tools": script.task.tools,
    }


def _query(job: Job, recipe: Recipe, voice: Voice, rng: Random) -> Script:
    """The type that was drawn or, where the request does not allow it, type 1."""
    (query,) = rng.choices(list(_QUERY_WEIGHTS), list(_QUERY_WEIGHTS.values())) if job.task.calls else (3,)
    script = unfit(job, recipe, voice, rng) if query == 3 else None
    if query == 2:
        levels: list[tuple[int, ...]] = [(2, 3), (1,)] if rng.random() < _HARD_SHARE else [(1,)]
        script = incomplete(job, recipe, voice, rng, levels, required_only=True, count=MOST_QUESTIONS)
    return script or complete(job, recipe, voice)


def _by_rule(query: int, script: Script, job: Job, rng: Random) -> tuple[str, list[Json]] | None:
    """A pairing is drawn by the paper's counts, among those that can be made."""
    stated = sum(slot.is_stated for slot in script.slots)
    is_hard = len(script.exchanges) > 1 if query == 2 else query == 3 or (stated > 1 and rng.random() < _HARD_SHARE)
    weights = {
        each: weight for each in PAIRINGS if each.query == query and (weight := each.hard if is_hard else each.easy)
    }
    while weights:
        (pairing,) = rng.choices(list(weights), list(weights.values()))
        turns = rejection(pairing.rejected, script, is_hard, job.uses, rng)
        if turns and re.fullmatch(pairing.path, state_path(turns)):
            return f"{'hard' if is_hard else 'easy'}, against: {pairing.rejected}", turns
        del weights[pairing]
    return None


def _ending(script: Script, calling: Json) -> list[Json]:
    """Only the input's own results and words: made-up ones would teach a model to talk so."""
    if not (text := ending_of(script.task)):
        return []
    pairs = zip(calling["tool_calls"], script.task.results, strict=True)
    return [*(chat.result(call["id"], result) for call, result in pairs), chat.assistant(text)]
