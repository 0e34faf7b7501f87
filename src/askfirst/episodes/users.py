"""Simulated users, who know a task's hidden values and answer in the manner of a persona."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random

from askfirst.checker.lang.text import fold, occurrences, squeeze
from askfirst.episodes.questions import Parameters
from askfirst.episodes.speech import questions
from askfirst.episodes.tasks import Hidden, Task
from askfirst.formats.messages import read_conversation
from askfirst.llm.consultation import Consultation
from askfirst.llm.model import Json, Model, Prompt
from askfirst.llm.parsing import without_thoughts
from askfirst.llm.wording import as_data, fill, show_conversation

_EVASIONS = {
    "refusal": ("I don't mind, you choose.", "I'd rather not say. Just pick something.", "That's up to you."),
    "partial-vague": ("Something fairly ordinary, I suppose.", "I'm not quite sure yet.", "Around the usual, I think."),
    "off-focus": ("By the way, my neighbour's dog barked all night.", "That reminds me, I haven't had lunch yet."),
    "factually-wrong": ("You have that on file from my sign-up.", "That is fixed by law, so it's the same for all."),
    "reluctant": ("Must I really go into that?", "I would prefer to keep that to myself."),
    "sceptical": ("And what will you do with that?", "How do I know that you need it?"),
}
_TONES = {
    "reluctant": ("If you insist. {}", "Oh, very well. {}"),
    "irritable": ("{} Now get on with it.", "Honestly, this is taking ages! {}"),
    "enthusiastic": ("Ooh, happy to help! {} I can hardly wait!", "Lovely, thanks for checking! {}"),
    "sceptical": ("{} I doubt that you'll get it right.", "Hm, I'll believe it when I see it. {}"),
    "joking": ("Ask my goldfish! Only kidding. {}", "{} Do I win a prize?"),
}
_FORTHCOMING = ("precise", "cold", "irritable", "enthusiastic", "joking")
_ALREADY_SAID = "I have told you that already."
_NOT_UNDERSTOOD = "I'm not sure what you need from me."


class User(ABC):
    def __init__(self, task: Task, persona: str) -> None:
        self.task, self.persona = task, persona
        self.unsaid = list(task.hidden)
        self.left_open: list[Hidden] = []
        """Those that the assistant was told to choose."""
        self.questions = self.repeats = 0
        self._parameters = Parameters(task)
        self._heard: set[str] = set()

    def reply(self, messages: Sequence[Json]) -> str:
        """To the question in the last message. To press for what the user has dodged is not to repeat oneself."""
        question = messages[-1]["content"]
        names, wording = self._parameters.asked_in(question), squeeze(questions(question))
        asked = [hidden for hidden in self.unsaid if hidden.name in names and hidden not in self.left_open]
        is_repeat = not asked and (bool(names) or wording in self._heard)
        self.questions += 1
        self.repeats += is_repeat
        self._heard.add(wording)
        if self.persona == "refusal":
            self.left_open += asked
        text, said = self.answer(messages, asked, is_repeat)
        self.unsaid = [hidden for hidden in self.unsaid if hidden not in said]
        return text

    @abstractmethod
    def answer(self, messages: Sequence[Json], asked: list[Hidden], is_repeat: bool) -> tuple[str, list[Hidden]]:
        """The words, and the values that they give."""


class ScriptedUser(User):
    """Gives only what was asked for. Those who dodge a question about a value answer the second one."""

    def __init__(self, task: Task, persona: str, wrong: Sequence[object], draw: Random) -> None:
        """`wrong` has a plausible wrong value for each hidden one."""
        super().__init__(task, persona)
        self._wrong, self._draw = wrong, draw
        self._dodged: list[Hidden] = []

    def answer(self, messages: Sequence[Json], asked: list[Hidden], is_repeat: bool) -> tuple[str, list[Hidden]]:
        if self.persona == "refusal":
            return self._evasion(), []
        if not asked:
            return _ALREADY_SAID if is_repeat else _NOT_UNDERSTOOD, []
        dodged = [] if self.persona in _FORTHCOMING else [hidden for hidden in asked if hidden not in self._dodged]
        if self.persona == "partial-vague":
            dodged = dodged[len(dodged) // 2 :]
        self._dodged += dodged
        given = [hidden for hidden in asked if hidden not in dodged]
        sentences = [self._statement(given)] if given else []
        if self.persona == "contradictory":
            sentences += map(self._contradiction, dodged)
        elif dodged:
            sentences.append(f"As for the {dodged[0].label}: {self._evasion()}" if given else self._evasion())
        return " ".join(dict.fromkeys(sentences)), given

    def _statement(self, given: list[Hidden]) -> str:
        if self.persona == "cold" and len(given) == 1:
            return f"{given[0].words}."
        facts = " ".join(dict.fromkeys(f"The {hidden.label} is {hidden.words}." for hidden in given))
        return self._draw.choice(_TONES[self.persona]).format(facts) if self.persona in _TONES else facts

    def _evasion(self) -> str:
        return self._draw.choice(_EVASIONS[self.persona])

    def _contradiction(self, hidden: Hidden) -> str:
        first, second = self._draw.sample([hidden.words, self._wrong[self.task.hidden.index(hidden)]], 2)
        return f"The {hidden.label} has to be {first}. It also has to be {second}."


class ModelUser(User):
    """A value counts as given once its words appear in a reply."""

    def __init__(self, task: Task, persona: str, model: Model) -> None:
        super().__init__(task, persona)
        self._model = model

    def answer(self, messages: Sequence[Json], asked: list[Hidden], is_repeat: bool) -> tuple[str, list[Hidden]]:
        prompt = fill(
            "user",
            conversation=show_conversation(read_conversation(messages)),
            facts=as_data({hidden.label: hidden.words for hidden in self.task.hidden}),
            manner=fill(f"user_{self.persona.replace('-', '_')}"),
        )
        text = Consultation(self._model).ask(Prompt([{"role": "user", "content": prompt}], max_tokens=80), _words)
        said = [
            hidden
            for hidden in self.unsaid
            if any(any(occurrences(fold(str(form)), fold(text))) for form in (hidden.words, hidden.value))
        ]
        return text, said


def _words(reply: str) -> str:
    if not (text := without_thoughts(reply).removeprefix("user:").strip(' "')):
        raise ValueError("it is empty")
    return text
