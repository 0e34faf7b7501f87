"""Rebuilds every weight: builds the case files, trains the reader, and fits the rest."""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from askfirst.formats.logs import read_strictly

ROOT = Path(__file__).parents[1]
_EVERY = 20
"""A trial has one in so many of the rows of each file."""
_TRIAL_PAIRS = 300
_KEPT_WHOLE = ("schema", "possible_answer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder for the public data")
    parser.add_argument(
        "--trial", type=Path, metavar="FOLDER", help="run every step on a small copy of everything, in this new folder"
    )
    options = parser.parse_args()
    if options.trial and options.trial.exists():
        parser.error(f"{options.trial} is there already")
    data, root, sizes = options.data.resolve(), ROOT, []
    _run(ROOT, "fitting.sources", data)
    if options.trial:
        root, sizes = options.trial.resolve(), ["--pairs", str(_TRIAL_PAIRS), "--write"]
        data = small_copy(data, root)
    _run(root, "fitting.reader", data, root / "build" / "reader", *sizes)
    _run(root, "fitting", data)
    print(f"the new weights are in {root / 'src' / 'askfirst' / 'checker'}", file=sys.stderr)


def small_copy(data: Path, root: Path) -> Path:
    """Each step writes into the package that it imports, so a trial has its own. Gives its folder of data."""
    for folder in ("src", "fitting", "tests/data"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    public = (path for name in ("sgd", "bfcl", "in3", "cases", "traffic") for path in (data / name).rglob("*.json*"))
    for path in public:
        _thin(path, root / "data" / path.relative_to(data))
    for path in (*(root / "fitting" / "data").rglob("*.*"), *(root / "tests" / "data").iterdir()):
        _thin(path, path)
    return root / "data"


def _thin(source: Path, target: Path) -> None:
    """Rows are kept two by two, since a case's twin is the next row."""
    is_table = source.suffix == ".tsv"
    lines = source.read_text("utf-8").splitlines() if is_table else list(map(json.dumps, read_strictly(source)))
    is_whole = any(name in f"{source.parent.name}/{source.name}" for name in _KEPT_WHOLE)
    text = "".join(f"{line}\n" for number, line in enumerate(lines) if is_whole or number // 2 % _EVERY == 0).encode()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.compress(text, 1) if target.suffix == ".gz" else text)


def _run(root: Path, module: str, *arguments: str | Path) -> None:
    path = os.pathsep.join(filter(None, (str(root / "src"), os.environ.get("PYTHONPATH"))))
    done = subprocess.run([sys.executable, "-m", module, *arguments], cwd=root, env={**os.environ, "PYTHONPATH": path})
    if done.returncode:
        sys.exit(done.returncode)


if __name__ == "__main__":
    main()
