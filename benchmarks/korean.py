"""FunctionChat's Korean gold calls, and twins with an invented number or identifier. It prints only aggregates."""

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from askfirst.cli.options import add_clarifier_options, make_clarifier
from askfirst.evals.benchmark import Case
from askfirst.evals.benchmarks.functionchat import FunctionChat
from askfirst.evals.run import Setup

Json = dict[str, Any]
_DATE_OR_TIME = re.compile(r"\d{4}[-./]\d|\d:\d\d|\d ?[년월일시]")


def gold_calls(folder: Path) -> list[Case]:
    """The same call offered with several lists of tools counts once for each list."""
    setups = (Setup(benchmark="functionchat", data=str(path)) for path in sorted(folder.glob("*.jsonl*")))
    cases = (case for setup in setups for case in FunctionChat(setup).cases())
    return [case for case in cases if isinstance(case, Case) and case.gold["kind"] == "call"]


def inventions(value: Any, draw: random.Random) -> Iterator[Any]:
    """Values of the same form with other digits, for a number or for a single word that holds digits."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    is_identifier = (
        isinstance(value, str) and re.fullmatch(r"[!-~]*\d[!-~]*", value) and not _DATE_OR_TIME.search(value)
    )
    for _ in range(20 if is_number or is_identifier else 0):
        text = re.sub(r"[1-9]", lambda _: str(draw.randint(1, 9)), str(value))
        if text != str(value):
            yield type(value)(text)


def twin(case: Case, draw: random.Random) -> Json | None:
    """The call with one value that occurs nowhere in the conversation."""
    call, seen = case.gold["calls"][0], json.dumps(case.messages, ensure_ascii=False)
    for name in draw.sample(sorted(call["arguments"]), len(call["arguments"])):
        for value in inventions(call["arguments"][name], draw):
            if not re.search(rf"(?<!\d){re.escape(str(value))}(?!\d)", seen):
                function = {"name": call["name"], "arguments": {**call["arguments"], name: value}}
                return {"role": "assistant", "tool_calls": [{"id": "twin", "function": function}]}
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of FunctionChat-Bench's files")
    add_clarifier_options(parser)
    options = parser.parse_args()
    clarifier, cases, draw = make_clarifier(options), gold_calls(options.folder), random.Random(0)
    proposals = {
        "good": [(case, case.detail) for case in cases],
        "twins": [(case, proposal) for case in cases if (proposal := twin(case, draw))],
    }
    figures: dict[str, float] = {}
    for name, proposed in proposals.items():
        stopped = [clarifier.check([*case.messages, call], case.tools).action != "proceed" for case, call in proposed]
        figures |= {name: len(stopped), f"{name}_stopped": round(100 * fmean(stopped), 1)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
