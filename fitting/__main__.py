"""Fits the linear weights, writes them into the package, and prints out-of-fold figures."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, get_args

from tqdm import tqdm

import askfirst
from askfirst.checker.parsing.heads import head as shipped_head
from askfirst.core import caches
from askfirst.core.decision import Decision
from askfirst.core.settings import Strictness
from fitting.cases import Case
from fitting.corpus import all_cases, data_folder
from fitting.folds import fold, is_unseen
from fitting.languages import fit_languages
from fitting.replies import fit_acts, fit_personas
from fitting.requests import fit_vagueness
from fitting.risk import READER, RULES, Example, observe, referred
from fitting.validation import ByFold, by_fold, by_rule, decide, figures

CHECKER = Path(askfirst.__file__).parent / "checker"
_RISKS = CHECKER / "judges" / "weights.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=data_folder, help="a folder with sgd/train/, bfcl/ and in3/")
    parser.add_argument(
        "--keep-heads", action="store_true", help="leave the judges of replies and requests as they are"
    )
    options = parser.parse_args()
    requests = json.loads(_RISKS.read_text("utf-8"))["requests"] if options.keep_heads else _fit_heads(options.data)
    examples = [observe(case) for case in tqdm(all_cases(options.data), desc="rules", disable=None)]
    rules = by_fold(examples, RULES)
    unseen = [example for example in examples if is_unseen(example.case)]
    read = (referred(example, rules[fold(example.case)]) for example in tqdm(unseen, desc="reader", disable=None))
    reader = by_fold(list(filter(None, read)), READER)
    _write(_RISKS, {"rules": rules[None], "reader": reader[None], "requests": requests}, indent=1)
    _show("rules", examples, rules, None)
    # An agent that the reader was trained on is judged too, so that the figure for all the traffic is whole.
    judged = [example for example in examples if is_unseen(example.case) or example.case.set == "traffic"]
    _show("reader", judged, rules, reader)
    for rule, counts in by_rule([(example, decide(example, rules, reader)) for example in unseen]).items():
        print(json.dumps({"rule": rule, **counts}))


def _fit_heads(data: Path) -> dict[str, dict[str, float]]:
    """Writes the heads, and gives the weights that blend two of them with the reader."""
    personas, answer, persona_figures = fit_personas(data)
    vagueness, clear, vagueness_figures = fit_vagueness(data)
    heads = {
        "language": fit_languages(),
        "act": fit_acts(data),
        "persona": (personas, persona_figures),
        "vagueness": (vagueness, vagueness_figures),
    }
    for task, (head, out_of_fold) in heads.items():
        _write(CHECKER / "parsing" / "weights" / f"{task}.json", head, indent=None)
        print(json.dumps({"head": task, **out_of_fold}), flush=True)
    shipped_head.cache_clear()  # type: ignore[attr-defined]
    caches.forget()
    return {"answer": answer, "clear": clear}


def _show(model: str, examples: list[Example], rules: ByFold, reader: ByFold | None) -> None:
    by_set: dict[tuple[str, Strictness], list[tuple[Case, Decision]]] = defaultdict(list)
    for example in examples:
        case = example.case
        levels: tuple[Strictness, ...] = get_args(Strictness) if case.set == "real-calls" else ("balanced",)
        for strictness in levels:
            name = case.agent if case.set == "traffic" else case.set
            by_set[name, strictness].append((case, decide(example, rules, reader, strictness)))
    for (name, strictness), decided in by_set.items():
        print(json.dumps({"model": model, "set": name, "strictness": strictness, **figures(decided)}), flush=True)


def _write(path: Path, weights: dict[str, Any], indent: int | None) -> None:
    text = json.dumps(weights, ensure_ascii=False, indent=indent, separators=(",", ":"), sort_keys=True)
    path.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
