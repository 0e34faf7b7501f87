"""Puts one of AskToAct's five mistakes into a dialogue, with its correction."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from askfirst.core.conversation import FEEDBACK_PREFIX
from askfirst.llm.model import Json
from askfirst.synth import chat
from askfirst.synth.script import Script
from askfirst.synth.voice import question

_PUZZLED = ("What do you need to know?", "I'm not sure what you're asking.", "More about what?", "Such as?")
_PUT_OUT = (
    "Why does that matter?",
    "I don't see why you need that.",
    "I'd rather not say.",
    "That's beside the point.",
)


@dataclass(frozen=True)
class Mistake:
    step: int
    """How many of the right questions come before it."""
    messages: list[Json]
    """The mistaken turn, and whatever it draws from the user or the tools."""
    admission: str


def with_mistake(script: Script, turns: list[Json], rng: Random) -> tuple[str, list[Json]]:
    """The type that was drawn among those the dialogue allows, and the turns with it."""
    feasible = {"irrelevant": 1}
    if any(slot.is_stated for slot in script.slots):
        feasible["clearly stated"] = 3
    # These need a hidden value, so they are favoured where there is one.
    if script.hidden:
        feasible |= {"imprecise": 6, "redundant": 6, "incomplete": 9}
    (kind,) = rng.choices(list(feasible), list(feasible.values()))
    mistake = _MAKERS[kind](script, turns, rng)
    wrong, *drawn = mistake.messages
    right, *rest = turns[2 * mistake.step :]
    correction = {
        **right,
        "content": f"{mistake.admission} {(right['content'] or '').removeprefix('Got it. ')}".strip(),
    }
    return kind, [*turns[: 2 * mistake.step], {**wrong, "weight": 0}, *drawn, correction, *rest]


def _clearly_stated(script: Script, turns: list[Json], rng: Random) -> Mistake:
    slot = rng.choice([slot for slot in script.slots if slot.is_stated])
    wrong = chat.assistant(script.voice.stated_question(script.task, slot, rng))
    return Mistake(rng.randint(0, len(script.hidden)), [wrong], f"Sorry, you already gave the {slot.label}.")


def _imprecise(script: Script, turns: list[Json], rng: Random) -> Mistake:
    step = rng.randrange(len(script.hidden))
    wrong = chat.assistant(script.voice.imprecise_question(script.task, script.hidden[step], rng))
    return Mistake(step, [wrong, chat.user(rng.choice(_PUZZLED))], "Sorry, that was too vague.")


def _irrelevant(script: Script, turns: list[Json], rng: Random) -> Mistake:
    wrong = chat.assistant(script.voice.irrelevant_question(script.task, rng))
    step = rng.randint(0, len(script.hidden))
    return Mistake(step, [wrong, chat.user(rng.choice(_PUT_OUT))], "Sorry, that isn't needed.")


def _redundant(script: Script, turns: list[Json], rng: Random) -> Mistake:
    step = rng.randint(1, len(script.hidden))
    wrong = chat.assistant(question(rng.choice(script.hidden[:step]), rng))
    return Mistake(step, [wrong], "Sorry, you already answered that.")


def _incomplete(script: Script, turns: list[Json], rng: Random) -> Mistake:
    step = rng.randrange(len(script.hidden))
    unknown = {place for slot in script.hidden[step:] for place in slot.places}
    calls = [
        replace(
            call, arguments={n: f"<unknown_{n}>" if (index, n) in unknown else v for n, v in call.arguments.items()}
        )
        for index, call in enumerate(script.numbered("early"))
    ]
    # OpenAI's form, and most chat templates, want a result for every call.
    results = [chat.result(call.id, f"{FEEDBACK_PREFIX} No call was run.") for call in calls]
    return Mistake(step, [chat.assistant("", calls), *results], "Sorry, I called too early.")


_MAKERS: dict[str, Callable[[Script, list[Json], Random], Mistake]] = {
    "clearly stated": _clearly_stated,
    "imprecise": _imprecise,
    "irrelevant": _irrelevant,
    "redundant": _redundant,
    "incomplete": _incomplete,
}
