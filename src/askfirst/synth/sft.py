"""One AskToAct dialogue from each request."""

from dataclasses import replace
from random import Random

from askfirst.synth.exchanges import with_evasion
from askfirst.synth.jobs import Job
from askfirst.synth.mistakes import chance_of_mistake, with_mistake
from askfirst.synth.queries import complete, incomplete, unfit
from askfirst.synth.recipe import Made, Recipe
from askfirst.synth.recorded import answers_of

_SWAPPED_SHARE = 0.15
_HIDDEN_SHARE = 0.8
"""Of the rest, where anything can be hidden. A dialogue with questions ends in a call too, so it teaches both."""
_EVASIVE_SHARE = 0.2


def make_dialogue(job: Job, recipe: Recipe) -> Made:
    rng, voice = Random(recipe.seed_for(job)), recipe.new_voice()
    script = unfit(job, recipe, voice, rng) if not job.task.calls or rng.random() < _SWAPPED_SHARE else None
    if not script and rng.random() < _HIDDEN_SHARE:
        script = incomplete(job, recipe, voice, rng, [(1, 2, 3)])
    script = script or complete(job, recipe, voice)
    task = script.task
    if answers_of(task):
        tags = ["values missing, as a person left them"]
    else:
        tags = [f"values missing, level {task.level}" if task.hidden else "complete" if task.calls else "no tool fits"]
    if script.exchanges and rng.random() < _EVASIVE_SHARE:
        manner, exchanges = with_evasion(script.exchanges, rng)
        script = replace(script, exchanges=exchanges)
        tags.append(f"with a user who {manner}")
    turns = script.turns()
    # Drawn apart, so that the share of errors changes nothing else.
    if (rng := Random(f"{script.seed}:error")).random() < chance_of_mistake(script, recipe.errors):
        kind, turns = with_mistake(script, turns, rng)
        tags.append(f"with an error: {kind}")
    return Made({"messages": [*task.opening, *turns], "tools": task.tools}, tags, voice.notes)
