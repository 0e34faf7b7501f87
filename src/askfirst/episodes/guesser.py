"""A stand-in for a model, for measuring a policy alone. It knows the right calls, never asks, and makes up the rest."""

import json
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from askfirst.episodes.tasks import Hidden, Task
from askfirst.episodes.users import User
from askfirst.formats.tools import read_tools
from askfirst.llm.model import Completion, Prompt


class Guesser:
    def __init__(self, user: User, guesses: Sequence[Any]) -> None:
        self.user, self.guesses = user, guesses

    def complete(self, prompt: Prompt) -> Completion:
        """Told to try again, it leaves out the optional values that it guessed."""
        task, is_retry = self.user.task, prompt.messages[-1]["role"] == "tool"
        arguments = [dict(call.arguments) for call in task.calls]
        for hidden, guess in zip(task.hidden, self.guesses, strict=True):
            if hidden in self.user.unsaid:
                arguments[hidden.call][hidden.name] = guess
                if is_retry and hidden.name not in _schema(task, hidden).get("required", ()):
                    del arguments[hidden.call][hidden.name]
        functions = ({"name": c.name, "arguments": json.dumps(a)} for c, a in zip(task.calls, arguments, strict=True))
        return Completion(tool_calls=[{"function": function} for function in functions])


class Inventions:
    """Plausible wrong values: another of the options, or what other tasks pass for a parameter of that name."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._seen: dict[tuple[str, type], list[Any]] = {}
        for call in (call for task in tasks for call in task.calls):
            for name, value in call.arguments.items():
                for key in ((name, type(value)), ("", type(value))):
                    self._seen.setdefault(key, []).append(value)

    def for_task(self, task: Task, draw: Random) -> list[Any]:
        """One for each hidden value."""
        return [self._another(task, hidden, draw) for hidden in task.hidden]

    def _another(self, task: Task, hidden: Hidden, draw: Random) -> Any:
        value, options = hidden.value, _schema(task, hidden).get("properties", {}).get(hidden.name, {}).get("enum", ())
        for known in (options, *(self._seen.get((name, type(value)), ()) for name in (hidden.name, ""))):
            if others := [each for each in known if str(each).casefold() != str(value).casefold()]:
                return draw.choice(others)
        return not value if isinstance(value, bool) else value + 1 if isinstance(value, int | float) else "unknown"


def _schema(task: Task, hidden: Hidden) -> Any:
    return next(tool.parameters for tool in read_tools(task.tools) if tool.name == task.calls[hidden.call].name)
