"""What a check costs, in passes of the reader over 32 tokens, and how that grows with the conversation."""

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
from askfirst.checker.reader.model import ask
from askfirst.checker.reader.questions import on_request
from askfirst.core import caches
from askfirst.formats.logs import read_strictly
from askfirst.formats.messages import read_conversation

Case = dict[str, Any]
_STRETCH = 50


def milliseconds(work: Callable[[], object]) -> float:
    """Of this process's own time, which other work on the machine disturbs the least."""
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def cold_milliseconds(work: Callable[[], object]) -> float:
    """With every cache of text and of schemas emptied. Vocabularies and the reader stay loaded."""
    caches.forget()
    return milliseconds(work)


def per_check(cases: list[Case]) -> dict[str, float]:
    checks = [partial(askfirst.check, case["messages"], case["tools"]) for case in cases]
    for check in checks:
        check()
    one_pass = partial(ask, on_request("word " * 22))  # 32 tokens with the claim and the markers
    # Interleaved, so that a change in the machine's speed falls on both alike.
    costs, passes = zip(*((cold_milliseconds(c), cold_milliseconds(one_pass)) for c in checks), strict=True)
    # As in a log or a server, where a tool or a system prompt that comes again is not read again.
    caches.forget()
    swept, swept_passes = 0.0, []
    for start in range(0, len(checks), _STRETCH):
        swept += sum(map(milliseconds, checks[start : start + _STRETCH]))
        swept_passes += [milliseconds(partial(ask, on_request(f"{'word ' * 21}{start + n}"))) for n in range(5)]
    return {
        "cases": len(cases),
        "mean_ms": statistics.mean(costs),
        "median_ms": statistics.median(costs),
        "p99_ms": sorted(costs)[len(costs) * 99 // 100],
        "reader_pass_ms": statistics.mean(passes),
        "mean_in_passes": statistics.mean(costs) / statistics.mean(passes),
        "one_sweep_mean_ms": swept / len(cases),
        "one_sweep_in_passes": swept / len(cases) / statistics.mean(swept_passes),
    }


def regrown(pairs: list[tuple[Case, Case]]) -> dict[str, float]:
    """A first check, and then one of the same conversation grown longer, given as new objects."""
    firsts, seconds = [], []
    for first, second in pairs:
        grown = json.loads(json.dumps(second))
        firsts.append(cold_milliseconds(partial(askfirst.check, first["messages"], first["tools"])))
        seconds.append(milliseconds(partial(askfirst.check, grown["messages"], grown["tools"])))
    before, after = statistics.mean(firsts), statistics.mean(seconds)
    return {"cases": len(pairs), "first_ms": before, "grown_ms": after, "share_of_first": after / before}


def with_one_more_turn(case: Case, times: int = 1) -> tuple[Case, Case]:
    """The user confirms, and the same calls are proposed again."""
    *history, proposal = lengthened(case, times)
    turn = [{"role": "assistant", "content": "Shall I go ahead?"}, {"role": "user", "content": "Yes, please do that."}]
    return {**case, "messages": [*history, proposal]}, {**case, "messages": [*history, *turn, proposal]}


def from_the_call_before(case: Case) -> list[tuple[Case, Case]]:
    """All that came between two calls is new: results, words, and the tool itself."""
    *earlier, _ = (n for n, message in enumerate(case["messages"]) if message.get("tool_calls"))
    return [({**case, "messages": case["messages"][: n + 1]}, case) for n in earlier[-1:]]


def against_a_judge(cases: list[Case], settings: askfirst.Settings) -> dict[str, float]:
    """A second look at each call that draws one. The model's time is taken by the clock."""
    from askfirst.clarifier.clarifier import first_look

    checks, judgements, failed, clarifier = [], [], 0, askfirst.Clarifier(settings)
    for case in cases:
        checks.append(cold_milliseconds(partial(askfirst.check, case["messages"], case["tools"])))
        _, look = first_look(clarifier, read_conversation(case["messages"], case["tools"]), has_model=True)
        start = time.perf_counter()
        if look and look.by_named_model().trace["second_look"] in ("error", "timeout"):
            failed += 1
        elif look:
            judgements.append(1000 * (time.perf_counter() - start))
    if not judgements:
        sys.exit(f"no judgement could be had from {settings.base_url}")
    check, judge = statistics.mean(checks), statistics.mean(judgements)
    return {
        "cases": len(cases),
        "failed": failed,
        "check_ms": check,
        "judge_ms": judge,
        "judge_in_checks": judge / check,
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


def growth(cases: list[Case]) -> dict[str, float]:
    totals = [
        sum(cold_milliseconds(partial(askfirst.check, lengthened(case, times), case["tools"])) for case in cases)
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
    parser.add_argument("--model-url", metavar="URL", help="an OpenAI-compatible server, to time one judge call on")
    parser.add_argument("--model", default="smollm2", help="the model's name at that server")
    parser.add_argument(
        "--judged", type=int, default=20, metavar="N", help="how many cases of the first file it judges"
    )
    options = parser.parse_args()

    def show(name: str, figures: dict[str, float]) -> None:
        print(json.dumps({"measure": name, **{key: round(value, 2) for key, value in figures.items()}}), flush=True)

    sets = {path.name: list(read_strictly(path)) for path in options.cases}
    for name, cases in sets.items():
        show(name, per_check(cases))
        show(f"{name}, one more turn", regrown([with_one_more_turn(case) for case in cases]))
        sample = cases[:: max(len(cases) // 40, 1)]
        show(f"{name}, one more turn at 10x", regrown([with_one_more_turn(case, 10) for case in sample]))
        if pairs := [pair for case in cases for pair in from_the_call_before(case)]:
            show(f"{name}, from one call to the next", regrown(pairs))
        show(f"{name}, growth", growth(sample))
    if options.model_url:
        cases, settings = next(iter(sets.values())), askfirst.Settings(model=options.model, base_url=options.model_url)
        show(
            "judge",
            against_a_judge(cases[:: max(len(cases) // options.judged, 1)][: options.judged], settings),
        )
    if options.copies:
        everything = [case for cases in sets.values() for case in cases]
        show("--help", command("--help"))
        show("cold start, one conversation", long_log(everything[:1], 1))
        show("log", long_log(everything, 1))
        show("long log", long_log(everything, options.copies))


if __name__ == "__main__":
    main()
