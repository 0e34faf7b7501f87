"""Keeps a model's replies on disk, one JSON file for each prompt."""

import hashlib
import json
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from askfirst.core.errors import InputError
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
        # Renamed into place, so that another process never reads half an entry. A full disk only costs time.
        with suppress(OSError):
            with tempfile.NamedTemporaryFile("w", dir=self.folder, suffix=".part", delete=False) as file:
                json.dump(asdict(completion), file)
            Path(file.name).replace(path)
        return completion
