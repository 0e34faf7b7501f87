"""One AskToAct dialogue from each request."""

from random import Random

from askfirst.synth.hiding import Hider
from askfirst.synth.jobs import Job
from askfirst.synth.mistakes import with_mistake
from askfirst.synth.recipe import Made, Recipe
from askfirst.synth.script import Script
from askfirst.synth.slots import slots_of

_SWAPPED_SHARE = 0.15
_HIDDEN_SHARE = 0.7
"""Of the rest, where anything can be hidden. A dialogue with questions ends in a call too, so it teaches both."""


def make_dialogue(job: Job, recipe: Recipe) -> Made:
    seed, voice = f"{recipe.seed}:{job.task.id}", recipe.new_voice()
    rng = Random(seed)
    if (not job.task.calls or rng.random() < _SWAPPED_SHARE) and (task := recipe.without_fit(job, rng)):
        slots, tags = [], ["no tool fits"]
    else:
        hider = Hider(job.task, recipe.encoder)
        is_to_hide = rng.random() < _HIDDEN_SHARE
        task = (is_to_hide and voice.hide(hider, rng, (1, 2, 3))) or job.task
        slots, tags = slots_of(hider, task), [f"values missing, level {task.level}" if task.hidden else "complete"]
        voice.notes.update(hider.faults)
        if is_to_hide and not task.hidden:
            voice.notes["no value could be hidden"] += 1
    script = Script(task, slots, voice, seed, recipe.with_plan)
    turns = script.right()
    # Drawn apart, so that the share of errors changes nothing else.
    if (rng := Random(f"{seed}:error")).random() < recipe.errors:
        kind, turns = with_mistake(script, turns, rng)
        tags.append(f"with an error: {kind}")
    return Made({"messages": [*task.opening, *turns], "tools": task.tools}, tags, voice.notes)
