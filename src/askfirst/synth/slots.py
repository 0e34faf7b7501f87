"""The values of a task as a dialogue speaks of them."""

import re
from dataclasses import dataclass

from askfirst.checker.lang.text import words
from askfirst.episodes.tasks import Task
from askfirst.formats.plain import as_text
from askfirst.synth.evidence import Value
from askfirst.synth.hiding import Hider
from askfirst.synth.naming import label_of
from askfirst.synth.phrases import Phrase

_LONGEST_SHOWN = 40
_MOST_CHOICES = 4


@dataclass(frozen=True)
class Slot:
    places: tuple[tuple[int, str], ...]
    """The calls and parameters that take it."""
    label: str
    words: str
    """As the user gave it or would give it."""
    is_stated: bool = False
    """Whether the request that the model sees gives it in so many words."""
    is_hidden: bool = False
    is_secret: bool = False
    choices: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return " ".join(words(self.places[0][1]))

    @property
    def shown(self) -> str:
        """What the assistant repeats of it, which must not read as a sentence or a question of its own."""
        is_plain = 0 < len(self.words) <= _LONGEST_SHOWN and not re.search(r"[?!？\n{]|\. |\.$", self.words)
        return self.words if is_plain and not self.is_secret else "given"


def slots_of(hider: Hider, task: Task) -> list[Slot]:
    """The required values and the hidden ones, call by call in the schema's order. `task` is what `hider` made."""
    hidden = {(each.call, each.name): each.words for each in task.hidden}
    phrases = {value: phrase for phrase in hider.phrases for value in phrase.values}
    slots = [
        _slot(value, phrases.get(value), hider, hidden.get((value.call, value.name)))
        for value in sorted(hider.values, key=_place_in_schema)
        if value.is_required or (value.call, value.name) in hidden
    ]
    return list({slot.places: slot for slot in slots}.values())


def _place_in_schema(value: Value) -> tuple[int, int]:
    names = list(value.parts[0].tool.parameters.get("properties") or ())
    return value.call, names.index(value.name) if value.name in names else len(names)


def _slot(value: Value, phrase: Phrase | None, hider: Hider, hidden_words: str | None) -> Slot:
    is_hidden = hidden_words is not None
    options = value.leaf.options
    offers_choice = 1 < len(options) <= _MOST_CHOICES and not any(str(option).isdigit() for option in options)
    return Slot(
        tuple((each.call, each.name) for each in (phrase.values if phrase else [value])),
        hider.label(phrase) if phrase else label_of(value),
        hidden_words or (phrase.words if phrase else as_text(value.value)),
        is_stated=phrase is not None and not is_hidden,
        is_hidden=is_hidden,
        is_secret=value.leaf.is_secret,
        choices=tuple(str(option).replace("_", " ") for option in options) if offers_choice else (),
    )
