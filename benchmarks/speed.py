"""What a check costs, in passes of the encoder over 32 tokens, and how that grows with the conversation."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import askfirst
from askfirst.formats.logs import read_strictly
from askfirst.grounding import passage, text
from askfirst.grounding.encoder import Encoder, load_encoder

Case = dict[str, Any]


def forget(encoder: Encoder) -> None:
    """Empties every cache of text. Vocabularies and the model itself stay loaded."""
    encoder.cached_batch.cache_clear()
    passage.read.cache_clear()
    text.forget()


def cold_milliseconds(work: Callable[[], object], encoder: Encoder) -> float:
    forget(encoder)
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def per_check(cases: list[Case], encoder: Encoder) -> dict[str, float]:
    checks = [partial(askfirst.check, case["messages"], case["tools"]) for case in cases]
    for check in checks:
        check()
    one_pass = partial(encoder.embed, "word " * 30)  # 32 tokens with the two markers
    # Interleaved, so that a change in the machine's speed falls on both alike.
    costs, passes = zip(
        *((cold_milliseconds(c, encoder), cold_milliseconds(one_pass, encoder)) for c in checks), strict=True
    )
    return {
        "cases": len(cases),
        "mean_ms": statistics.mean(costs),
        "median_ms": statistics.median(costs),
        "p99_ms": sorted(costs)[len(costs) * 99 // 100],
        "encoder_pass_ms": statistics.mean(passes),
        "mean_in_passes": statistics.mean(costs) / statistics.mean(passes),
    }


def lengthened(case: Case, times: int) -> list[Any]:
    """The history so many times over, each copy marked so that no cache can serve it."""
    *history, proposal = case["messages"]
    copies = [
        {**message, "content": f"{message['content']}{' ' * copy}"} if message.get("content") else message
        for copy in reversed(range(times))
        for message in history
    ]
    return [*copies, proposal]


def growth(cases: list[Case], encoder: Encoder) -> dict[str, float]:
    totals = [
        sum(
            cold_milliseconds(partial(askfirst.check, lengthened(case, times), case["tools"]), encoder)
            for case in cases
        )
        for times in (1, 10, 100)
    ]
    return {"cases": len(cases), "time_at_10x": totals[1] / totals[0], "time_at_100x_over_10x": totals[2] / totals[1]}


def command(*arguments: str) -> dict[str, float]:
    """Wall time and peak memory of the CLI. The peak is read from /proc, so this needs Linux."""
    script = "import atexit, sys; atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read()))\n"
    script += "import askfirst.__main__"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
        text=True,
    )
    return {
        "seconds": time.perf_counter() - start,
        "peak_mb": int(done.stderr.partition("VmHWM:")[2].split()[0]) / 1024,
    }


def long_log(cases: list[Case], copies: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.jsonl"
        with log.open("w") as file:
            for copy in range(copies):
                for case in cases:
                    marked = [
                        {**m, "content": f"{m['content']}{' ' * copy}"} if m.get("content") else m
                        for m in case["messages"]
                    ]
                    file.write(json.dumps({"messages": marked, "tools": case["tools"]}) + "\n")
        return {
            "conversations": copies * len(cases),
            "log_mb": log.stat().st_size / 1e6,
            **command("check", str(log), "--json"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="files of conversations")
    parser.add_argument("--copies", type=int, default=5, help="how often the long log repeats them; 0 skips it")
    options = parser.parse_args()
    encoder = load_encoder(True)
    if encoder is None:
        parser.error("the encoder could not be loaded")

    def show(name: str, figures: dict[str, float]) -> None:
        print(json.dumps({"measure": name, **{key: round(value, 2) for key, value in figures.items()}}), flush=True)

    sets = {path.name: list(read_strictly(path)) for path in options.cases}
    for name, cases in sets.items():
        show(name, per_check(cases, encoder))
        show(f"{name}, growth", growth(cases[:: max(len(cases) // 40, 1)], encoder))
    if options.copies:
        everything = [case for cases in sets.values() for case in cases]
        show("--help", command("--help"))
        show("one conversation", long_log(everything[:1], 1))
        show("log", long_log(everything, 1))
        show("long log", long_log(everything, options.copies))


if __name__ == "__main__":
    main()
