"""A request, the calls that answer it, and the values that the user has yet to give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from askfirst.core.conversation import Call
from askfirst.llm.model import Json


@dataclass(frozen=True)
class Hidden:
    """One argument that was cut from the request, or made vague."""

    call: int
    """Index among the task's calls."""
    name: str
    """A parameter at the top level of that call."""
    label: str
    """What a person calls it."""
    value: Any
    words: str
    """How the complete request put it."""
    stand_in: str = ""
    """The vague words that took their place; none where they were cut."""


@dataclass(frozen=True)
class Task:
    id: str
    tools: list[Json]
    """In OpenAI's chat form."""
    request: str
    calls: tuple[Call, ...]
    """None where no tool fits."""
    context: tuple[Mapping[str, Any], ...] = ()
    """The chat messages before the request, such as a system prompt."""
    hidden: tuple[Hidden, ...] = ()
    """In call order."""
    results: tuple[str, ...] = ()
    """What each call returned, where that is known."""

    @property
    def opening(self) -> list[Json]:
        return [*map(dict, self.context), {"role": "user", "content": self.request}]

    @property
    def level(self) -> int:
        """AskToAct's: nothing hidden, one value, several of one call, or values of several calls."""
        return 3 if len({each.call for each in self.hidden}) > 1 else min(len(self.hidden), 2)
