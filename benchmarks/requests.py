"""Scores a policy on open-domain dialogues that nothing was fitted on: opening requests, and replies to a question."""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

from askfirst.cli.options import add_clarifier_options, make_clarifier
from askfirst.formats.logs import read_strictly

DIALOGUES = Path(__file__).parent / "data" / "unseen-dialogues.jsonl"
_SHOULD_PROCEED = ("clear", "precise", "refusal")


def turns(dialogue: dict[str, Any]) -> Iterator[tuple[str, list[dict[str, str]]]]:
    yield from ((key, [{"role": "user", "content": dialogue[key]}]) for key in ("request", "clear"))
    opening = [{"role": "user", "content": dialogue["request"]}, {"role": "assistant", "content": dialogue["question"]}]
    yield from (
        (persona, [*opening, {"role": "user", "content": text}]) for persona, text in dialogue["replies"].items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only each Nth dialogue")
    add_clarifier_options(parser)
    options = parser.parse_args()
    clarifier, started = make_clarifier(options), time.perf_counter()
    cases = [case for dialogue in list(read_strictly(DIALOGUES))[:: options.every] for case in turns(dialogue)]
    right: dict[str, list[bool]] = defaultdict(list)
    totals: Counter[str] = Counter()
    for kind, messages in tqdm(cases, disable=None):
        decision = clarifier.check(messages)
        right[kind].append(decision.checked and decision.action == ("proceed" if kind in _SHOULD_PROCEED else "ask"))
        totals.update(
            turns=1, asked=decision.action == "ask", failed=not decision.checked, model_calls=decision.usage.calls
        )
    shares = {kind: fmean(outcomes) for kind, outcomes in right.items()}
    unclear = fmean(share for kind, share in shares.items() if kind not in (*_SHOULD_PROCEED, "request"))
    balanced = {
        "opening": (shares["request"] + shares["clear"]) / 2,
        "reply": (fmean([shares["precise"], shares["refusal"]]) + unclear) / 2,
    }
    figures = {
        name: {key: round(100 * share, 1) for key, share in table.items()}
        for name, table in (("balanced", balanced), ("right", shares))
    }
    print(json.dumps({"policy": options.policy, **totals, **figures, "seconds": round(time.perf_counter() - started)}))


if __name__ == "__main__":
    main()
