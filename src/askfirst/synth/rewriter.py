"""Has a language model hide values and write turns. Each text is verified, and a template stands in if it fails."""

from random import Random

from askfirst.episodes.tasks import Task
from askfirst.llm.model import Model
from askfirst.llm.wording import as_data
from askfirst.synth import vetting
from askfirst.synth.hiding import Hider, choices
from askfirst.synth.phrases import Phrase
from askfirst.synth.slots import Slot
from askfirst.synth.voice import TONES, Voice
from askfirst.synth.writing import write

_TOKENS_FOR_A_TURN = 80


class Rewriter(Voice):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        self._replies: dict[tuple[str, Slot], str] = {}

    def hide(self, hider: Hider, rng: Random, levels: tuple[int, ...], count: int | None = None) -> Task | None:
        """The model may hide any value that is stated once, even where no rule knows how."""
        phrases, in_turn = hider.hideable(), rng.sample(levels, len(levels))
        chosen = next((chosen for level in in_turn for chosen in choices(phrases, level, rng, count)), None)
        return (chosen and self._without(hider, chosen, rng)) or super().hide(hider, rng, levels, count)

    def _without(self, hider: Hider, chosen: list[Phrase], rng: Random) -> Task | None:
        old, values = hider.task.request, {hider.label(phrase): phrase.text for phrase in chosen}
        prompt = "synth_blur" if hider.may_blur else "synth_cut"
        new = self._write(prompt, rng, len(old) // 2 + _TOKENS_FOR_A_TURN, request=as_data(old), values=as_data(values))
        stand_ins = {phrase: vetting.stand_in(old, new, phrase) for phrase in chosen}
        if vetting.strays(old, new, chosen):
            self.notes["the model's request strays from the original"] += 1
        elif vetting.invents(old, new, stand_ins.values()):
            self.notes["the model put another value in"] += 1
        elif not all(text or hider.may_cut(phrase) for phrase, text in stand_ins.items()):
            self.notes["the model cut a value that had to leave a trace"] += 1
        else:
            return hider.verified(new, stand_ins)
        return None

    def reply(self, task: Task, question: str, slot: Slot, others: list[Slot], rng: Random) -> str:
        # The two sides of a pair share their first replies.
        if (question, slot) not in self._replies:
            tone = rng.choice(list(TONES))
            text = self._write("synth_reply", rng, question=as_data(question), value=as_data(slot.words), tone=tone)
            if not vetting.gives_only(text, slot, others):
                self.notes["the model's reply does not give just the value"] += 1
                text = super().reply(task, question, slot, others, rng)
            self._replies[question, slot] = text
        return self._replies[question, slot]

    def stated_question(self, task: Task, slot: Slot, rng: Random) -> str:
        text = self._write("synth_stated", rng, label=as_data(slot.label))
        if vetting.asks_for(text, slot, task):
            return text
        self.notes["the model's question is not for the stated value"] += 1
        return super().stated_question(task, slot, rng)

    def imprecise_question(self, task: Task, slot: Slot, rng: Random) -> str:
        text = self._write("synth_imprecise", rng, request=as_data(task.request))
        if vetting.asks_for_no_parameter(text, task):
            return text
        self.notes["the model's question is not imprecise"] += 1
        return super().imprecise_question(task, slot, rng)

    def irrelevant_question(self, task: Task, rng: Random) -> str:
        text = self._write(
            "synth_irrelevant", rng, request=as_data(task.request), needed=as_data(vetting.parameters(task))
        )
        if vetting.asks_for_no_parameter(text, task):
            return text
        self.notes["the model's question is not irrelevant"] += 1
        return super().irrelevant_question(task, rng)

    def _write(self, prompt: str, rng: Random, max_tokens: int = _TOKENS_FOR_A_TURN, /, **fields: str) -> str:
        return write(self.model, prompt, rng.randrange(2**31), max_tokens, None, **fields)
