"""Rows a second from `askfirst synth` with no model, and its peak memory at two sizes of run."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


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
    options = parser.parse_args()
    for source in options.inputs:
        for kind in options.kinds:
            for limit in options.rows:
                figures = {name: round(value, 1) for name, value in measure(kind, source, limit).items()}
                print(json.dumps({"input": source.name, "kind": kind, **figures}), flush=True)


if __name__ == "__main__":
    main()
