"""What this process remembers of the turns that it has relayed. It is bounded, and kept apart by caller."""

import hashlib
import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache

MAX_BYTES = 64_000_000
_OVERHEAD = 300
"""The bytes of an entry's key and its place in the cache."""
_CREDENTIALS = ("authorization", "x-api-key", "api-key", "openai-organization", "openai-project")


class Memory:
    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._entries: LRUCache[bytes, str] = LRUCache(max_bytes, lambda text: len(text) + _OVERHEAD)
        self._lock = threading.Lock()

    def shelf(self, headers: Mapping[str, Any]) -> "Shelf":
        """That of the caller who sent these headers."""
        given = {name.lower(): str(value) for name, value in headers.items()}
        return Shelf(self, _digest([given.get(name) for name in _CREDENTIALS]).hex())

    def get(self, key: object) -> Any:
        with self._lock:
            text = self._entries.get(_digest(key))
        return text and json.loads(text)

    def put(self, key: object, value: Any) -> None:
        """Kept as text, whose size is known."""
        text = json.dumps(value)
        with self._lock:
            self._entries.pop(_digest(key), None)
            if len(text) < self._entries.maxsize / 4:
                self._entries[_digest(key)] = text


@dataclass(frozen=True)
class Shelf:
    memory: Memory
    caller: str

    def get(self, kind: str, name: object) -> Any:
        return self.memory.get((self.caller, kind, name)) if name else None

    def put(self, kind: str, name: object, value: Any) -> None:
        if name:
            self.memory.put((self.caller, kind, name), value)


def _digest(key: object) -> bytes:
    return hashlib.sha256(json.dumps(key).encode()).digest()
