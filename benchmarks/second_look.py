"""Measures the second look: what it costs in requests, and what is stopped with it and without it.

With `--model recorded:FOLDER`, a first run writes the requests, and a later one reads the answers beside them.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from askfirst.clarifier.clarifier import Clarifier, first_look
from askfirst.cli.options import add_clarifier_options, make_clarifier
from askfirst.core.conversation import Conversation
from askfirst.core.decision import Decision
from askfirst.formats.logs import read_strictly
from askfirst.formats.messages import read_record
from askfirst.llm import load_model

_AT_ONCE = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="labelled cases, or whole runs in which every call is good")
    parser.add_argument("--sample", type=int, help="so many cases of each file, drawn at random")
    parser.add_argument("--good-only", action="store_true", help="leave out the cases that are labelled bad")
    add_clarifier_options(parser)
    options = parser.parse_args()
    clarifier = make_clarifier(options)
    if clarifier.settings.model:
        load_model(clarifier.settings)
    for path in options.files:
        print(
            json.dumps({"file": path.name, **measure(clarifier, path, options.sample, options.good_only)}), flush=True
        )


def measure(clarifier: Clarifier, path: Path, sample: int | None, good_only: bool) -> dict[str, object]:
    def judged(conversation: Conversation) -> tuple[Counter[str], Decision]:
        local, look = first_look(clarifier, conversation, has_model=True)
        decision = look.by_named_model() if look and clarifier.settings.model else local
        flags = {
            "cases": True,
            "stopped_locally": local.action != "proceed",
            "stopped_or_looked_at": local.action != "proceed" or look is not None,
            "stopped": decision.action != "proceed",
        }
        return Counter(name for name, holds in flags.items() if holds), decision

    cases = [case for case in _cases(path) if case[0] == "good" or not good_only]
    cases = random.Random(0).sample(cases, min(sample or len(cases), len(cases)))
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        results = tqdm(pool.map(judged, (each for _, each in cases)), total=len(cases), disable=None)
        for (kind, _), (flags, decision) in zip(cases, results, strict=True):
            counts[kind].update(flags)
            counts["outcomes"].update(filter(None, [decision.trace.get("second_look")]))
    return dict(counts)


def _cases(path: Path) -> Iterator[tuple[str, Conversation]]:
    for row in read_strictly(path):
        if "label" in row:
            yield "good" if row["label"]["action"] == "proceed" else "bad", read_record(row)
        else:
            yield from (("good", each) for each in read_record(row).proposals())


if __name__ == "__main__":
    main()
