"""What the input holds beyond a request and its calls: how the user filled its gaps, and how the assistant ended."""

from dataclasses import dataclass

from askfirst.episodes.tasks import Task


@dataclass(frozen=True)
class Answer:
    asked: tuple[str, ...]
    """The parameters that the assistant asked for."""
    text: str
    given: tuple[str, ...]


@dataclass(frozen=True)
class Recorded(Task):
    ending: str = ""
    """What the assistant said of the results."""
    answers: tuple[Answer, ...] = ()
    """Where there are any, the request is as a person left it, and `hidden` has the required values that it lacks."""
    joined: Task | None = None
    """The same request with those answers in it, if they read well together."""


def ending_of(task: Task) -> str:
    return task.ending if isinstance(task, Recorded) and task.results else ""


def answers_of(task: Task) -> tuple[Answer, ...]:
    return task.answers if isinstance(task, Recorded) else ()
