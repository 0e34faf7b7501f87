"""Measures the policies that reason, on recorded answers from a model that cannot be called.

Each run takes in the answers so far, and writes the requests that are still open as batches, WORK/batches/NAME.txt.
Have a model answer each in WORK/answers/NAME.txt, with each reply under its request's heading, and run again. Once
nothing is open, the tables are printed.
"""

import argparse
import hashlib
import io
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from askfirst.cli import main as askfirst
from askfirst.evals.run import read_run
from askfirst.evals.summary import Figure, Summary, difference, summarise, written
from askfirst.formats.logs import read_strictly
from askfirst.llm.model import Json
from askfirst.llm.wording import source

BATCH = 60
_UNCERTAINTY = ["react-ue", "uam", "uncertainty", "uncertainty-prompt-only"]
# The ablations need no answers of their own, and the first brings the Forecaster's requests a round forward.
_ABLATIONS = [f"clarify-agent --without {part}" for part in ("perceiver", "forecaster", "tracker")]
POLICIES = {
    "clarifymt": ["prompt", "clarify-agent", "clarify-agent-full", *_ABLATIONS, *_UNCERTAINTY],
    "webshop": _UNCERTAINTY,
}
"""The first of each is the one that the others are compared with."""
METRICS = {
    "clarifymt": ["balanced_accuracy", "accuracy/turn=1", "balanced_accuracy/turn=2", "accuracy/turn=3"],
    "webshop": ["f1", "precision", "recall", "accuracy"],
}
_SHOPPING = "You buy products for the user in an online shop."
_WORDING = source("output.md").rpartition("$task")[2].strip()
"""Ends a request of ClarifyAgent's Output, which words a decision that is already made, and so is left unanswered."""
_HEADING = re.compile(r"^=== (\w+) ===\s*$", re.MULTILINE)


def answers_in(folder: Path) -> Iterator[Json]:
    for path in sorted(folder.glob("*.txt")):
        parts = _HEADING.split(path.read_text("utf-8"))[1:]
        yield from ({"id": name, "text": text.strip()} for name, text in zip(parts[::2], parts[1::2], strict=True))


def batches(requests: list[Json]) -> Iterator[list[Json]]:
    """A later turn shows that the assistant asked at the one before, so turns of different depth never share a batch.

    The requests on one turn are dealt to different batches, as far as there are enough.
    """
    by_depth = defaultdict(list)
    for request in sorted(requests, key=lambda each: (_said(each), each["id"])):
        by_depth[len(_said(request))].append(request)
    for _, pile in sorted(by_depth.items()):
        count = math.ceil(len(pile) / BATCH)
        yield from (sorted(pile[start::count], key=lambda each: each["id"]) for start in range(count))


def _said(request: Json) -> list[str]:
    return re.findall(r"(?m)^user: .*", request["messages"][0]["content"])


def as_text(batch: list[Json]) -> str:
    return "".join(
        f"=== {request['id']} ===\n"
        + "".join(f"[{each['role']}]\n{each['content']}\n\n" for each in request["messages"])
        for request in batch
    )


def play(benchmark: str, policy: str, flags: list[str], work: Path) -> Path:
    record = work / "runs" / f"{benchmark}-{policy.replace(' --without ', '-without-')}.jsonl"
    record.unlink(missing_ok=True)
    command = ["eval", benchmark, *flags, "--policy", *policy.split(), "--model", f"recorded:{work}", "-o", str(record)]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = askfirst([*command, "--concurrency", "1"])
    if status == 2:
        raise SystemExit(errors.getvalue())
    return record


def table(benchmark: str, summaries: list[Summary]) -> Iterator[str]:
    names, first = METRICS[benchmark], summaries[0]
    yield f"| {benchmark} ({len(first.rows)}) | {' | '.join(names)} | change in the first, paired | failed |"
    yield "|---" * (len(names) + 3) + "|"
    for policy, summary in zip(POLICIES[benchmark], summaries, strict=True):
        cells = [_cell(summary.figures.get(name)) for name in names]
        change = "" if summary is first else _cell(difference(first, summary, names[0]), signed=True)
        yield f"| `{policy}` | {' | '.join(cells)} | {change} | {summary.errors.total()} |"


def _cell(figure: Figure | None, signed: bool = False) -> str:
    if figure is None:
        return ""
    bounds = (" to " if signed else "–").join(written("", bound) for bound in figure.interval or ())
    return written("", figure.value, signed) + f" ({bounds})" * bool(bounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("webshop", help="a folder with WebShop's catalogue")
    parser.add_argument("work", type=Path)
    parser.add_argument("--turns", default="240", metavar="N", help="of the ClarifyMT sample (default: 240)")
    parser.add_argument("--goals", default="200", metavar="N", help="of WebShop's (default: 200)")
    options = parser.parse_args()
    work, requests = options.work, options.work / "requests.jsonl"
    for name in ("runs", "batches", "answers"):
        (work / name).mkdir(parents=True, exist_ok=True)
    for stale in (requests, *work.glob("batches/*.txt")):
        stale.unlink(missing_ok=True)
    (work / "answers.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in answers_in(work / "answers")))
    flags = {
        "clarifymt": ["--limit", options.turns],
        "webshop": ["--limit", options.goals, "--data", options.webshop, "--system", _SHOPPING],
    }
    records = {name: [play(name, policy, flags[name], work) for policy in POLICIES[name]] for name in POLICIES}
    asked = read_strictly(requests) if requests.stat().st_size else ()
    if pending := [each for each in asked if not each["messages"][0]["content"].endswith(_WORDING)]:
        for batch in batches(pending):
            text = as_text(batch).encode()
            (path := work / "batches" / f"{hashlib.sha256(text).hexdigest()[:8]}.txt").write_bytes(text)
            print(f"{path}: {len(batch)} requests")
        return
    for name, paths in records.items():
        print(*table(name, [summarise(read_run(path)) for path in paths]), "", sep="\n")


if __name__ == "__main__":
    main()
