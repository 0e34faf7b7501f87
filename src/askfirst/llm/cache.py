"""Keeps a model's replies on disk, one JSON file for each prompt."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from askfirst.core.errors import InputError
from askfirst.formats.files import replacing
from askfirst.llm.model import Completion, Model, Prompt

FORMAT_VERSION = 1


class CachedModel:
    def __init__(self, model: Model, folder: Path, identity: str) -> None:
        self.model, self.identity = model, identity
        self.folder = folder / f"v{FORMAT_VERSION}"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot be used as a cache: {error.strerror}") from None

    def complete(self, prompt: Prompt) -> Completion:
        key = hashlib.sha256(json.dumps([self.identity, asdict(prompt)], sort_keys=True).encode()).hexdigest()
        path = self.folder / f"{key}.json"
        with suppress(OSError, TypeError, ValueError):
            return Completion(**json.loads(path.read_bytes()))
        completion = self.model.complete(prompt)
        with suppress(OSError), replacing(path) as draft:  # a full disk only costs time
            draft.touch(0o600)
            draft.write_text(json.dumps(asdict(completion)), "utf-8")
        return completion
