"""Simulated users who also understand a question in a model's own words.

One who does not is asked again, and the model is then blamed for repeating itself.
"""

import re
from functools import cached_property
from itertools import pairwise

from askfirst.checker.lang.text import stems, words
from askfirst.checker.schema.leaves import Leaf
from askfirst.episodes.questions import Parameters
from askfirst.episodes.speech import questions
from askfirst.episodes.tasks import Task
from askfirst.episodes.users import ModelUser, ScriptedUser, User
from askfirst.formats.tools import read_tools

_AFTER_THE_HEAD = re.compile(r" (?:of|in|for|to|at|on|where|which|that)\b.*")
_ENDS = (stems("start origin source departure"), stems("end destination target arrival"))


class Paraphrases(Parameters):
    def asked_in(self, text: str) -> set[str]:
        """Where a question names no parameter, it is for the one that it describes best, if there is just one."""
        if named := super().asked_in(text):
            return named
        heard = stems(questions(text))
        heard = heard.union(*(end for end in _ENDS if end & heard))
        fits = {name: len(own & heard) for name, own in self._heads.items()}
        best = {name for name, fit in fits.items() if fit and fit == max(fits.values())}
        return best if len(best) == 1 else set()

    @cached_property
    def _heads(self) -> dict[str, frozenset[str]]:
        """For each parameter, what kind of thing it is: the "city" of "City where the flat is"."""
        tools = {tool.name: tool.parameters.get("properties", {}) for tool in read_tools(self.task.tools)}
        leaves = {
            name: Leaf((name,), value, tools[call.name].get(name, {}), True)
            for call in self.task.calls
            for name, value in call.arguments.items()
        }
        return {name: _head_of(leaf) for name, leaf in leaves.items()}


def _head_of(leaf: Leaf) -> frozenset[str]:
    """Two words may be written as one, as "post code" is."""
    compounds = (first + second for first, second in pairwise(words(f"{leaf.name} {leaf.summary}")))
    return leaf.name_stems | (leaf.topic & stems(_AFTER_THE_HEAD.sub("", leaf.summary))) | stems(" ".join(compounds))


class _Listener(User):
    def __init__(self, task: Task, persona: str) -> None:
        super().__init__(task, persona)
        self._parameters = Paraphrases(task)


class ScriptedListener(ScriptedUser, _Listener):
    pass


class ModelListener(ModelUser, _Listener):
    pass
