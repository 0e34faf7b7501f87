"""Keeps conversations out of memory, and each message once, however many conversations hold it."""

import hashlib
import os
import pickle
import tempfile
import threading
import weakref
from typing import Any

from askfirst.core.conversation import Conversation


class Shelf:
    """Its file has no name, so nothing else can read or change it, and it goes when the process does."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: dict[bytes, int] = {}
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, conversation: Conversation, beside: Any = None) -> int:
        messages = [self._put(message) for message in conversation.messages]
        return self._put((messages, self._put(conversation.tools), beside))

    def get(self, place: int) -> tuple[Conversation, Any]:
        messages, tools, beside = self._get(place)
        return Conversation(tuple(map(self._get, messages)), self._get(tools)), beside

    def beside(self, place: int) -> Any:
        return self._get(place)[-1]

    def _put(self, item: Any) -> int:
        data = pickle.dumps(item)
        digest = hashlib.sha256(data).digest()[:16]
        with self._lock:
            if digest not in self._places:
                place = self._file.seek(0, os.SEEK_END)
                self._file.write(data)
                self._places[digest] = place
            return self._places[digest]

    def _get(self, place: int) -> Any:
        with self._lock:
            self._file.seek(place)
            return pickle.load(self._file)
