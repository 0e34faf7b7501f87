"""Reads what a message or a tool's result holds: its text, and whether there is more that cannot be read."""

import re
from collections.abc import Mapping
from typing import Any

from askfirst.core.conversation import Call, Message
from askfirst.core.errors import InputError
from askfirst.formats.forms.shapes import described
from askfirst.formats.plain import as_plain, as_text

_NOT_CONTENT = ("tool_use", "tool_result", "thinking", "compaction", "fallback", "_addition", "_removal", "_listing")
"""Endings of a block's type, which the blocks of a provider's own tools share."""
_ATTACHED = re.compile("image|audio|video|file|document|screenshot|upload|resource|search_result|encrypted")
"""In the type of a part that is known, and cannot be read."""
_ATTACHMENT_KINDS = ("image", "image_url", "audio", "file", "document")
_ATTACHMENT_KEYS = {"source", "data", "image_url", "input_audio", "file", "file_id", "file_data", "file_url"}
_SHORTEST_BLOB = 4096
_BLOB = re.compile(
    rf"(?<![\w+/-])(?:[\w+/-]{{{_SHORTEST_BLOB},}}+|(?:[\w+/]{{60,76}}+(?:\s|\\[rn])++){{64,}}+)", re.ASCII
)
"""Base64, in one line or wrapped."""


def read_content(content: Any) -> tuple[str, bool]:
    """The text, its parts joined by newlines, and whether anything else was attached."""
    if isinstance(content, str):
        return as_text(content), False
    texts, has_attachment = [], False
    for part in parts_of(content):
        if not isinstance(part, Mapping):
            texts.append(as_text(part))
        elif (text := part.get("text", part.get("refusal"))) is not None:
            texts.append(as_text(text))
        elif _ATTACHED.search(kind := str(part.get("type"))):
            has_attachment = True
        elif not kind.endswith(_NOT_CONTENT):
            raise InputError(f"the content holds {described(part)}, which is no form that askfirst reads")
    return "\n".join(texts), has_attachment


def read_result(content: Any, call_id: Any, position: int, ran: Call | None = None) -> Message:
    """`ran` is the call, where the provider ran it. What that found may come encrypted, or not at all."""
    parts = [] if isinstance(content, str) else parts_of(content)
    if content is None or any(map(_is_part, parts)):
        text, has_attachment = read_content([part if _is_part(part) else as_text(part) for part in parts])
    else:
        text, has_attachment = as_text(content), False
    has_attachment |= ran is not None and (content is None or '"encrypted_' in text)
    if len(text) >= _SHORTEST_BLOB and (blanked := _without_blobs(text)):
        text, has_attachment = blanked, True
    call_id = None if call_id is None else str(call_id)
    return Message("tool", text, call_id=call_id, position=position, has_attachment=has_attachment, ran=ran)


def _without_blobs(text: str) -> str | None:
    """None where it has none. An encoded file holds no words, and blanks keep the places of what follows it."""
    half = _SHORTEST_BLOB // 2
    if all(" " in text[at : at + half] for at in range(0, len(text) - half, half)):
        return None  # far quicker than the search
    blanked, count = _BLOB.subn(lambda blob: " " * len(blob[0]), text)
    return blanked if count else None


def parts_of(content: Any) -> list[Any]:
    if content is None:
        return []
    return [as_plain(part) for part in content] if isinstance(content, list | tuple) else [as_plain(content)]


def blocks_of(content: Any) -> list[Mapping[str, Any]]:
    return [] if isinstance(content, str) else [part for part in parts_of(content) if isinstance(part, Mapping)]


def _is_part(part: Any) -> bool:
    """Tells content from a tool's own JSON, which logs also put there."""
    if not isinstance(part, Mapping):
        return False
    kind = str(part.get("type")).removeprefix("input_").removeprefix("output_")
    return "text" in part if kind == "text" else kind in _ATTACHMENT_KINDS and bool(part.keys() & _ATTACHMENT_KEYS)
