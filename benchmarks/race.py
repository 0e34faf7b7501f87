"""Times two commits on the same calls in one run. They take turns, so a change in the machine's speed falls on both."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from askfirst.formats.logs import read_strictly
from benchmarks.compare import WORKING_TREE, source_of

_WORKER = """
import json, sys, time, askfirst
for line in sys.stdin:
    case, start = json.loads(line), time.process_time()
    askfirst.check(case["messages"], case["tools"])
    print(1000 * (time.process_time() - start), flush=True)
"""
_WARM_UP = Path(__file__).parents[1] / "tests" / "data" / "hard.jsonl"
"""Other calls, which load the models and the vocabularies."""
_LENGTHS = (0, 30, 100, 300, 600)
"""In messages."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="labelled cases, or whole runs with no labels")
    parser.add_argument("--before", default="HEAD", help="a commit (default: HEAD)")
    parser.add_argument("--after", default=WORKING_TREE, help="a commit (default: the working tree)")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        workers = [stack.enter_context(_worker(source_of(each, folder))) for each in (options.before, options.after)]
        for case in _calls(_WARM_UP):
            _timed(workers, case)
        timed = [(len(case["messages"]), _timed(workers, case)) for path in options.files for case in _calls(path)]
    _show("all", [times for _, times in timed])
    for least, past in zip(_LENGTHS, (*_LENGTHS[1:], sys.maxsize), strict=True):
        _show(f"from {least} messages", [times for length, times in timed if least <= length < past])


def _worker(source: Path) -> "subprocess.Popen[str]":
    command, environment = [sys.executable, "-c", _WORKER], {**os.environ, "PYTHONPATH": str(source)}
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _calls(path: Path) -> Iterator[dict[str, Any]]:
    for row in read_strictly(path):
        ends = [end for end, message in enumerate(row["messages"], start=1) if message.get("tool_calls")]
        yield from ({**row, "messages": row["messages"][:end]} for end in (ends[-1:] if "label" in row else ends))


def _timed(workers: list["subprocess.Popen[str]"], case: dict[str, Any]) -> list[float]:
    """Milliseconds of processor time. Each check gets new objects, as in a server."""
    line, times = json.dumps(case), []
    for worker in workers:
        print(line, file=worker.stdin, flush=True)
        if not (answer := worker.stdout and worker.stdout.readline()):
            sys.exit("a check failed")
        times.append(float(answer))
    return times


def _show(calls: str, times: list[list[float]]) -> None:
    for commit, own in zip(("before", "after"), zip(*times, strict=True), strict=False):
        figures = {"median_ms": round(statistics.median(own), 2), "mean_ms": round(statistics.mean(own), 2)}
        print(json.dumps({"calls": calls, "count": len(own), "commit": commit, **figures}))


if __name__ == "__main__":
    main()
