"""The sentences of a dialogue, from templates."""

import re
from collections import Counter
from collections.abc import Sequence
from random import Random

from askfirst.checker.lang.text import stems
from askfirst.episodes.tasks import Task
from askfirst.formats.plain import as_json
from askfirst.synth.hiding import Hider
from askfirst.synth.naming import is_plural
from askfirst.synth.slots import Slot

TONES = {
    "plain": ("{words}.", "{it_is} {words}.", "The {label} {is_} {words}."),
    "polite": ("{words}, please.", "Of course, {it_is} {words}.", "Thanks for asking. {it_is} {words}."),
    "impatient": ("{words}, obviously.", "Ugh, {words}. Hurry up.", "{words}. Just get on with it."),
    "chatty": ("Oh, I left that out! {it_is} {words}.", "Let me think... {words}.", "Good question! Go with {words}."),
}
_QUESTIONS = ("What {is_} the {label}?", "What {is_} the {label}?", "Could you tell me the {label}?")
_REFUSALS = (
    "Sorry, I can't do that with the tools I have.",
    "I'm afraid I can't help with that.",
    "Sorry, I don't have a tool for that.",
    "I can't do that here, as none of my tools covers it.",
    "Unfortunately, I am unable to do that with these tools.",
)
_GIVING_UP = (
    "Then I'll leave it for now. We can go on once you have {}.",
    "All right, I won't guess. I can do it when you have {}.",
)
_IMPRECISE = (
    "Could you tell me more?",
    "Can you give me the details?",
    "What exactly do you mean?",
    "Could you be more specific?",
)
_NEEDLESS = (
    "your date of birth",
    "your phone number",
    "your home address",
    "your job title",
    "your favourite colour",
    "your reason for asking",
    "your operating system",
    "your nationality",
)


class Voice:
    """What a language model may write in its place. `notes` counts how that went."""

    def __init__(self) -> None:
        self.notes: Counter[str] = Counter()

    def hide(self, hider: Hider, rng: Random, levels: tuple[int, ...], count: int | None = None) -> Task | None:
        return hider.hide(rng, levels, count)

    def reply(self, task: Task, question: str, slot: Slot, others: list[Slot], rng: Random) -> str:
        """The user gives this value, and none of the `others`."""
        templates = TONES[rng.choice(list(TONES))]
        # A quoted sentence, or an abbreviation, brings its own full stop.
        if re.search(r"""[.?!]["'”]?$""", slot.words):
            return _filled(rng.choice(TONES["plain"]).removesuffix("."), slot)
        return _filled(rng.choice(templates), slot)

    def stated_question(self, task: Task, slot: Slot, rng: Random) -> str:
        return question([slot], rng)

    def imprecise_question(self, task: Task, slot: Slot, rng: Random) -> str:
        return rng.choice(_IMPRECISE)

    def irrelevant_question(self, task: Task, rng: Random) -> str:
        needed = stems(f"{task.request} {as_json(task.tools)}")
        things = [thing for thing in _NEEDLESS if not stems(thing) & needed] or ["your shoe size"]
        return rng.choice(("What is {}?", "Could you tell me {}?")).format(rng.choice(things))


def question(slots: Sequence[Slot], rng: Random) -> str:
    slot, *others = slots
    if others:
        return rng.choice(("What are {}?", "Could you tell me {}?")).format(_listed(slots))
    text = _filled(rng.choice(_QUESTIONS), slot)
    if not slot.choices:
        return text
    return f"What is the {slot.label}: {', '.join(slot.choices[:-1])} or {slot.choices[-1]}?"


def giving_up(slots: Sequence[Slot], rng: Random) -> str:
    return rng.choice(_GIVING_UP).format(_listed(slots))


def refusal(rng: Random) -> str:
    return rng.choice(_REFUSALS)


def _listed(slots: Sequence[Slot]) -> str:
    *others, last = (f"the {slot.label}" for slot in slots)
    return f"{', '.join(others)} and {last}" if others else last


def _filled(template: str, slot: Slot) -> str:
    head = re.split(r" (?:of|for|to|in|\w+ed)\b", slot.label)[0]
    is_, it_is = ("are", "they are") if is_plural(head) else ("is", "it's")
    opens_sentence = re.search(r"(?:^|[.!] )\{it_is\}", template)
    text = template.format(
        words=slot.words, label=slot.label, is_=is_, it_is=it_is.capitalize() if opens_sentence else it_is
    )
    # A value keeps its case, which may matter to the tool.
    return re.sub("^the ", "The ", text)
