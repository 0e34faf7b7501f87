"""Reads askfirst's own decision log, whose lines share the messages that they have in common."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_MESSAGES

FORMAT_VERSION = 2
MAX_GROUP_DEPTH = 8
_PACKING = ("section", "conversation", "parts", "groups")


def is_decision(record: Any) -> bool:
    """Whether it is from the decision log, and so stands for one decision, on its last message alone."""
    decision = record.get("decision") if isinstance(record, dict) else None
    return isinstance(decision, dict) and "action" in decision and "version" in record


@dataclass
class _Section:
    """A stretch of the file. Its lines refer to nothing outside it."""

    parts: dict[str, Any] = field(default_factory=dict)
    groups: dict[str, Any] = field(default_factory=dict)
    opened: dict[str, list[Any]] = field(default_factory=dict)

    def items(self, keys: Any, depth: int = 0) -> list[Any]:
        if not isinstance(keys, list) or depth > MAX_GROUP_DEPTH:
            raise TypeError
        items: list[Any] = []
        for key in keys:
            if key in self.parts:
                items.append(self.parts[key])
                continue
            if key not in self.opened:
                self.opened[key] = self.items(self.groups[key], depth + 1)
            items += self.opened[key]
            if len(items) > MAX_MESSAGES:
                raise InputError(f"the conversation is over the limit of {MAX_MESSAGES:,} items")
        return items


class JournalReader:
    """Give it the lines of one file, in order. Records share their messages and tools, so do not change those."""

    def __init__(self) -> None:
        self._sections: dict[int, _Section] = {}

    def read(self, line: Any) -> Any:
        """The whole record, with `messages`. A line of version 1, or one that is not ours, comes back as it is."""
        if not is_decision(line) or "messages" in line or line["version"] == 1:
            return line
        if line["version"] != FORMAT_VERSION:
            raise InputError(f"a decision log of version {line['version']!r:.20} needs a newer askfirst")
        try:
            conversation = dict(self._unpacked(line))
        except KeyError:
            raise InputError("it refers to earlier lines of the log that are missing or damaged") from None
        except (TypeError, AttributeError):
            raise InputError("this line of the decision log is damaged") from None
        return {name: value for name, value in line.items() if name not in _PACKING} | conversation

    def _unpacked(self, line: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        section = self._section(line.get("section", 0))
        for kept, given in ((section.parts, line.get("parts", {})), (section.groups, line.get("groups", {}))):
            for key, value in given.items():
                kept.setdefault(key, value)
        for name, keys in line.get("conversation", ()).items():
            yield name, section.parts[keys] if isinstance(keys, str) else section.items(keys)

    def _section(self, number: int) -> _Section:
        """The one before is kept too, so that a line with a wrong number costs nothing."""
        section = self._sections.pop(number, None) or _Section()
        self._sections = dict(list(self._sections.items())[-1:]) | {number: section}
        return section
