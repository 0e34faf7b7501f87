"""A paper's recipe, as its file in `recipes/` gives it."""

import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from askfirst.core.errors import InputError

_FOLDER = Path(__file__).with_name("recipes")
PAPERS = sorted(path.stem for path in _FOLDER.glob("*.toml"))


@dataclass(frozen=True)
class Recipe:
    title: str
    steps: list[str]
    """Commands of askfirst, with settings in braces. `--flag={setting}` is left out where the setting is empty."""
    full: dict[str, str]
    """The model, and each setting as words of a command."""
    tiny: dict[str, str]
    """What the tiny size changes."""
    tables: list[dict[str, Any]]
    """A row's `run` is the name of the record that a step writes."""
    differences: list[str]
    data: dict[str, str] = field(default_factory=dict)
    """For each path in the folder of data, what belongs there."""

    def model(self, tiny: bool) -> str:
        return self._size(tiny)["model"]

    def settings(self, tiny: bool, changes: dict[str, str]) -> dict[str, str]:
        settings = {name: value for name, value in self._size(tiny).items() if name != "model"}
        if unknown := sorted(changes.keys() - settings.keys()):
            raise InputError(f"--set: the recipe has no setting {unknown[0]!r}; it has {', '.join(settings)}")
        return settings | changes

    def commands(self, settings: dict[str, str], given: dict[str, str]) -> list[list[str]]:
        """Each of `given` stays one word, whatever it holds."""
        quoted = {name: shlex.quote(value) for name, value in given.items()}
        values = {name: value.replace("{data}", quoted["data"]) for name, value in settings.items()} | quoted
        try:
            commands = [shlex.split(step.format_map(values)) for step in self.steps]
        except ValueError as error:
            raise InputError(f"--set: {str(error).lower()}") from None
        return [[part for word in words for part in _spaced(word)] for words in commands]

    def _size(self, tiny: bool) -> dict[str, str]:
        return self.full | self.tiny if tiny else self.full


def read_recipe(paper: str) -> Recipe:
    return Recipe(**tomllib.loads((_FOLDER / f"{paper}.toml").read_text("utf-8")))


def _spaced(word: str) -> list[str]:
    flag, equals, value = word.partition("=")
    if not (flag.startswith("--") and equals):
        return [word]
    return [flag, value] if value else []
