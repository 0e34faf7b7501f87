"""Which of a task's parameters a question asks for, read from its words alone."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from askfirst.checker.lang.text import stems, words
from askfirst.checker.schema.leaves import Leaf
from askfirst.episodes.speech import questions
from askfirst.episodes.tasks import Task
from askfirst.formats.tools import read_tools

_BY_QUESTION_WORD = {
    r"\bwhen\b": stems("date time day year month"),
    r"\bwhere\b": stems("location city address place country destination area"),
    r"\bwho(?:m|se)?\b": stems("person recipient player artist author user"),
    r"\bhow many\b": stems("number num count quantity"),
    r"\bhow much\b": stems("amount price cost budget"),
    r"\bhow long\b": stems("duration length period"),
}


@dataclass(frozen=True)
class Parameters:
    task: Task

    def asked_in(self, text: str) -> set[str]:
        """A question names a parameter in full, or by a word that fits no other. "Tell me more" names none."""
        question = questions(text)
        heard, spelled = stems(question), f" {' '.join(words(question))} "
        named = {
            name
            for name, (names, _) in self._wordings.items()
            if any(stems(each) <= heard if stems(each) else f" of {each} " in spelled for each in names)
        }
        hinted = {name for name, (_, hints) in self._wordings.items() if hints & heard}
        return named | hinted or self._by_question_word(question)

    def _by_question_word(self, question: str) -> set[str]:
        kinds = (kind for word, kind in _BY_QUESTION_WORD.items() if re.search(word, question, re.IGNORECASE))
        wanted = frozenset().union(*kinds)
        return {name for name, (names, _) in self._wordings.items() if wanted & stems(" ".join(names))}

    @cached_property
    def _wordings(self) -> dict[str, tuple[set[str], frozenset[str]]]:
        """For each parameter that the right calls set: its full names, and the words that are its alone."""
        tools = {tool.name: tool for tool in read_tools(self.task.tools)}
        leaves = {
            name: Leaf((name,), value, tools[call.name].parameters.get("properties", {}).get(name, {}), True)
            for call in self.task.calls
            for name, value in call.arguments.items()
        }
        uses = Counter(stem for leaf in leaves.values() for stem in leaf.topic)
        of_tools = stems(" ".join(f"{call.name} {tools[call.name].description}" for call in self.task.calls))
        wordings = {}
        for name, leaf in leaves.items():
            labels = (hidden.label for hidden in self.task.hidden if hidden.name == name)
            names = {" ".join(words(each)) for each in (name, leaf.summary, *labels) if each}
            hints = {
                stem for stem in leaf.topic if uses[stem] == 1 and (stem in leaf.name_stems or stem not in of_tools)
            }
            wordings[name] = (names, frozenset(hints))
        return wordings
