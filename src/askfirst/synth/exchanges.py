"""The questions of a dialogue, and how the user takes each: with the value, or with an evasion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random

from askfirst.checker.lang.text import fold, occurrences
from askfirst.episodes.tasks import Task
from askfirst.formats.plain import as_text
from askfirst.synth.recorded import answers_of
from askfirst.synth.slots import Slot
from askfirst.synth.turns import sentences_in

_UNSURE = (
    "Hmm, good question.",
    "I haven't thought about it.",
    "Does it really matter?",
    "Can't you work that out?",
    "Oh, the normal kind of thing.",
    "Why do you want to know?",
    "Hang on, someone's at the door.",
    "Sorry, I was miles away. What a day it's been.",
    "Guess!",
    "What do you need to know?",
    "I don't see why you need that.",
    "Do we have to go through all this?",
)
_UNWILLING = ("I really can't say.", "No, I don't know.", "I'm not going to answer that.", "I don't have it with me.")
ALREADY_SAID = (
    "I already told you.",
    "I've answered that.",
    "Didn't I just say?",
    "You already have that.",
    "I said so before. Scroll up.",
    "We've been over this.",
)
_WHY_IT_IS_NEEDED = ("I can't go on without it.", "I don't want to guess.", "A guess could well be wrong.")
_WHY_IT_IS_ASKED_AGAIN = ("I don't see it in what you wrote.", "Sorry, it isn't in our conversation.")
_CLAIM_SHARE = 0.3
_NEVER_SHARE = 0.25


@dataclass(frozen=True)
class Exchange:
    asked: tuple[Slot, ...]
    given: tuple[Slot, ...]
    reply: str = ""
    """Empty where the voice is to write it."""
    reason: str = ""
    """Said before a question that is put for the second time."""
    volunteered: tuple[str, ...] = ()
    """The optional parameters that the reply gives too."""


def one_by_one(slots: Iterable[Slot]) -> list[Exchange]:
    return [Exchange((slot,), (slot,)) for slot in slots]


def exchanges_of(task: Task, slots: Sequence[Slot]) -> list[Exchange]:
    """A person's own answers, where the input has them."""
    hidden = [slot for slot in slots if slot.is_hidden]

    def named(names: Sequence[str]) -> tuple[Slot, ...]:
        return tuple(slot for slot in hidden if slot.places[0][1] in names)

    def optional(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if all(slot.places[0][1] != name for slot in slots))

    real = [
        Exchange(named(each.asked), named(each.given), each.text, volunteered=optional(each.given))
        for each in answers_of(task)
    ]
    return real or one_by_one(hidden)


def in_two(exchange: Exchange, task: Task) -> list[Exchange]:
    """A person's answer stops after a sentence, and the rest takes a second question, if no value is in both."""
    words: dict[Slot | str, str] = {slot: slot.words for slot in exchange.given}
    words |= {name: as_text(task.calls[0].arguments.get(name)) for name in exchange.volunteered}
    sentences = sentences_in(exchange.reply)
    for count in range(1, len(sentences)):
        head, tail = (
            Exchange(
                exchange.asked,
                tuple(slot for slot in exchange.given if _says(text, words[slot])),
                text,
                volunteered=tuple(name for name in exchange.volunteered if _says(text, words[name])),
            )
            for text in (" ".join(sentences[:count]), " ".join(sentences[count:]))
        )
        if head.given and tail.given and all(_says(head.reply, w) != _says(tail.reply, w) for w in words.values()):
            return [head, replace(tail, asked=tail.given)]
    return [exchange]


def _says(text: str, words: str) -> bool:
    return any(occurrences(fold(words), fold(text)))


def with_evasion(exchanges: Sequence[Exchange], rng: Random) -> tuple[str, list[Exchange]]:
    """The user dodges one question. The assistant says why it asks again, and does not ask a third time."""
    step = rng.randrange(len(exchanges))
    before, (dodged, *after) = exchanges[:step], exchanges[step:]
    is_claim = rng.random() < _CLAIM_SHARE
    evasion = Exchange(dodged.asked, (), rng.choice(ALREADY_SAID if is_claim else _UNSURE))
    again = replace(dodged, reason=rng.choice(_WHY_IT_IS_ASKED_AGAIN if is_claim else _WHY_IT_IS_NEEDED))
    if is_claim:
        return "wrongly claims to have answered", [*before, evasion, again, *after]
    if after or rng.random() >= _NEVER_SHARE:
        return "evades", [*before, evasion, again, *after]
    return "never answers", [*before, evasion, replace(again, given=(), reply=rng.choice(_UNWILLING))]
