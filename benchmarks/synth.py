"""`askfirst synth` with no model: its speed and memory at two sizes of run, and whether words give its classes away."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

from askfirst.llm.model import Json

HEDGES = "certain particular specific some another few several given unspecified something somewhere someone".split()


def requests_in(rows: list[Json]) -> list[tuple[str, bool, str]]:
    """Each opening request that a tool fits, whether it lacks a value, and that tool. Rows must hold no mistakes."""
    found = []
    for row in rows:
        messages = [message for message in row["messages"] if message["role"] != "system"]
        if calls := messages[-1].get("tool_calls"):
            found.append((messages[0]["content"], len(messages) > 2, calls[0]["function"]["name"]))
    return found


def giveaways(requests: list[tuple[str, bool, str]]) -> dict[str, float]:
    """The area under the ROC curve of a bag of words, on tools that it was not fitted on. Chance is 0.5.

    All words should do better than chance, since a request that lacks a value really has fewer of them.
    """
    texts, lacks, tools = map(np.array, zip(*requests, strict=True))
    hedges = CountVectorizer(vocabulary=HEDGES, binary=True).transform(texts)
    is_hedged = hedges.toarray().any(axis=1)
    figures = {"hedged_if_lacking": is_hedged[lacks].mean(), "hedged_if_complete": is_hedged[~lacks].mean()}
    for name, words in (("auc_hedges", hedges), ("auc_all_words", CountVectorizer(binary=True).fit_transform(texts))):
        folds = StratifiedGroupKFold(3)
        figures[name] = cross_val_score(
            LogisticRegression(), words, lacks, groups=tools, cv=folds, scoring="roc_auc"
        ).mean()
    return {"requests": len(texts), "lacking": float(lacks.mean()), **{name: float(x) for name, x in figures.items()}}


def measure_giveaways(sources: list[Path], limit: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "rows.jsonl"
        command = [sys.executable, "-m", "askfirst", "synth", "sft", *map(str, sources), "-o", str(output)]
        subprocess.run(
            [*command, f"--limit={limit}", "--errors=0", "--no-context"], stdout=subprocess.DEVNULL, check=True
        )
        with output.open("rb") as file:
            return giveaways(requests_in(list(map(json.loads, file))))


def measure(kind: str, source: Path, limit: int) -> dict[str, float]:
    """A whole run in a process of its own, so start-up and the loading of the encoder count."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "rows.jsonl"
        command = [sys.executable, "-m", "askfirst", "synth", kind, str(source), "-o", str(output), f"--limit={limit}"]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"askfirst synth {kind} failed on {source}")
        with output.open("rb") as file:
            rows = sum(1 for _ in file)
    return {
        "rows": rows,
        "rows_a_second": rows / seconds,
        "rows_a_cpu_second": rows / (usage.ru_utime + usage.ru_stime),
        "peak_mb": usage.ru_maxrss / 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path, help="files or folders that synth reads")
    parser.add_argument("--kinds", nargs="+", choices=("sft", "dpo"), default=["sft", "dpo"])
    parser.add_argument("--rows", nargs="+", type=int, default=[1000, 4000], help="the sizes of run")
    parser.add_argument("--giveaways", type=int, metavar="ROWS", help="only the bag of words, on all inputs together")
    options = parser.parse_args()
    if options.giveaways:
        figures = measure_giveaways(options.inputs, options.giveaways)
        print(json.dumps({name: round(value, 3) for name, value in figures.items()}))
        return
    for source in options.inputs:
        for kind in options.kinds:
            for limit in options.rows:
                figures = {name: round(value, 1) for name, value in measure(kind, source, limit).items()}
                print(json.dumps({"input": source.name, "kind": kind, **figures}), flush=True)


if __name__ == "__main__":
    main()
