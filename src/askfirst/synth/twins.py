"""Two pairs from each request, which differ only in what decides the next turn: what one chooses, the other rejects.

Pairs that all lean one way teach a model to ask, call or refuse more everywhere. Between twins, that cancels.
"""

from dataclasses import dataclass, replace
from random import Random

from askfirst.llm.model import Json
from askfirst.synth.dpo import pair_row
from askfirst.synth.dropped import Dropped
from askfirst.synth.exchanges import in_two
from askfirst.synth.jobs import Job
from askfirst.synth.queries import complete, incomplete, told_early, unfit
from askfirst.synth.recipe import Made, Recipe
from askfirst.synth.rejections import MOST_QUESTIONS, forced, hasty
from askfirst.synth.script import Script
from askfirst.synth.voice import Voice

_UNFIT_SHARE = 0.35
_LATER_SHARE = 0.9
"""Of the dialogues with several questions. After one answer, a model is the most apt to call too soon."""


@dataclass(frozen=True)
class Choice:
    """Both sides start at this step of the script."""

    kind: str
    script: Script
    step: int
    chosen: list[Json]
    rejected: list[Json]


def make_twins(job: Job, recipe: Recipe) -> Made | Dropped:
    rng, voice = Random(recipe.seed_for(job)), recipe.new_voice()
    choices = _on_tools(job, recipe, voice, rng) if not job.task.calls or rng.random() < _UNFIT_SHARE else []
    if not (choices := choices or (_on_values(job, recipe, voice, rng) if job.task.calls else [])):
        return Dropped("no twins: no value can be left out, or none invented")
    choices = [_with_own_mistake(choice, recipe, voice) for choice in choices]
    first, *twin = (
        pair_row(each.script, each.script.turns()[: 2 * each.step], each.chosen, each.rejected, recipe)
        | {"group": job.task.id}
        for each in choices
    )
    return Made(first, [each.kind for each in choices], voice.notes, *twin)


def _on_values(job: Job, recipe: Recipe, voice: Voice, rng: Random) -> list[Choice]:
    """The questions stop short of the call, so that the twins weigh the same."""
    lacking = incomplete(job, recipe, voice, rng, [(2, 3), (1,)], required_only=True, count=MOST_QUESTIONS)
    if not lacking:
        return []
    if len(lacking.exchanges) == 1:
        lacking = replace(lacking, exchanges=in_two(lacking.exchanges[0], lacking.task))
    count = len(lacking.exchanges)
    later = rng.sample(range(1, count), count - 1) if rng.random() < _LATER_SHARE else []
    for step in (*later, 0):
        if (whole := told_early(lacking, step, job, recipe, rng)) and (wrong := hasty(lacking, step, job.uses, rng)):
            questions, turn = lacking.turns()[2 * step : -2], "a later turn" if step else "the first turn"
            return [
                Choice(f"ask, and not call, at {turn}", lacking, step, questions, wrong[-1:]),
                Choice(f"call, and not ask, at {turn}", whole, step, whole.turns()[-1:], questions),
            ]
    return []


def _on_tools(job: Job, recipe: Recipe, voice: Voice, rng: Random) -> list[Choice]:
    """A request that came with no call has no tool that fits, and so no twin."""
    # A model that learns to ask for values will also ask for those of a tool that does not fit, so prefer that twin.
    lacking = incomplete(job, recipe, voice, rng, [(1, 2, 3)], required_only=True) if job.task.calls else None
    refusing = unfit(replace(job, task=lacking.task) if lacking else job, recipe, voice, rng)
    if not refusing or not (wrong := forced(refusing, int(bool(lacking)), job.uses, rng)):
        return []
    refusal, move = refusing.turns(), "ask" if lacking else "call"
    refuse = Choice(f"refuse, and not {move}", refusing, 0, refusal, wrong[:1])
    if not job.task.calls:
        return [refuse]
    fitting = lacking or complete(job, recipe, voice)
    return [refuse, Choice(f"{move}, and not refuse", fitting, 0, fitting.turns()[:1], refusal)]


def _with_own_mistake(choice: Choice, recipe: Recipe, voice: Voice) -> Choice:
    if not recipe.sampler:
        return choice
    if not (found := recipe.sampler.rejection(choice.script, choice.script.turns(), [choice.step])):
        voice.notes["the sampled model made no sure mistake"] += 1
        return choice
    return replace(choice, kind=f"sampled, against: {found[0]}", rejected=found[1][-1:])
