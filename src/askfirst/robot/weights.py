"""A folder of the robot's weights: robot.json, planner/, adapter.safetensors and executor.safetensors."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from askfirst.core.errors import InputError
from askfirst.robot import version_1
from askfirst.robot.catalogue import TRAINED, Goal
from askfirst.robot.executor.network import Executor
from askfirst.robot.hardware import device
from askfirst.robot.recipe import Recipe
from askfirst.robot.tensors import load_tensors, save_tensors

VERSION = 2
_SHIPPED = Path("weights", "robot")
_ADAPTER = "adapter."
_TASKS = [goal.instruction for goal in TRAINED]
"""Part of the version: other tasks need another."""


@dataclass(frozen=True)
class Record:
    """What robot.json holds."""

    version: int
    recipe: Recipe

    @property
    def tasks(self) -> tuple[Goal, ...]:
        """Those that it was trained on."""
        return version_1.TASKS if self.version == 1 else TRAINED


class Weights:
    def __init__(self, path: Path) -> None:
        self.path, self.planner, self.work = path, path / "planner", path / "work"
        self._record = path / "robot.json"
        self._adapter, self._executor = path / "adapter.safetensors", path / "executor.safetensors"

    @classmethod
    def trained(cls, path: Path | None) -> Self:
        """By default those of the clone that holds this package, or of the one that is the working directory."""
        clones = (Path(__file__).parents[3], Path())
        if not (path := path or next((clone / _SHIPPED for clone in clones if (clone / _SHIPPED).is_dir()), None)):
            raise InputError(
                f"the robot's weights are not in the package; give --weights, such as {_SHIPPED} of a clone"
            )
        weights = cls(path)
        weights.record()
        if not weights.is_finished:
            raise InputError(f"{path}: training has not finished; run the same `askfirst robot train` again")
        return weights

    @property
    def is_finished(self) -> bool:
        return self._executor.exists()

    def record(self) -> Record:
        try:
            stored = json.loads(self._record.read_bytes())
            if (version := stored["version"]) in (1, VERSION):
                if version == VERSION and stored["tasks"] != _TASKS:
                    raise ValueError
                return Record(version, Recipe(**stored["recipe"]))
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{self.path}: not a folder of the robot's weights, since it has no robot.json") from None
        except (ValueError, TypeError, KeyError, RecursionError):
            raise InputError(f"{self._record}: damaged, or not written by `askfirst robot train`") from None
        raise InputError(f"{self._record} is at version {version!r:.20}, and this askfirst reads up to {VERSION}")

    def digest(self) -> str:
        files = (self._adapter, self._executor, *sorted(self.planner.glob("*.safetensors")))
        return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]

    def begin(self, recipe: Recipe) -> None:
        """Refuses a folder that holds anything but this very run."""
        if self._record.exists():
            if (record := self.record()).version != VERSION:
                raise InputError(f"{self.path} holds a run of an earlier askfirst; choose another folder")
            then, now = asdict(record.recipe), asdict(recipe)
            if changes := [
                f"{key.replace('_', ' ')} was {then[key]}, not {now[key]}" for key in now if then[key] != now[key]
            ]:
                raise InputError(f"{self.path} holds another run ({'; '.join(changes)}); choose another folder")
        elif self.path.exists() and any(self.path.iterdir()):
            raise InputError(f"{self.path} holds other files; choose an empty or a new folder")
        else:
            self.path.mkdir(parents=True, exist_ok=True)
            stored = {"version": VERSION, "recipe": asdict(recipe), "tasks": _TASKS}
            self._record.write_text(json.dumps(stored, indent=2) + "\n")

    def save_executor(self, executor: Executor) -> None:
        halved = {name: value.half() for name, value in executor.state_dict().items()}
        save_tensors(executor.adapter.state_dict(), self._adapter)
        save_tensors({name: value for name, value in halved.items() if not name.startswith(_ADAPTER)}, self._executor)

    def load_executor(self) -> Executor:
        adapter, rest = load_tensors(self._adapter), load_tensors(self._executor)
        record = self.record()
        try:
            adapter = version_1.adapter(adapter) if record.version == 1 else adapter
            executor = Executor(len(adapter["centre"]), record.recipe.has_adapter)
            executor.load_state_dict(rest | {_ADAPTER + name: value for name, value in adapter.items()})
        except (KeyError, RuntimeError):
            raise InputError(
                f"{self.path}: the adapter and the executor are not those that robot.json describes"
            ) from None
        return executor.to(device()).eval()
