"""How quick `askfirst review` is on a long decision log, as a person sees it in Chromium. Needs Linux."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from askfirst import Clarifier
from askfirst.formats.logs import read_strictly
from askfirst.journal import Journal

BLOCK, ONE_STOP_IN, MARKS = 200, 10, 40


def write_log(path: Path, cases: Path, calls: int) -> None:
    """One block of real decisions, repeated in new sections with new call ids, so that no two calls share a mark."""
    clarifier, journal = Clarifier(), Journal(path)
    judged = [(case, clarifier.check(case["messages"], case.get("tools"))) for case in read_strictly(cases)]
    passed = cycle(each for each in judged if each[1].action == "proceed")
    stopped = cycle(each for each in judged if each[1].action != "proceed")
    for number in range(BLOCK):
        case, decision = next(passed if number % ONE_STOP_IN else stopped)
        *history, last = case["messages"]
        own = [call | {"id": f"call-{number}-of-block-0"} for call in last["tool_calls"]]
        journal.write(case | {"messages": [*history, last | {"tool_calls": own}]}, decision)
    block = path.read_text().splitlines(keepends=True)
    lines = (re.sub(r'("section": |-of-block-)0', rf"\g<1>{n}", line) for n in count() for line in block)
    with path.open("w") as file:
        file.writelines(islice(lines, calls))


def seconds(page: Page, act: Callable[[], object], until: str) -> float:
    """`until` is a selector."""
    start = time.perf_counter()
    act()
    page.evaluate(
        "async (until) => { while (!document.querySelector(until)) await new Promise(requestAnimationFrame); }", until
    )
    return time.perf_counter() - start


def measure(page: Page, address: str, started: float) -> dict[str, float]:
    seconds(page, partial(page.goto, address), "#stop[aria-busy=false]")
    figures = {"first_stop_s": time.perf_counter() - started}
    keys = [
        seconds(
            page,
            partial(page.keyboard.press, "w" if number % 4 else "r"),
            f"body:has(.row[value='{number + 1}'][aria-current=true]) #stop[aria-busy=false]",
        )
        for number in range(MARKS)
    ]
    figures |= {"mark_and_next_ms": 1000 * median(keys), "slowest_mark_ms": 1000 * max(keys)}
    seconds(page, lambda: None, "#working[hidden], #working progress[value]")
    figures["all_listed_s"] = time.perf_counter() - started
    choose = partial(page.select_option, "#by-action", "retry")
    figures["filter_ms"] = 1000 * seconds(page, choose, "body:has(#by-action.set) #stop[aria-busy=false]")
    figures["propose_and_preview_s"] = seconds(page, partial(page.click, "#tune"), "#preview[aria-busy=false]")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=Path("tests/data/hard.jsonl"), help="good and bad calls")
    parser.add_argument("--calls", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_log(log := Path(folder) / "log.jsonl", options.cases, options.calls)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        command, started = [sys.executable, "-m", "askfirst", "review", log.name, "--no-browser"], time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                figures = measure(page, re.findall(r"http\S+", server.stderr.readline())[0], started)
                peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]
            finally:
                server.terminate()
        figures |= {"peak_mb": int(peak) / 1000, "log_mb": log.stat().st_size / 1e6}
        print(json.dumps({"calls": options.calls, **{name: round(each, 1) for name, each in figures.items()}}))


if __name__ == "__main__":
    main()
