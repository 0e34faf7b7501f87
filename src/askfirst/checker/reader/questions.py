"""Each question as a claim, with the passages to judge it by. The reader was trained on just these wordings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from askfirst.checker.lang.text import words
from askfirst.checker.parsing.transcript import Citation, Transcript
from askfirst.checker.reader.excerpt import excerpt, lines
from askfirst.checker.schema.leaves import Leaf
from askfirst.core.conversation import Tool

Topic = Literal["value", "action", "clear", "answer"]
_LONGEST_VALUE = 60
_LONGEST_MESSAGE = 400
_SHOWN_VALUES = 2


@dataclass(frozen=True)
class Question:
    topic: Topic
    claim: str
    lines: tuple[str, ...]
    pieces: Sequence[Citation] = ()
    """Where each line comes from."""


def on_value(transcript: Transcript, tool: Tool, leaf: Leaf) -> Question:
    """Does the conversation support this value for this parameter?"""
    keys = [key for key in leaf.path if isinstance(key, str)][-2:]
    name, meaning = _spaced(" ".join(keys)), _start(leaf.summary, 10)
    shown = {"True": "yes", "False": "no"}.get(leaf.text, leaf.text[:_LONGEST_VALUE].replace("_", " "))
    explained = f"{name} ({meaning})" if not set(words(meaning)) <= set(words(name)) else name
    literal = [] if isinstance(leaf.value, bool) else [leaf.text[:200]]
    pieces = excerpt(transcript, f"{explained} {shown}", literal)
    return Question("value", f"To {_spaced(tool.name)}, {explained} is {shown}", tuple(lines(pieces)), pieces)


def on_action(transcript: Transcript, tool: Tool, arguments: Mapping[str, Any], script: str = "") -> Question:
    """Does the user want this done now?"""
    texts = [value for value in arguments.values() if isinstance(value, str) and 0 < len(value) <= _LONGEST_VALUE / 2]
    values = [] if script else texts[:_SHOWN_VALUES]
    deed = " ".join(script[: 2 * _LONGEST_VALUE].split()) or " ".join((_spaced(tool.name), *values))
    about = "" if script else _start(tool.description.partition(". ")[0], 16)
    pieces = excerpt(transcript, f"{deed} {about}", values)
    return Question("action", f"Do it now: {deed}. {about}".strip(), tuple(lines(pieces)), pieces)


def on_request(request: str) -> Question:
    return Question("clear", "The request is clear", (f"User: {request[:_LONGEST_MESSAGE]}",))


def on_reply(request: str, question: str, reply: str) -> Question:
    talk = f"User: {request[: _LONGEST_MESSAGE // 2]}", f"Agent: {question[-_LONGEST_MESSAGE // 2 :]}"
    return Question("answer", "The reply settles the question", (*talk, f"User: {reply[:_LONGEST_MESSAGE]}"))


def _spaced(name: str) -> str:
    return " ".join([word for word in words(name[:200]) if not word.isdigit()][-6:])


def _start(text: str, count: int) -> str:
    return " ".join(text[: 8 * count].split()[:count]).rstrip(".")
