"""Chooses the tools that a row offers: fewer of them, or others that do not fit the request."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

from askfirst.checker.lang.text import stems, words
from askfirst.episodes.tasks import Task
from askfirst.llm.model import Json
from askfirst.synth.chat import name_of
from askfirst.synth.encoder import Encoder

_REMEMBERED = 256
_MOST_TRIED = 24
_MOST_ALIKE = 0.25
"""By the encoder, between a spare tool and either the request or a tool that does fit."""
_SAYS_LITTLE = stems(
    """get find search calculate compute retrieve fetch give given return provide check list look lookup make create
    specific specified certain particular based using information details data value number name type two"""
)
_FITS_ANYTHING = stems("web internet google wikipedia browser calculator expression python code shell command question")


class Spares:
    """The tools seen most recently."""

    def __init__(self, tasks: Iterable[Task] = ()) -> None:
        self._tools: dict[str, Json] = {}
        for task in tasks:
            self.add(task)

    def add(self, task: Task) -> None:
        self._tools.update((name_of(tool), tool) for tool in task.tools)
        while len(self._tools) > _REMEMBERED:
            del self._tools[next(iter(self._tools))]

    def sample(self, rng: Random) -> list[Json]:
        return rng.sample(list(self._tools.values()), min(len(self._tools), _MOST_TRIED))


def with_at_most(task: Task, most: int | None, rng: Random) -> Task:
    """Tools that are called stay, however many they are."""
    if most is None or len(task.tools) <= most:
        return task
    called = called_tools(task)
    idle = [name_of(tool) for tool in task.tools if name_of(tool) not in called]
    kept = called | set(rng.sample(idle, max(most - len(task.tools) + len(idle), 0)))
    return replace(task, tools=[tool for tool in task.tools if name_of(tool) in kept])


def called_tools(task: Task) -> set[str]:
    earlier = {name_of(call) for message in task.context for call in message.get("tool_calls", ())}
    return earlier | {call.name for call in task.calls}


def is_follow_up(task: Task) -> bool:
    return any(message["role"] != "system" for message in task.context)


def swapped(task: Task, spares: Sequence[Json], encoder: Encoder | None) -> Task | None:
    """The same request with as many tools, none of which fits. A follow-up makes no sense without its tools."""
    if is_follow_up(task):
        return None
    tools = unrelated(task, spares, len(task.tools), encoder)
    return replace(task, tools=tools, calls=(), results=()) if len(tools) == len(task.tools) else None


def unrelated(task: Task, spares: Sequence[Json], count: int, encoder: Encoder | None) -> list[Json]:
    """Up to `count` tools that share no telling word with the task, and are far from it in meaning."""
    called = called_tools(task)
    subjects = [task.request, *(_about(tool) for tool in task.tools if name_of(tool) in called)]
    taboo = stems(" ".join(subjects)) - _SAYS_LITTLE | _FITS_ANYTHING
    found: list[Json] = []
    for tool in spares:
        own = subject_of(tool)
        if (
            len(found) >= count
            or not own
            or own & taboo
            or (not task.calls and name_of(tool) in map(name_of, task.tools))
        ):
            continue
        if not encoder or all(encoder.embed(_about(tool))[0] @ encoder.embed(s)[0] < _MOST_ALIKE for s in subjects):
            found.append(tool)
    return found


def subject_of(tool: Json) -> frozenset[str]:
    return stems(_about(tool)) - _SAYS_LITTLE


def _about(tool: Json) -> str:
    name = " ".join(word for word in words(name_of(tool)) if not word.isdigit())
    return f"{name}: {tool['function'].get('description', '')}"
