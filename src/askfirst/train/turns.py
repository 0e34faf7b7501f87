"""Finds the tokens of each assistant turn, whatever the chat template.

A turn is what rendering it adds to the prompt that would have asked for it. Nothing is searched for in that prompt, so
nothing that a user types can move a boundary.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from askfirst.llm.model import Json
from askfirst.llm.rendering import TemplateRefusalError, render
from askfirst.train.rows import is_scored


@dataclass(frozen=True)
class Turn:
    context: list[int]
    """All that the model would have read, through the role header."""
    reply: list[int]
    """Through the end-of-turn token."""
    masked: frozenset[int] = frozenset()
    """The places in the reply that get no loss."""


class TurnReader:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._special = {token for token, added in tokenizer.added_tokens_decoder.items() if added.special}

    def scored_turns(self, prompt: list[Json], side: list[Json], tools: Sequence[Json]) -> list[Turn]:
        messages = [*prompt, *side]
        histories = [messages[: at + 1] for at in range(len(prompt), len(messages)) if is_scored(messages[at])]
        try:
            return [self._last_turn(history, tools) for history in histories]
        except TemplateRefusalError:
            return [self._last_turn(_alternating(history), tools) for history in histories]

    def _last_turn(self, messages: list[Json], tools: Sequence[Json]) -> Turn:
        before = render(self._tokenizer, messages[:-1], tools, open_reply=True)
        whole = render(self._tokenizer, messages, tools, open_reply=False)
        if not whole.startswith(before):
            # The template rewrote what came earlier. The turn starts where another reply would first differ.
            other = [*messages[:-1], {"role": "assistant", "content": "\ue000"}]
            before = _shared_start(whole, render(self._tokenizer, other, tools, open_reply=False))
        said = whole[len(before) :].rstrip()
        context, joined = self._encode(before), self._encode(before + said)
        # A token must not straddle the boundary: at inference the prompt is tokenised alone.
        is_apart = joined[: len(context)] == context
        reply = joined[len(context) :] if is_apart else self._encode(said)
        if not context or not reply:
            raise TemplateRefusalError("it leaves out a message")
        masked: frozenset[int] = frozenset()
        # Some templates leave out the text of a turn that calls, and then there is nothing to mask.
        wordless = [*messages[:-1], {**messages[-1], "content": ""}]
        if messages[-1].get("mask") and render(self._tokenizer, wordless, tools, open_reply=False) != whole:
            masked = self._masked(messages[-1], before if is_apart else "", said, len(reply))
        if reply[-1] not in self._special and self._tokenizer.eos_token_id is not None:
            # Here only the next role's header ends a turn, and the model must still learn to stop.
            reply.append(self._tokenizer.eos_token_id)
        return Turn(context, reply, masked)

    def _masked(self, message: Json, before: str, said: str, count: int) -> frozenset[int]:
        """Among the last `count` tokens of the two texts, each that holds a character of a masked span."""
        content = message["content"]
        if (at := said.find(content.strip())) < 0:
            raise TemplateRefusalError("it changes the text of a message that has a mask")
        at += len(before) - (len(content) - len(content.lstrip()))
        spans = [(at + start, at + end) for start, end in message["mask"]]
        offsets = self._tokenizer(before + said, add_special_tokens=False, return_offsets_mapping=True)[
            "offset_mapping"
        ]
        return frozenset(
            place
            for place, (first, last) in enumerate(offsets[-count:])
            if any(first < end and start < last for start, end in spans)
        )

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))


def _shared_start(one: str, other: str) -> str:
    return next((one[:at] for at, letter in enumerate(one) if letter != other[at : at + 1]), one)


def _alternating(messages: list[Json]) -> list[Json]:
    """Puts an empty answer between two assistant messages, for a template that refuses them in a row."""
    spaced = messages[:1]
    for earlier, message in pairwise(messages):
        if earlier["role"] == message["role"] == "assistant":
            calls = earlier.get("tool_calls") or ()
            results = [{"role": "tool", "tool_call_id": call.get("id"), "content": ""} for call in calls]
            spaced += results or [{"role": "user", "content": ""}]
        spaced.append(message)
    return spaced
