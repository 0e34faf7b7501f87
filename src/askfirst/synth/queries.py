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
from askfirst.synth.script import Script, spaced
from askfirst.synth.slots import slots_of
from askfirst.synth.toolsets import swapped, unrelated
from askfirst.synth.turns import stands_alone
from askfirst.synth.voice import Voice

_VAGUE_SHARE = 0.06
"""People mostly just leave a value out. Were "a certain city" usual, a model would learn to ask on "certain"."""
_IN_REQUEST_SHARE = 0.6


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


def told_early(script: Script, step: int, job: Job, recipe: Recipe, rng: Random) -> Script | None:
    """The same dialogue up to the step, but with every value that is then missing given along the way."""
    if not step:
        return None if (whole := complete(job, recipe, script.voice)).task.hidden else whole
    before, missing = script.exchanges[:step], script.missing(step)
    if not answers_of(script.task):
        hider = Hider(job.task, recipe.encoder, required_only=True, may_blur=False)
        hidden = {place for each in before for slot in each.given for place in slot.places}
        phrases = [each for each in hider.candidates if (each.values[0].call, each.values[0].name) in hidden]
        task = hider.without(phrases, rng) if len(phrases) == step else None
        return _script(hider, task, job, recipe, script.voice) if task else None
    answers = [each.reply for each in script.exchanges[step:]]
    if not all(map(stands_alone, answers)):
        return None
    # A value that was asked for cannot have been in the request.
    if rng.random() < _IN_REQUEST_SHARE and not any(slot in each.asked for each in before for slot in missing):
        return replace(
            script, task=replace(script.task, request=spaced(script.task.request, *answers)), exchanges=before
        )
    last = replace(before[-1], given=(*before[-1].given, *missing), reply=spaced(before[-1].reply, *answers))
    return replace(script, exchanges=[*before[:-1], last])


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
