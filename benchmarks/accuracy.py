"""Scores the shipped weights on labelled cases. Only cases that were never fitted on give a fair figure."""

import argparse
import json
from pathlib import Path

from askfirst import Clarifier, Settings
from fitting.cases import labelled
from fitting.validation import figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=[Path(__file__).parent / "data" / "unseen.jsonl"])
    for path in parser.parse_args().cases:
        for encoder in (True, False):
            clarifier = Clarifier(Settings(encoder=encoder))
            decided = [(case, clarifier.check(case.messages, case.tools)) for case in labelled(path)]
            print(json.dumps({"set": path.name, "encoder": encoder, **figures(decided)}))


if __name__ == "__main__":
    main()
