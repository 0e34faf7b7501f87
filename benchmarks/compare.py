"""Compares two commits' decisions on the same conversations, by the rule that stopped each call."""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from askfirst.formats.logs import read_strictly

ROOT = Path(__file__).parents[1]
WORKING_TREE = "."


@dataclass(frozen=True)
class Outcome:
    case: str
    is_good: bool
    """A call with no label is taken to be good."""
    action: str
    rules: frozenset[str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="labelled cases, or whole logs with no labels")
    parser.add_argument("--before", default="HEAD", help="a commit (default: HEAD)")
    parser.add_argument("--after", default=WORKING_TREE, help="a commit (default: the working tree)")
    parser.add_argument("--cases", action="store_true", help="list each call whose decision changed")
    options = parser.parse_args()
    console = Console(markup=False, highlight=False)
    with tempfile.TemporaryDirectory() as folder:
        sources = [source_of(commit, Path(folder)) for commit in (options.before, options.after)]
        for path in options.files:
            before, after = (list(_outcomes(source, path)) for source in sources)
            console.print(_by_rule(path.name, before, after))
            changed = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
            console.print(f"{len(changed):,} of {len(before):,} decisions changed")
            for old, new in changed if options.cases else ():
                console.print(f"  {old.case} ({'good' if old.is_good else 'bad'}): {_shown(old)} -> {_shown(new)}")


def source_of(commit: str, folder: Path) -> Path:
    """The commit's `src`, unpacked into the folder."""
    if commit == WORKING_TREE:
        return ROOT / "src"
    archive = subprocess.run(["git", "archive", commit, "src"], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"cannot read the commit {commit}")
    target = tempfile.mkdtemp(dir=folder)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(target, filter="data")
    return Path(target) / "src"


def _outcomes(source: Path, path: Path) -> Iterator[Outcome]:
    labels = [row.get("label") for row in read_strictly(path)]
    is_labelled = all(labels)
    command = [sys.executable, "-m", "askfirst", "check", str(path), "--json", *([] if is_labelled else ["--all"])]
    done = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(source)}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr.strip())
    for number, decision in enumerate(map(json.loads, done.stdout.splitlines())):
        name = decision["id"] if is_labelled else f"{decision['id']}, message {decision['message']}"
        is_good = not is_labelled or labels[number]["action"] == "proceed"
        yield Outcome(name, is_good, decision["action"], _stopping_rules(decision))


def _stopping_rules(decision: dict[str, Any]) -> frozenset[str]:
    return frozenset(finding["rule"] for finding in decision["findings"] if finding["action"] != "proceed")


def _by_rule(title: str, before: list[Outcome], after: list[Outcome]) -> Table:
    columns = [(outcomes, is_good) for is_good in (True, False) for outcomes in (before, after)]
    chosen = [[each for each in outcomes if each.is_good == is_good] for outcomes, is_good in columns]
    counts = [Counter(rule for each in own for rule in each.rules) for own in chosen]
    table = Table("Rule", "Good stopped, before", "after", "Bad stopped, before", "after", title=title, box=None)
    for rule, _ in sum(counts, Counter()).most_common():
        table.add_row(rule, *(str(count[rule]) for count in counts))
    table.add_row("any", *(f"{sum(each.action != 'proceed' for each in own)} of {len(own)}" for own in chosen))
    return table


def _shown(outcome: Outcome) -> str:
    return " ".join((outcome.action, *sorted(outcome.rules)))


if __name__ == "__main__":
    main()
