"""Fits all weights, writes them into the package, and prints out-of-fold figures."""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

import askfirst
from askfirst.checker.reading.encoder import load_encoder
from askfirst.checker.reading.replies import ReplyReader
from fitting import vocabulary
from fitting.cases import WRITTEN, Case, given_and_twins
from fitting.exercises import option_cases, toolset_cases
from fitting.mismatches import mismatched, near_misses
from fitting.pairs import hard_pairs
from fitting.replies import fit_acts, fit_personas
from fitting.requests import fit_vagueness
from fitting.risk import observe
from fitting.validation import ByFold, by_rule, cross_validate, figures

CHECKER = Path(askfirst.__file__).parent / "checker"
HEADS = {"act": fit_acts, "persona": fit_personas, "vagueness": fit_vagueness}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with cases/, traffic/, sgd/train/, bfcl/ and in3/")
    parser.add_argument("--misses", type=Path, help="write the out-of-fold misses here, as JSON Lines")
    parser.add_argument(
        "--keep-heads",
        action="store_true",
        help="leave the tables of words and the readers of replies and requests as they are",
    )
    parser.add_argument(
        "--keep-tables", action="store_true", help="leave the tables of words, which take longest, as they are"
    )
    options = parser.parse_args()
    for needed in ("cases", "sgd/train", "bfcl", "in3", "traffic"):
        if not (options.data / needed).is_dir():
            parser.error(f"{options.data / needed} is not a folder; docs/results.md says what belongs there")
    encoder = load_encoder(True)
    if encoder is None:
        parser.error("fitting needs the encoder, which could not be loaded")
    if not (options.keep_tables or options.keep_heads):
        vocabulary.build(CHECKER / "lang")
    if not options.keep_heads:
        for task, fit_head in HEADS.items():
            heads, out_of_fold = fit_head(options.data, encoder)
            _write(CHECKER / "reading" / "weights" / f"{task}.json", heads, indent=None)
            print(json.dumps({"head": task, **out_of_fold}), flush=True)

    cases = all_cases(options.data)
    weights: dict[str, ByFold] = {}
    for name, reader in (("words", ReplyReader(None)), ("meaning", ReplyReader(encoder))):
        examples = [observe(case, reader) for case in tqdm(cases, desc=name, disable=None)]
        fitted, decisions = cross_validate(examples, with_meaning=name == "meaning", words=weights.get("words"))
        weights[name] = fitted
        by_set = defaultdict(list)
        for example, by_strictness in zip(examples, decisions, strict=True):
            for strictness, decision in by_strictness.items():
                by_set[example.case.agent if example.case.set == "traffic" else example.case.set, strictness].append(
                    (example.case, decision)
                )
        for (set_name, strictness), decided in by_set.items():
            if strictness == "balanced" or set_name == "real-calls":
                print(json.dumps({"model": name, "set": set_name, "strictness": strictness, **figures(decided)}))
    balanced = [(example, each["balanced"]) for example, each in zip(examples, decisions, strict=True)]
    for rule, counts in by_rule(balanced).items():
        print(json.dumps({"rule": rule, **counts}))
    _write(
        CHECKER / "judges" / "weights.json",
        {name: by_fold[None] for name, by_fold in weights.items()},
        indent=1,
    )
    if options.misses:
        rows = (
            {
                "set": case.set,
                "id": case.id,
                "label": case.action,
                "weight": case.weight,
                "messages": case.messages,
                "tools": case.tools,
                **d.to_dict(),
            }
            for (_, strictness), decided in by_set.items()
            for case, d in decided
            if strictness == "balanced" and not case.is_met_by(d)
        )
        options.misses.write_text("".join(json.dumps(row) + "\n" for row in rows))


def all_cases(data: Path) -> list[Case]:
    cases, draw = given_and_twins(data), random.Random(0)
    written, tasks = ([case for case in cases if case.set in sets] for sets in (WRITTEN, ("bfcl",)))
    unfit = (*mismatched("mismatched", written, draw), *near_misses("mismatched", written, draw))
    exercises = (*option_cases(draw), *toolset_cases(draw), *hard_pairs(data))
    return [*cases, *unfit, *mismatched("bfcl", tasks, draw), *exercises]


def _write(path: Path, weights: dict[str, Any], indent: int | None) -> None:
    text = json.dumps(weights, ensure_ascii=False, indent=indent, separators=(",", ":"), sort_keys=True)
    path.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
