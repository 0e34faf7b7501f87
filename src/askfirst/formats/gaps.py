"""Finds where turns are missing from a conversation: compacted, summarised, or only referred to by id."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from askfirst.core.conversation import Message
from askfirst.formats.content import blocks_of
from askfirst.formats.items import is_reference
from askfirst.formats.plain import as_text

_SUMMARY = re.compile(
    r"""(?ix)\s*<(?:\w+[_-])?(?:summary|snapshot)>
    | (?:\w+\ ){1,12}(?:continued\ from\ a\ previous\ conversation|produced\ a\ summary\ of)
    | \W*(?:(?:\w+\ ){1,2}is\ (?:a|the)\ )?
      (?:summary\ of\ (?:\w+\ ){0,3}(?:conversation|messages|chat)(?:\ \w+){0,2}
        | (?:previous\ |earlier\ )?(?:conversation|chat)\ summary)
      [\]*]*\ ?[:\n]\s*\S"""
)
"""A client that writes its own summary marks it in no other way than by how it opens."""
_OPENING = 250


def gaps_in(item: Any, position: int) -> Iterator[Message]:
    if not isinstance(item, Mapping):
        return
    if is_reference(item) and not str(item["id"]).startswith("rs_"):  # reasoning is no evidence
        yield Message("system", position=position, is_gap=True)
    for block in (item, *blocks_of(item.get("content"))):
        if block.get("type") == "compaction":
            yield Message("system", as_text(block.get("content") or ""), position=position, is_gap=True)


def with_true_gaps(messages: Sequence[Message], items: Sequence[Any]) -> Iterator[Message]:
    """A summary leaves no gap where the client still sends the turns that it sums up, or in the latest reply."""
    has_turns = False
    for message in messages:
        is_earlier = message.position != len(items) - 1
        if message.is_gap:
            if (is_earlier and not has_turns) or is_reference(items[message.position or 0]):
                yield message
        elif is_earlier and not has_turns and _opens_as_a_summary(message):
            yield replace(message, is_gap=True)
        else:
            has_turns = has_turns or message.role in ("assistant", "tool")
            yield message


def _opens_as_a_summary(message: Message) -> bool:
    return message.role != "tool" and _SUMMARY.match(message.text, 0, _OPENING) is not None
