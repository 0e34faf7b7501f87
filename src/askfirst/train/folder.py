"""The output folder: the record of its run, and what a resume needs."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from askfirst.core.errors import InputError
from askfirst.formats.files import is_draft, replacing
from askfirst.llm.model import Json
from askfirst.train.recipe import Recipe
from askfirst.train.rows import Row

VERSION = 1
_RECORD = "askfirst-run.json"
_WHOLE = "whole"


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe, rows: Sequence[Row], processes: int) -> None:
        """Refuses a folder that holds anything but this very run. Writes nothing."""
        self.path, self.checkpoints = path, path / "checkpoints"
        self._reference = self.checkpoints / "reference.json"
        settings = asdict(recipe)
        preference = settings.pop("preference")
        self._run = {"method": "dpo" if preference else "sft", **settings, **(preference or {})}
        self._run |= {"processes": processes, "data": _digest_rows(rows), "weights": _digest_weights(recipe.model)}
        self.is_finished = bool(self._read_record().get("result"))

    def begin(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        self._write_record(None)
        self.checkpoints.mkdir(exist_ok=True)

    def finish(self, result: Json) -> None:
        self._write_record(result)
        shutil.rmtree(self.checkpoints)

    def last_checkpoint(self) -> Path | None:
        whole = [mark.parent for mark in self.checkpoints.glob(f"checkpoint-*/{_WHOLE}")]
        return max(whole, key=lambda folder: int(folder.name.removeprefix("checkpoint-")), default=None)

    def seal_checkpoint(self, step: int) -> None:
        """Until this mark is made, the checkpoint before is kept, and is the one that counts."""
        newest = self.checkpoints / f"checkpoint-{step}"
        (newest / _WHOLE).touch()
        for older in set(self.checkpoints.glob("checkpoint-*")) - {newest}:
            shutil.rmtree(older)

    def read_reference(self) -> dict[int, list[float]] | None:
        try:
            return {int(row): turns for row, turns in json.loads(self._reference.read_bytes()).items()}
        except (FileNotFoundError, ValueError):
            return None

    def write_reference(self, reference: dict[int, list[float]]) -> None:
        _write_whole(self._reference, json.dumps(reference))

    def _read_record(self) -> Json:
        if not (file := self.path / _RECORD).exists():
            if self.path.exists() and not all(map(is_draft, self.path.iterdir())):
                raise InputError(f"{self.path} holds other files; choose an empty or a new folder")
            return {}
        try:
            record = dict(json.loads(file.read_bytes()))
            version, run = record["version"], {"replace_tool_format": False, "likelihood": 0.0, **record["run"]}
        except (ValueError, TypeError, KeyError):
            raise InputError(f"{file} is damaged; choose another folder") from None
        if version != VERSION:
            raise InputError(f"{file} is at version {version}, and this askfirst reads version {VERSION}")
        if changes := [_change(key, run.get(key), now) for key, now in self._run.items() if run.get(key) != now]:
            raise InputError(f"{self.path} holds another run ({'; '.join(changes)}); choose another folder")
        return record

    def _write_record(self, result: Json | None) -> None:
        record = {"version": VERSION, "run": self._run, "result": result}
        _write_whole(self.path / _RECORD, json.dumps(record, indent=2) + "\n")


def _change(key: str, then: Any, now: Any) -> str:
    digests = {"data": "the data differs", "weights": "the starting weights differ"}
    return digests.get(key, f"{key.replace('_', ' ')} was {then}, not {now}")


def _digest_rows(rows: Sequence[Row]) -> str:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(json.dumps([row.tools, row.prompt, row.sides, *filter(None, [row.group])]).encode())
    return digest.hexdigest()


def _digest_weights(model: str) -> str | None:
    """A folder can be trained anew under the same name. A model on the hub is known by its name alone."""
    digests = []
    for path in sorted(Path(model).glob("*.safetensors")):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest() if digests else None


def _write_whole(file: Path, text: str) -> None:
    with replacing(file) as draft:
        draft.write_text(text, "utf-8")
