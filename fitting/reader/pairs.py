"""One claim with its passages and its label, which is what the reader learns from."""

from dataclasses import dataclass
from typing import Any

from askfirst.checker.parsing.transcript import Transcript
from askfirst.checker.reader.questions import Question, Topic, on_action, on_value
from askfirst.checker.schema.leaves import Leaf
from askfirst.core.conversation import Tool
from askfirst.core.settings import Settings
from askfirst.formats.messages import read_conversation

Messages = list[dict[str, Any]]


@dataclass(frozen=True)
class Pair:
    set: str
    topic: Topic
    claim: str
    lines: tuple[str, ...]
    holds: bool
    is_held_out: bool
    language: str = ""
    deciding: int | None = None
    """The line that shows the claim to hold."""


@dataclass(frozen=True)
class Origin:
    """Makes the pairs of one source."""

    set: str
    is_held_out: bool
    language: str = ""

    def pair(self, question: Question, holds: bool, quotation: str = "") -> Pair:
        found = [n for n, piece in enumerate(question.pieces) if holds and quotation and quotation in piece.text]
        where = (self.is_held_out, self.language, found[-1] if found else None)
        return Pair(self.set, question.topic, question.claim, question.lines, holds, *where)

    def value(self, messages: Messages, tool: Tool, leaf: Leaf, holds: bool, quotation: str = "") -> Pair:
        return self.pair(on_value(transcript_of(messages), tool, leaf), holds, quotation)

    def action(
        self, messages: Messages, tool: Tool, arguments: dict[str, Any], holds: bool, quotation: str = ""
    ) -> Pair:
        script = "" if tool.description or " " not in tool.name else tool.name
        return self.pair(on_action(transcript_of(messages), tool, arguments, script), holds, quotation)


def transcript_of(messages: Messages) -> Transcript:
    return Transcript(read_conversation(messages, None), Settings())


def leaf_of(name: str, value: Any, description: str) -> Leaf:
    return Leaf((name,), value, {"description": description}, is_required=True)
