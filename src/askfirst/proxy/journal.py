"""The decision log: one JSON line for each decision, with its conversation, as `askfirst check` replays it."""

import json
import os
import re
import secrets
import string
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from askfirst.checker.schema.leaves import Leaf
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING
from askfirst.formats.messages import read_record
from askfirst.relay.events import Json, objects
from askfirst.relay.exchange import Attempt

FORMAT_VERSION = 1
# Hosted tools carry credentials in other fields.
_TOOL_FIELDS = ("type", "name", "description", "function", "custom", "parameters", "input_schema")


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._append(b"" if _ends_a_line(path) else b"\n")
        except OSError as error:
            raise InputError(f"{path}: cannot write the log: {error.strerror}") from None

    def write(self, attempt: Attempt, **context: Any) -> None:
        record = {key: value for key, value in attempt.record.items() if value is not None}
        tools = [{key: tool[key] for key in _TOOL_FIELDS if key in tool} for tool in objects(record.pop("tools", None))]
        entry = {
            "version": FORMAT_VERSION,
            "id": secrets.token_hex(8),
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            **context,
            **_without_secrets({"decision": attempt.decision.to_dict(), **record}),
            "tools": tools,
        }
        self._append(json.dumps(entry).encode() + b"\n")

    def _append(self, data: bytes) -> None:
        """One write to a file opened for appending, so that workers' lines do not mix and rotation just works."""
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)


def _ends_a_line(path: Path) -> bool:
    """A kill may have left half a line, which must not spoil the next."""
    if not path.is_file() or not path.stat().st_size:
        return True
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def _without_secrets(record: Json) -> Json:
    """Each password or key passed to a tool becomes random text of its shape, everywhere, so a replay still agrees."""
    found: set[str] = set()
    with suppress(InputError):
        calls = (call for message in read_record(record).messages for call in message.calls)
        found = {secret for call in calls for secret in _secrets(dict(call.arguments), "") if len(secret) > 3}
    if not found:
        return record
    spellings = {spelling for secret in found for spelling in (secret, json.dumps(secret)[1:-1])}
    stand_ins = {secret: _scrambled(secret) for secret in found}
    stand_ins |= {json.dumps(secret)[1:-1]: stand_ins[secret] for secret in found}
    pattern = re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True))))

    def masked(value: Any, key: str = "", depth: int = 0) -> Any:
        if depth > 2 * MAX_NESTING:  # no check reads this far, and the stack would not last
            return None
        if isinstance(value, dict):
            return {name: masked(item, name, depth + 1) for name, item in value.items()}
        if isinstance(value, list):
            return [masked(item, key, depth + 1) for item in value]
        if type(value) is int and str(value) in stand_ins:
            return int(stand_ins[str(value)])
        is_content = isinstance(value, str) and key not in ("role", "type")
        return pattern.sub(lambda match: stand_ins[match[0]], value) if is_content else value

    return dict(masked(record))


def _secrets(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _secrets(item, key)
    elif type(value) in (str, int) and Leaf((name,), value, {}, is_required=True).is_secret:
        yield str(value)


def _scrambled(secret: str) -> str:
    return "".join(secrets.choice("123456789" if character.isdigit() else string.ascii_letters) for character in secret)
