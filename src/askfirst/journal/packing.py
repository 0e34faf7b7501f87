"""Lets the lines of a log share what they have in common, so that it grows only as its conversations do.

Each message, tool and system prompt is a part, named by a hash. Runs of names form groups, and runs of groups form
further groups, so a line lists only a few. A run ends where a name says so, and not after a fixed count. So most groups
stay the same when a client edits or drops an early message.
"""

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from askfirst.formats.journal import MAX_GROUP_DEPTH
from askfirst.formats.plain import as_json

_COPIES = 2
"""Each part and group stands on two lines, so that one bad line costs no other."""
_MOST_REMEMBERED = 100_000
_ENDINGS = ("0", "1")
_RUN = 8


@dataclass
class Packed:
    conversation: dict[str, str | list[str]] = field(default_factory=dict)
    parts: dict[str, str] = field(default_factory=dict)
    """As JSON text."""
    groups: dict[str, list[str]] = field(default_factory=dict)
    last: str | None = None
    """The name of the last message, which every line holds, so that grep finds the call."""


class Packer:
    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        """So that nobody can write two messages that share a name."""
        self._copies: LRUCache[str, int] = LRUCache(_MOST_REMEMBERED)

    def pack(self, record: Mapping[str, Any]) -> Packed:
        packed = Packed()
        for name, value in record.items():
            texts = [as_json(item) for item in (value if isinstance(value, list) else [value])]
            names = [self._name(text, b"part") for text in texts]
            packed.parts.update(zip(names, texts, strict=True))
            packed.conversation[name] = self._grouped(names, packed.groups) if isinstance(value, list) else names[0]
            if name == "messages" and names:
                packed.last = names[-1]
        return packed

    def fields(self, packed: Packed) -> dict[str, Any]:
        """What the line must hold, given what the file has already."""
        wanted = (name for name in packed.parts if self._is_wanted(name) or name == packed.last)
        return {
            "conversation": packed.conversation,
            "groups": {name: run for name, run in packed.groups.items() if self._is_wanted(name)},
            "parts": {name: json.loads(packed.parts[name]) for name in wanted},
        }

    def note_written(self, packed: Packed) -> None:
        for name in list(filter(self._is_wanted, (*packed.parts, *packed.groups))):
            self._copies[name] = self._copies.get(name, 0) + 1

    def forget(self) -> None:
        self._copies = LRUCache(_MOST_REMEMBERED)

    def _is_wanted(self, name: str) -> bool:
        return self._copies.get(name, 0) < _COPIES

    def _grouped(self, names: list[str], groups: dict[str, list[str]], depth: int = 0) -> list[str]:
        if len(names) <= _RUN or depth == MAX_GROUP_DEPTH:
            return names
        upper: list[str] = []
        run: list[str] = []
        for name in names:
            run.append(name)
            if (name.endswith(_ENDINGS) and len(run) > 1) or len(run) == 4 * _RUN:
                upper.append(self._name("".join(run), b"group"))
                groups[upper[-1]], run = run, []
        return [*self._grouped(upper, groups, depth + 1), *run]

    def _name(self, text: str, kind: bytes) -> str:
        data = text.encode("utf-8", "surrogatepass")
        return hashlib.blake2b(data, digest_size=8, key=self._key, person=kind).hexdigest()
