"""A model whose answers are given in a file, so that any model can play it, at any time and place."""

import hashlib
import json
import threading
from pathlib import Path

from askfirst.core.errors import InputError
from askfirst.formats.logs import read_strictly
from askfirst.llm.model import Completion, Json, ModelError, Prompt

FORMAT_VERSION = 1


class RecordedModel:
    """Replays `answers.jsonl`. A request that has no answer there fails, and is added to `requests.jsonl`."""

    def __init__(self, folder: Path) -> None:
        self._requests, self._lock = folder / "requests.jsonl", threading.Lock()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._requests.touch(mode=0o600)
        except OSError as error:
            raise InputError(f"{folder}: cannot keep requests here: {error.strerror}") from None
        self._asked = set(_by_id(self._requests, "messages", list))
        self._answers = _by_id(folder / "answers.jsonl", "text", str)

    def complete(self, prompt: Prompt) -> Completion:
        request = {"messages": list(prompt.messages), **({"tools": list(prompt.tools)} if prompt.tools else {})}
        key = hashlib.sha256(json.dumps([request, prompt.seed], sort_keys=True).encode()).hexdigest()[:16]
        if key in self._answers:
            return Completion(self._answers[key]["text"])
        with self._lock:
            if key not in self._asked:
                self._asked.add(key)
                with self._requests.open("a") as file:
                    file.write(json.dumps({"version": FORMAT_VERSION, "id": key, **request}) + "\n")
        raise ModelError("the request has no recorded answer yet")


def _by_id(path: Path, field: str, kind: type) -> dict[str, Json]:
    rows = list(read_strictly(path)) if path.exists() and path.stat().st_size else []
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, dict) or not isinstance(row.get("id"), str) or not isinstance(row.get(field), kind):
            raise InputError(f'{path}: record {number} must be an object with "id" and "{field}"')
        if row.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise InputError(f"{path}: record {number} is of format {row['version']!r}, which needs a newer askfirst")
    return {row["id"]: row for row in rows}
