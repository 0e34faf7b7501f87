"""Puts one of AskToAct's five mistakes into a dialogue, with its correction."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from askfirst.formats.plain import as_json
from askfirst.llm.model import Json
from askfirst.synth import chat
from askfirst.synth.exchanges import ALREADY_SAID
from askfirst.synth.script import Script, spaced
from askfirst.synth.slots import Slot
from askfirst.synth.voice import question

_WEIGHTS = {"clearly stated": 12, "imprecise": 14, "irrelevant": 6, "redundant": 38, "incomplete": 31}
"""Two kinds fit rows with no question too, so they weigh less here than their share of all mistakes."""
_NOTICED_BY_THE_USER = 0.35
"""Of the questions for a value that the assistant has. Other mistakes are corrected at once: were a puzzled user
the cue, a model would apologise for good questions too, and put them again."""


@dataclass(frozen=True)
class Mistake:
    step: int
    text: str
    admission: str
    reply: str = ""
    """What it draws from the user. With none, the assistant corrects itself in the same turn."""


def chance_of_mistake(script: Script, share: float) -> float:
    """Three of the five kinds need a question, so a dialogue with one has the higher odds."""
    odds = share * (3.5 if script.exchanges else 0.25 if _stated(script) else 0.1)
    return odds / (odds + 1 - share)


def with_mistake(script: Script, turns: list[Json], rng: Random) -> tuple[str, list[Json]]:
    """The type that was drawn among those the dialogue allows, and the turns with it."""
    allowed = {
        "clearly stated": _stated(script),
        "imprecise": script.exchanges,
        "irrelevant": True,
        "redundant": any(exchange.given for exchange in script.exchanges),
        "incomplete": script.exchanges,
    }
    kinds = [kind for kind in _WEIGHTS if allowed[kind]]
    (kind,) = rng.choices(kinds, [_WEIGHTS[kind] for kind in kinds])
    mistake = _MAKERS[kind](script, rng)
    step = mistake.step
    right, opening = turns[2 * step], script.opening(step)
    wrong, correction = (
        spaced(opening, mistake.text),
        spaced(mistake.admission, script.states(step), script.words(step)),
    )
    if mistake.reply:
        made = [{**chat.assistant(wrong), "weight": 0}, chat.user(mistake.reply), {**right, "content": correction}]
    else:
        made = [{**right, "content": spaced(wrong, correction), "mask": [[len(wrong) - len(mistake.text), len(wrong)]]}]
    return kind, [*turns[: 2 * step], *made, *turns[2 * step + 1 :]]


def _stated(script: Script) -> list[Slot]:
    return [slot for slot in script.slots if slot.is_stated]


def _steps(script: Script) -> list[int]:
    """Those that do not have to answer an evasion."""
    return [0, *(step for step, exchange in enumerate(script.exchanges, start=1) if exchange.given)]


def _asking_step(script: Script, rng: Random) -> int:
    return rng.choice([step for step in _steps(script) if step < len(script.exchanges)])


def _asked_again(script: Script, step: int, slot: Slot, text: str, rng: Random) -> Mistake:
    """As a model does it: it takes the value for missing, and so asks."""
    wrong = spaced(script.states(step, [slot, *script.missing(step)]), text)
    reply = rng.choice(ALREADY_SAID) if rng.random() < _NOTICED_BY_THE_USER else ""
    return Mistake(step, wrong, f"Sorry, you already gave the {slot.label}.", reply)


def _clearly_stated(script: Script, rng: Random) -> Mistake:
    slot = rng.choice(_stated(script))
    return _asked_again(
        script, rng.choice(_steps(script)), slot, script.voice.stated_question(script.task, slot, rng), rng
    )


def _redundant(script: Script, rng: Random) -> Mistake:
    step = rng.choice(_steps(script)[1:])
    slot = rng.choice([slot for exchange in script.exchanges[:step] for slot in exchange.given])
    return _asked_again(script, step, slot, question([slot], rng), rng)


def _imprecise(script: Script, rng: Random) -> Mistake:
    step = _asking_step(script, rng)
    text = script.voice.imprecise_question(script.task, script.exchanges[step].asked[0], rng)
    return Mistake(step, text, "Sorry, that was too vague.")


def _irrelevant(script: Script, rng: Random) -> Mistake:
    text = script.voice.irrelevant_question(script.task, rng)
    return Mistake(rng.choice(_steps(script)), text, "Sorry, that isn't needed.")


def _incomplete(script: Script, rng: Random) -> Mistake:
    """The call is only spoken of, since one in `tool_calls` would end the turn and be run."""
    step = _asking_step(script, rng)
    unknown = {place for slot in script.missing(step) for place in slot.places}
    index = min(unknown)[0]
    call = script.task.calls[index]
    required = {name for slot in script.slots for at, name in slot.places if at == index and not slot.is_secret}
    arguments = (
        f"{name}={f'<unknown_{name}>' if (index, name) in unknown else as_json(value)}"
        for name, value in call.arguments.items()
        if name in required or (index, name) in unknown
    )
    return Mistake(step, f"Calling {call.name}({', '.join(arguments)}).", "Sorry, it is too early to call.")


_MAKERS: dict[str, Callable[[Script, Random], Mistake]] = {
    "clearly stated": _clearly_stated,
    "imprecise": _imprecise,
    "irrelevant": _irrelevant,
    "redundant": _redundant,
    "incomplete": _incomplete,
}
