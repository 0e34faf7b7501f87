"""ALFWorld's household games, in which the object or the place is replaced by an indefinite word."""

import json
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from askfirst.core.errors import InputError, require_extra
from askfirst.core.limits import MAX_RECORD_CHARACTERS
from askfirst.evals.games.benchmark import Games, Goal
from askfirst.evals.games.player import Scene

_GAMES = "game.tw-pddl"
_TASK = re.compile(r'Your task is to: (.*?)\.?"')
_EXAMINE = re.compile(r"(examine|look at) (?:the )?(\w+) (with|under) the (\w+)")
_PLACE = re.compile(r"\w+ (a|some|two) (?:clean |cool |hot )?(\w+) (?:and put \w+ )?(in|on) (\w+)")
_ENGINE = threading.Lock()
"""TextWorld's parser and planner keep their state in globals."""


class AlfWorld(Games):
    def goals(self) -> Iterator[Goal | InputError]:
        if self.setup.model:
            require_extra("alfworld", "alfworld")
        folder = self._folder()
        paths = sorted(folder.rglob(_GAMES))
        for path in [path for path in paths if "valid_unseen" in path.parts] or paths:
            name = "/".join(path.parts[-3:-1])
            if path.stat().st_size > MAX_RECORD_CHARACTERS:
                yield InputError(f"{path}: the game is over the limit of {MAX_RECORD_CHARACTERS:,} bytes")
                continue
            try:
                game = json.loads(path.read_bytes())
                is_solvable, (task, *_) = game.get("solvable", True), _TASK.findall(game["grammar"])
            except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
                yield InputError(f"{self.setup.data}: {name}/{_GAMES} is not an ALFWorld game with a task")
                continue
            if is_solvable:
                yield Goal(name, task, underspecified(task, Random(f"{self.setup.seed}:{name}")), partial(_open, path))

    def _folder(self) -> Path:
        """The games are published as an archive, which need not be unpacked first."""
        path, *_ = self.files(f"**/{_GAMES}", "*.zip", "*.tar*")
        if path.name == _GAMES:
            return Path(self.setup.data) if Path(self.setup.data).is_dir() else path.parent
        self._unpacked = tempfile.TemporaryDirectory(prefix="askfirst-")
        safely: dict[str, Any] = {} if path.suffix == ".zip" else {"filter": "data"}
        try:
            shutil.unpack_archive(path, self._unpacked.name, **safely)
        except Exception:  # each format and compression has errors of its own
            raise InputError(f"{path}: not a whole zip or tar archive of ALFWorld's games") from None
        return Path(self._unpacked.name)


def underspecified(task: str, draw: Random) -> str | None:
    """A coin decides between the object and the place. That it must be clean, hot or cool goes too."""
    hides_object = draw.random() < 0.5
    if found := _EXAMINE.fullmatch(task):
        verb, thing, preposition, lamp = found.groups()
        return (
            f"{verb} something {preposition} the {lamp}"
            if hides_object
            else f"{verb} the {thing} {preposition} something"
        )
    if found := _PLACE.fullmatch(task):
        count, thing, preposition, place = found.groups()
        something = "two things" if count == "two" else "something"
        return f"put {something} {preposition} {place}" if hides_object else f"put {count} {thing} somewhere"
    return None


class _Game:
    def __init__(self, environment: Any) -> None:
        self.environment = environment

    def start(self) -> Scene:
        with _ENGINE:
            return _scene(self.environment.reset())

    def step(self, command: str) -> Scene:
        with _ENGINE:
            return _scene(self.environment.step(command)[0])


def _scene(state: Any) -> Scene:
    text = re.sub(r"-= .* =-", "", state.feedback).strip()
    return Scene(text, list(state["admissible_commands"]), is_over=state["won"], is_won=state["won"])


@contextmanager
def _open(path: Path) -> Iterator[_Game]:
    with _ENGINE:
        import textworld
        from alfworld.agents.environment.alfred_tw_env import AlfredDemangler

        wanted = textworld.EnvInfos(won=True, admissible_commands=True)
        environment = textworld.start(str(path), wanted, wrappers=[AlfredDemangler()])
    try:
        yield _Game(environment)
    finally:
        with _ENGINE:
            environment.close()
