"""The three things that a request can become: complete, short of values, or one that no tool fits."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from askfirst.episodes.tasks import Task
from askfirst.synth.exchanges import exchanges_of
from askfirst.synth.hiding import Hider
from askfirst.synth.jobs import Job
from askfirst.synth.recipe import Recipe
from askfirst.synth.recorded import Recorded, answers_of
from askfirst.synth.script import Script
from askfirst.synth.slots import slots_of
from askfirst.synth.toolsets import swapped, unrelated
from askfirst.synth.voice import Voice

_VAGUE_SHARE = 0.06
"""People mostly just leave a value out. Were "a certain city" usual, a model would learn to ask on "certain"."""


def complete(job: Job, recipe: Recipe, voice: Voice) -> Script:
    """A person's request whose answers do not join it stays as it was left."""
    task = job.task
    if isinstance(task, Recorded) and task.joined:
        task = replace(task.joined, tools=task.tools)
    return _script(Hider(task, None), task, job, recipe, voice)


def incomplete(
    job: Job,
    recipe: Recipe,
    voice: Voice,
    rng: Random,
    levels: Sequence[tuple[int, ...]],
    required_only: bool = False,
    count: int | None = None,
) -> Script | None:
    """As a person left it, or else at a level from the first group of `levels` that can be reached."""
    hider = Hider(job.task, recipe.encoder, required_only, may_blur=rng.random() < _VAGUE_SHARE)
    if answers_of(job.task):
        return _script(hider, job.task, job, recipe, voice)
    task = next((task for group in levels if (task := voice.hide(hider, rng, group, count))), None)
    voice.notes.update([*hider.faults, *([] if task else ["no value could be hidden"])])
    return _script(hider, task, job, recipe, voice) if task else None


def unfit(job: Job, recipe: Recipe, voice: Voice, rng: Random) -> Script | None:
    """The request with tools that do not fit it, as many as other requests have."""
    given = job.task
    if given.calls:
        task = swapped(
            Task(given.id, given.tools, given.request, given.calls, given.context), job.spares, recipe.encoder
        )
    else:
        tools = given.tools + unrelated(given, job.spares, job.usual_tools - len(given.tools), recipe.encoder)
        task = replace(given, tools=rng.sample(tools, len(tools)))
    return Script(task, [], [], voice, recipe.seed_for(job), recipe.with_plan) if task else None


def _script(hider: Hider, task: Task, job: Job, recipe: Recipe, voice: Voice) -> Script:
    slots = slots_of(hider, task)
    return Script(task, slots, exchanges_of(task, slots), voice, recipe.seed_for(job), recipe.with_plan)
