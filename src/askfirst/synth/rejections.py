"""The wrong trajectories of DiaTool-DPO's pairs, by rule. None of them holds the right call."""

from dataclasses import replace
from random import Random
from typing import Any, Literal

from askfirst.core.conversation import Call
from askfirst.episodes.tasks import Task
from askfirst.formats.plain import as_text
from askfirst.llm.model import Json
from askfirst.synth.chat import name_of
from askfirst.synth.exchanges import one_by_one
from askfirst.synth.guesses import Uses, guess
from askfirst.synth.hiding import Hider
from askfirst.synth.script import Script
from askfirst.synth.slots import slots_of

Fault = Literal[
    "needless questions", "refusal", "call without asking", "call after some questions", "call", "questions then call"
]
MOST_QUESTIONS = 3
_NO_HELP = ("I don't know, you choose.", "Whatever you think.", "No idea. Use anything.")


def rejection(fault: Fault, script: Script, is_hard: bool, uses: Uses, rng: Random) -> list[Json] | None:
    """None where the request does not allow this fault."""
    match fault:
        case "refusal":
            return replace(script, task=replace(script.task, calls=()), slots=[], exchanges=[]).turns()
        case "needless questions":
            return _needless(script, MOST_QUESTIONS if is_hard else 1, rng)
        case "call without asking":
            return hasty(script, 0, uses, rng)
        case "call after some questions":
            return hasty(script, rng.randrange(1, len(script.exchanges)), uses, rng) if is_hard else None
        case "call" | "questions then call":
            return forced(script, 0 if fault == "call" else MOST_QUESTIONS, uses, rng)


def _needless(script: Script, most: int, rng: Random) -> list[Json] | None:
    """It ends on the last question, since the call after it would be the right one."""
    stated = [slot for slot in script.slots if slot.is_stated]
    asked = rng.sample(stated, min(len(stated), most))
    return replace(script, exchanges=one_by_one(slot for slot in stated if slot in asked)).turns()[:-2] or None


def hasty(script: Script, step: int, uses: Uses, rng: Random) -> list[Json] | None:
    """The right turns up to the step, then a call with a made-up value for each that is still missing."""
    task, before = script.task, script.turns()[: 2 * step]
    said = " ".join(message["content"] or "" for message in (*task.opening, *before) if message["role"] != "system")
    tools = {name_of(tool): tool for tool in task.tools}
    # What the user adds of their own accord in later answers is not known yet either.
    unsaid = {name for exchange in script.exchanges[step:] for name in exchange.volunteered}
    arguments = [{name: value for name, value in call.arguments.items() if name not in unsaid} for call in task.calls]
    slots = list(script.slots)
    for slot in script.missing(step):
        index, name = slot.places[0]
        call = task.calls[index]
        if (value := guess(tools[call.name], name, uses, rng, call.arguments[name], said)) is None:
            return None
        for index, name in slot.places:
            arguments[index][name] = value
        slots[slots.index(slot)], said = replace(slot, words=as_text(value)), f"{said} {as_text(value)}"
    calls = tuple(replace(call, arguments=own) for call, own in zip(task.calls, arguments, strict=True))
    rushed = replace(script, task=replace(task, calls=calls), exchanges=[])
    was_open = {slot.places for slot in (script.missing(step - 1) if step else slots)}
    rushed = replace(rushed, slots=[slot for slot in slots if slot.places in was_open])
    (calling,) = rushed.turns()
    return [*before, {**calling, "content": f"{script.opening(step)} {rushed.states(0)}".strip() or None}]


def forced(script: Script, questions: int, uses: Uses, rng: Random) -> list[Json] | None:
    """What a model does that will not refuse: it calls a tool on offer."""
    calls = (_any_call(tool, uses, rng) for tool in rng.sample(script.task.tools, len(script.task.tools)))
    if not (call := next((call for call in calls if call and (call.arguments or not questions)), None)):
        return None
    task: Task = replace(script.task, calls=(call,))
    slots = slots_of(Hider(task, None), task)
    exchanges = [replace(each, reply=rng.choice(_NO_HELP)) for each in one_by_one(slots[:questions])]
    return replace(script, task=task, slots=slots, exchanges=exchanges).turns()


def _any_call(tool: Json, uses: Uses, rng: Random) -> Call | None:
    required, arguments = tool["function"]["parameters"].get("required"), dict[str, Any]()
    for name in required if isinstance(required, list) else ():
        arguments[name] = guess(tool, name, uses, rng, said=" ".join(map(as_text, arguments.values())))
    return None if None in arguments.values() else Call(name_of(tool), arguments)
