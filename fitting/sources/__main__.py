"""Builds whatever DATA lacks, from the clones in DATA/downloads. It says how to get a clone that is not there."""

import argparse
import gzip
import json
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from askfirst.core.errors import InputError
from askfirst.formats.files import replacing
from fitting.cases import BFCL_SETS
from fitting.sources import agents, dialogues, real_calls, runs

_SGD, _GORILLA = "google-research-datasets/dstc8-schema-guided-dialogue", "ShishirPatil/gorilla"
_SGD_FILES = """1 4 7 10 12 15 18 21 24 27 30 32 35 38 41 44 47 50 51 57 59 61 64 65 67 69 86 87 88 89 90 91 92 95 98
101 105 107 110 113 116 119 121 124 127""".split()
_BFCL_FILES = (
    *(f"{folder}BFCL_v4_{name}.json" for name in BFCL_SETS for folder in ("", "possible_answer/")),
    "BFCL_v4_irrelevance.json",
)


@dataclass(frozen=True)
class Recipe:
    repositories: tuple[str, ...]
    write: Callable[..., None]
    """It is given the place to write to, and the folder of each clone."""


def _copied(repository: str, folder: str, names: Iterable[str]) -> Recipe:
    def write(target: Path, clone: Path) -> None:
        for name in names:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(clone / folder / name, target / name)

    return Recipe((repository,), write)


def _derived(rows: Callable[..., Iterable[dict[str, Any]]], *repositories: str) -> Recipe:
    def write(target: Path, *clones: Path) -> None:
        if not (lines := [json.dumps(row) + "\n" for row in rows(*clones)]):
            raise InputError(f"{clones[0]} holds no case")
        target.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))

    return Recipe(repositories, write)


def _traffic(read: Callable[[Path], Iterable[runs.Run]], most: int, repository: str) -> Recipe:
    return _derived(lambda clone: runs.good_calls(list(read(clone)), most), repository)


RECIPES = {
    "sgd/train": _copied(_SGD, "train", ("schema.json", *(f"dialogues_{each:0>3}.json" for each in _SGD_FILES))),
    "bfcl": _copied(_GORILLA, real_calls.QUESTIONS, _BFCL_FILES),
    "in3": _copied("OpenBMB/Tell_Me_More", "data/IN3", ("train.jsonl",)),
    "cases/dialogues.jsonl.gz": _derived(dialogues.cases, _SGD),
    "cases/real-calls.jsonl.gz": _derived(real_calls.cases, "aaronwu901225main/gorilla", _GORILLA, "NVIDIA/When2Call"),
    "cases/long-runs.jsonl.gz": _derived(
        lambda clone: runs.with_twins(runs.good_calls(list(agents.tau(clone)), 40)), "sierra-research/tau-bench"
    ),
    "traffic/retail.jsonl.gz": _traffic(partial(agents.tau2, "retail"), 130, "sierra-research/tau2-bench"),
    "traffic/airline.jsonl.gz": _traffic(partial(agents.tau2, "airline"), 95, "sierra-research/tau2-bench"),
    "traffic/assistant.jsonl.gz": _traffic(agents.dojo, 90, "ethz-spylab/agentdojo"),
    "traffic/mcp.jsonl.gz": _traffic(agents.live_mcp, 67, "icip-cas/LiveMCPBench"),
    "traffic/coding-session.json.gz": _derived(lambda clone: [runs.whole(agents.pi(clone))], "badlogic/pi-mono"),
}


def build(data: Path) -> None:
    lacking = {data / name: recipe for name, recipe in RECIPES.items() if not (data / name).exists()}
    clones = {name: data / "downloads" / name for recipe in lacking.values() for name in recipe.repositories}
    if absent := [name for name, clone in clones.items() if not clone.is_dir()]:
        commands = (
            f"git clone --depth 1 https://github.com/{name} {shlex.quote(str(clones[name]))}" for name in absent
        )
        raise InputError("\n".join(("Download these first:", *commands)))
    for target, recipe in lacking.items():
        print(f"building {target}", file=sys.stderr)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with replacing(target) as draft:
                recipe.write(draft, *(clones[name] for name in recipe.repositories))
        except (OSError, LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"cannot build {target} from {recipe.repositories[0]} ({cause})") from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    try:
        build(parser.parse_args().data)
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
