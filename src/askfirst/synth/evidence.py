"""What the grounded checker knows of a task's values: their kinds, their labels, and the words that state them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from askfirst.checker import slots
from askfirst.checker.findings import label_of
from askfirst.checker.lang.text import Span, fold, occurrences
from askfirst.checker.model import Slot
from askfirst.checker.schema.leaves import Leaf
from askfirst.core.conversation import Message
from askfirst.episodes.tasks import Task
from askfirst.formats.messages import read_conversation
from askfirst.llm.model import Json
from askfirst.synth.chat import name_of


@dataclass(frozen=True, eq=False)
class Value:
    """One parameter at the top level of one call."""

    call: int
    name: str
    value: Any
    parts: list[Slot]
    """Several for a list, an object, or a date with a time."""

    @property
    def leaf(self) -> Leaf:
        return self.parts[0].leaf

    @property
    def kind(self) -> str:
        """A number is one in a sentence, even where the checker takes it for a setting."""
        kind = self.parts[0].matcher.kind
        return "number" if kind == "setting" and isinstance(self.leaf.value, int | float) else kind

    @property
    def is_required(self) -> bool:
        return self.leaf.is_required and "default" not in self.leaf.schema

    @cached_property
    def label(self) -> str:
        return label_of(self.parts[0])


# Reading a task and hiding its values look at the same request, a short while apart.
@cached(LRUCache(maxsize=128), key=lambda task: repr((task.opening, task.calls, _called(task))), lock=Lock())
def values_of(task: Task) -> list[Value]:
    """Those of the gold calls, in order, with the required ones that a call leaves out."""
    opening = read_conversation(task.opening, _called(task))
    conversation = replace(opening, messages=(*opening.messages, Message("assistant", calls=task.calls)))
    parts = defaultdict(list)
    for slot in slots(conversation):
        if slot.leaf.path:
            parts[slot.proposal.index, str(slot.leaf.path[0])].append(slot)
    return [Value(call, name, task.calls[call].arguments.get(name), own) for (call, name), own in parts.items()]


def _called(task: Task) -> list[Json]:
    return [tool for tool in task.tools if any(call.name == name_of(tool) for call in task.calls)]


def spans_in_request(part: Slot) -> list[Span]:
    """Every place where the request states the value. The checker traces no free text, so that must be quoted."""
    request = part.transcript.users[-1]
    if part.matcher.is_composed:
        return list(occurrences(fold(part.matcher.text), request.passage.folded))
    return [Span(found.span.start, found.span.end) for found in part.mentions if found.source is request]
