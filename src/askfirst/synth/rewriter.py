"""Has a language model hide values and write turns. Each text is verified, and a template stands in if it fails."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from random import Random

from askfirst.episodes.tasks import Task
from askfirst.grounding.text import fold, occurrences, squeeze, stems
from askfirst.llm.model import Model
from askfirst.llm.wording import as_data
from askfirst.synth.hiding import Hider, choices
from askfirst.synth.naming import label_of
from askfirst.synth.phrases import Phrase
from askfirst.synth.slots import Slot
from askfirst.synth.voice import TONES, Voice
from askfirst.synth.writing import write

_LONGEST_QUESTION = 200
_MOST_ADDED_TO_REPLY = 160
_LEAST_KEPT = 0.7
"""Of the request's other words. Below it, the model has written another request."""
_NUMBERS = re.compile(r"\d+")


class Rewriter(Voice):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        self._replies: dict[tuple[str, Slot], str] = {}

    def hide(self, hider: Hider, rng: Random, levels: tuple[int, ...], count: int | None = None) -> Task | None:
        """The model may hide any value that is stated once, even where no rule knows how."""
        drawn = (
            chosen
            for level in rng.sample(levels, len(levels))
            for chosen in choices(hider.hideable(), level, rng, count)
        )
        chosen = next(drawn, None)
        return (chosen and self._without(hider, chosen, rng)) or super().hide(hider, rng, levels, count)

    def _without(self, hider: Hider, chosen: list[Phrase], rng: Random) -> Task | None:
        old = hider.task.request
        cuts = all(map(hider.may_cut, chosen)) and rng.random() < 0.5
        values = as_data({hider.label(phrase): phrase.text for phrase in chosen})
        new = self._write(
            "synth_cut" if cuts else "synth_blur", rng, len(old) // 2 + 40, request=as_data(old), values=values
        )
        kept = stems(old) - stems(" ".join(f"{phrase.text} {label_of(phrase.values[0])}" for phrase in chosen))
        if not new or len(new) > len(old) + 40 * len(chosen) or len(kept & stems(new)) < _LEAST_KEPT * len(kept):
            self.notes["the model's request strays from the original"] += 1
            return None
        stand_ins = {phrase: _replacement(old, new, phrase) for phrase in chosen}
        is_invented = (
            set(_NUMBERS.findall(new)) - set(_NUMBERS.findall(old))
            or any(re.search(r"(?<!^)\b[A-Z][a-z]|[\[<{_]", text) for text in stand_ins.values())
            or set(re.findall(r"(?<=[a-z] )[A-Z][a-z]+", new)) - set(re.findall("[A-Z][a-z]+", old))
        )
        if is_invented or not all(stand_in or hider.may_cut(phrase) for phrase, stand_in in stand_ins.items()):
            self.notes["the model put another value in, or cut one that had to leave a trace"] += 1
            return None
        return hider.verified(new, stand_ins)

    def reply(self, task: Task, question: str, slot: Slot, others: list[Slot], rng: Random) -> str:
        def is_good(text: str) -> bool:
            rest = fold(text).replace(fold(slot.words), " ")
            leaks = _NUMBERS.search(rest) or any(_says(rest, other.words) for other in others)
            return _says(text, slot.words) and not leaks and "?" not in rest and len(rest) <= _MOST_ADDED_TO_REPLY

        # The two sides of a pair share their first replies.
        if (question, slot) not in self._replies:
            fields = {"question": as_data(question), "value": as_data(slot.words), "tone": rng.choice(list(TONES))}
            text = self._checked("synth_reply", is_good, "reply does not give just the value", rng, **fields)
            self._replies[question, slot] = text or super().reply(task, question, slot, others, rng)
        return self._replies[question, slot]

    def stated_question(self, task: Task, slot: Slot, rng: Random) -> str:
        def is_good(text: str) -> bool:
            return _is_question(text) and bool(stems(text) & stems(slot.label)) and not _says(text, slot.words)

        text = self._checked(
            "synth_stated", is_good, "question is not for the stated value", rng, label=as_data(slot.label)
        )
        return text or super().stated_question(task, slot, rng)

    def imprecise_question(self, task: Task, slot: Slot, rng: Random) -> str:
        def is_good(text: str) -> bool:
            return _is_question(text) and not _asks_for_a_parameter(text, task)

        text = self._checked(
            "synth_imprecise", is_good, "question is not imprecise", rng, request=as_data(task.request)
        )
        return text or super().imprecise_question(task, slot, rng)

    def irrelevant_question(self, task: Task, rng: Random) -> str:
        def is_good(text: str) -> bool:
            return _is_question(text) and not _asks_for_a_parameter(text, task)

        fields = {"request": as_data(task.request), "needed": as_data(_parameters(task))}
        text = self._checked("synth_irrelevant", is_good, "question is not irrelevant", rng, **fields)
        return text or super().irrelevant_question(task, rng)

    def _checked(
        self, prompt: str, is_good: Callable[[str], bool], fault: str, rng: Random, **fields: str
    ) -> str | None:
        text = self._write(prompt, rng, 80, **fields)
        if text and is_good(text):
            return text
        self.notes[f"the model's {fault}"] += 1
        return None

    def _write(self, prompt: str, rng: Random, max_tokens: int, **fields: str) -> str:
        return write(self.model, prompt, rng.randrange(2**31), max_tokens, **fields)


def _replacement(old: str, new: str, phrase: Phrase) -> str:
    """The new words that stand where the phrase stood."""
    before, after = old.split(), new.split()
    first, last = len(old[: phrase.span.start + 1].split()) - 1, len(old[: phrase.span.end].split())
    changes = SequenceMatcher(None, list(map(squeeze, before)), list(map(squeeze, after)), autojunk=False).get_opcodes()
    # Up to two words before it count, as in "a base of 10" to "a certain base".
    near = [after[j:end] for kind, i, stop, j, end in changes if kind != "equal" and i <= last and stop >= first - 2]
    return " ".join(word for words in near for word in words).strip(".,?!")


def _says(text: str, words: str) -> bool:
    return any(occurrences(fold(words), fold(text)))


def _is_question(text: str) -> bool:
    return text.endswith("?") and text.count("?") == 1 and len(text) <= _LONGEST_QUESTION and "\n" not in text


def _parameters(task: Task) -> list[str]:
    return list(dict.fromkeys(n for tool in task.tools for n in tool["function"]["parameters"].get("properties") or ()))


def _asks_for_a_parameter(text: str, task: Task) -> bool:
    """Or just says the request again."""
    asked = stems(text)
    is_echo = len(asked & stems(task.request)) * 3 > len(asked) * 2
    return is_echo or bool(asked & stems(" ".join([*_parameters(task), *(each.label for each in task.hidden)])))
