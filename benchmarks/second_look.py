"""Measures the second look: what it costs in requests, and what is stopped with it and without it.

With `--model recorded:FOLDER`, a first run writes the requests, and a later one reads the answers beside them.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from askfirst.clarifier.clarifier import Clarifier, first_look
from askfirst.cli.options import add_clarifier_options, make_clarifier
from askfirst.formats.logs import read_strictly
from askfirst.formats.messages import read_record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="labelled cases, or whole runs in which every call is good")
    parser.add_argument("--sample", type=int, help="so many cases of each file, drawn at random")
    parser.add_argument("--good-only", action="store_true", help="leave out the cases that are labelled bad")
    add_clarifier_options(parser)
    options = parser.parse_args()
    clarifier = make_clarifier(options)
    for path in options.files:
        print(
            json.dumps({"file": path.name, **measure(clarifier, path, options.sample, options.good_only)}), flush=True
        )


def measure(clarifier: Clarifier, path: Path, sample: int | None, good_only: bool) -> dict[str, object]:
    cases = []
    for row in read_strictly(path):
        conversation, kind = (
            read_record(row),
            "good" if row.get("label", {}).get("action", "proceed") == "proceed" else "bad",
        )
        if kind == "good" or not good_only:
            cases += [(kind, each) for each in ([conversation] if "label" in row else conversation.proposals())]
    counts: dict[str, Counter[str]] = {"good": Counter(), "bad": Counter()}
    outcomes: Counter[str] = Counter()
    for kind, conversation in tqdm(random.Random(0).sample(cases, min(sample or len(cases), len(cases))), disable=None):
        local, look = first_look(clarifier, conversation, has_model=True)
        is_stopped = local.action != "proceed"
        counts[kind].update(
            cases=1, stopped_locally=int(is_stopped), stopped_or_looked_at=int(is_stopped or bool(look))
        )
        if clarifier.settings.model:
            decision = look.by_named_model() if look else local
            counts[kind].update(stopped=int(decision.action != "proceed"))
            outcomes.update(filter(None, [decision.trace.get("second_look")]))
    return {**counts, "outcomes": outcomes}


if __name__ == "__main__":
    main()
