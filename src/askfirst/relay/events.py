"""Server-sent events that keep their bytes, so that what is passed on is what came."""

import json
import re
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

_BLANK_LINE = re.compile(rb"(?:\r\n|\n|\r(?!\n)){2}")


@dataclass(frozen=True)
class Event:
    raw: bytes
    data: Json
    """Empty for a comment, or for a payload that is not a JSON object."""
    payload: bytes = b""

    @classmethod
    def of(cls, data: Json) -> "Event":
        """The APIs whose events have a type also use it as the event's name."""
        name = f"event: {data['type']}\n" if "type" in data and str(data["type"]).isprintable() else ""
        return cls(f"{name}data: {json.dumps(data)}\n\n".encode(), data)

    @property
    def type(self) -> str:
        return str(self.data.get("type", ""))

    def changed(self, **fields: Any) -> "Event":
        return (
            self if all(self.data.get(key) == value for key, value in fields.items()) else Event.of(self.data | fields)
        )


class EventParser:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> list[Event]:
        searched = max(len(self._buffer) - 3, 0)
        self._buffer += chunk
        events, start = [], 0
        for end in [found.end() for found in _BLANK_LINE.finditer(self._buffer, searched)]:
            if end == len(self._buffer) and self._buffer.endswith(b"\r\n\r"):
                break  # its line feed is still to come
            events.append(_parse(bytes(self._buffer[start:end])))
            start = end
        del self._buffer[:start]
        return events

    def close(self) -> list[Event]:
        """Some servers leave the blank line off their last event. Half an event is dropped."""
        last = _parse(bytes(self._buffer) + b"\n\n")
        self._buffer.clear()
        return [last] if last.data or last.payload == b"[DONE]" else []


def _parse(raw: bytes) -> Event:
    lines = raw.removeprefix(b"\xef\xbb\xbf").splitlines()
    payload = b"\n".join(line[5:].strip() for line in lines if line.startswith(b"data:"))
    return Event(raw, parse_object(payload) or {}, payload)


def parse_object(text: bytes | str) -> Json | None:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def objects(items: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def member(data: Json, key: str) -> Json:
    """The object under a key, or an empty one."""
    value = data.get(key)
    return value if isinstance(value, dict) else {}
