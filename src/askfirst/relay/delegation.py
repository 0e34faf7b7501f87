"""An agent that runs as another's tool gets its input from a model. The real conversation is carried through to it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from askfirst.core.conversation import Conversation, Message
from askfirst.formats.messages import read_record
from askfirst.relay.events import Json

_FREE_TEXT = re.compile(r"[\s{=,;]|[^\x00-\x7f]")


@dataclass(frozen=True)
class Delegation:
    record: Callable[[], Json]
    """The calling agent's conversation, up to and with its call."""
    arguments: Any
    parent: "Delegation | None" = None

    @property
    def texts(self) -> list[str]:
        """What the calling model wrote freely. Its other arguments were traced when its call was checked."""
        return sorted(_sentences(self.arguments), key=len, reverse=True)

    def around(self, inner: Conversation) -> Conversation:
        if not self.texts:
            return inner
        outer = read_record(self.record())
        said = (self.parent.around(outer) if self.parent else outer).history
        told = (part for message in inner.messages for part in self._parted(message))
        return replace(inner, messages=(*(replace(each, position=None, is_outer=True) for each in said), *told))

    def _parted(self, message: Message) -> Iterator[Message]:
        """What the application wrote around the model's text counts as a system prompt does."""
        if message.role != "user":
            yield message
            return
        frame = message.text
        for text in self.texts:
            frame = frame.replace(text, " " * len(text))
        if frame != message.text and frame.strip():
            yield replace(message, role="system", text=frame)
        yield replace(message, role="assistant")


CURRENT: ContextVar[Delegation | None] = ContextVar("askfirst_delegation", default=None)


@contextmanager
def delegating(record: Callable[[], Json], arguments: Any) -> Iterator[None]:
    """Around the run of a tool."""
    token = CURRENT.set(Delegation(record, arguments, CURRENT.get()))
    try:
        yield
    finally:
        CURRENT.reset(token)


def _sentences(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _sentences(item)
    elif isinstance(value, str) and _FREE_TEXT.search(value.strip()):
        yield value.strip()
