"""The proxy under load: 1,000 streams from a cold start with few open files, and a small check beside heavy ones."""

import asyncio
import base64
import json
import random
import resource
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import aiohttp

from benchmarks.proxy import new_request, running, show, streamed

_STREAMS = 1000
_FILES = 1024
_HEAVY = 8
_HEAVY_BYTES = 1_000_000
_SMALL_ROUNDS = 100
_draw = random.Random(0)


def _scan() -> str:
    return json.dumps({"scan": base64.b64encode(_draw.randbytes(_HEAVY_BYTES * 3 // 4)).decode()})


def _register() -> str:
    rows = (
        {"permit": f"P-{_draw.randrange(10**8)}", "street": f"{_draw.randrange(300)} Mill Lane", "note": "Paid in May."}
        for _ in range(_HEAVY_BYTES // 80)
    )
    return json.dumps(list(rows))


async def _outcome(session: aiohttp.ClientSession, base: str, is_invented: bool) -> str:
    plate, body = new_request("call-2000", stream=True)
    if is_invented:
        body["messages"][-1]["content"] = "Could you extend the ticket for my car by six months?"
    try:
        text, called = await streamed(session, base, body)
    except aiohttp.ClientResponseError as error:
        return "refused_503" if error.status == 503 else "errors"
    except (aiohttp.ClientError, KeyError):  # the last is an error event
        return "errors"
    is_right = text.startswith(plate) and (called is None and text.endswith("?") if is_invented else called == plate)
    return "right" if is_right else "wrong"


async def crowd(base: str, name: str) -> None:
    """Every other call has an invented plate, and is right only as a question."""
    async with _session() as session:
        started = time.perf_counter()
        outcomes = await asyncio.gather(*(_outcome(session, base, bool(n % 2)) for n in range(_STREAMS)))
    counts = Counter(outcomes)
    figures = {kind: counts[kind] for kind in ("right", "wrong", "refused_503", "errors")}
    show(f"{_STREAMS} streams of 2 s, {name}", {**figures, "seconds": time.perf_counter() - started})


async def _milliseconds(session: aiohttp.ClientSession, base: str, body: dict[str, Any]) -> float:
    started = time.perf_counter()
    async with session.post(f"{base}/chat/completions", json=body) as response:
        await response.read()
    if response.headers["x-askfirst-action"] != "proceed":
        raise SystemExit("the call was not checked and passed")
    return 1000 * (time.perf_counter() - started)


async def _small(session: aiohttp.ClientSession, base: str) -> list[float]:
    times = []
    for _ in range(_SMALL_ROUNDS):
        await asyncio.sleep(0.1)
        times.append(await _milliseconds(session, base, new_request("call-0")[1]))
    return times


async def _heavy(session: aiohttp.ClientSession, base: str, result: str, times: list[float]) -> None:
    """Goes on until it is cancelled. Each result is new, so that no cache serves it."""
    call = {"id": "c", "type": "function", "function": {"name": "list_permits", "arguments": "{}"}}
    while True:
        plate, body = new_request("call-0")
        body["messages"] += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": f'{{"for": "{plate}", "found": {result}}}'},
        ]
        times.append(await _milliseconds(session, base, body))


async def beside(base: str, name: str, result: Callable[[], str]) -> None:
    async with _session() as session:
        idle = await _small(session, base)
        done: list[float] = []
        heavy = [asyncio.create_task(_heavy(session, base, result(), done)) for _ in range(_HEAVY)]
        busy = await _small(session, base)
        for task in heavy:
            if task.done():
                task.result()
            task.cancel()
        await asyncio.gather(*heavy, return_exceptions=True)
    figures = {"idle_median": statistics.median(idle), "median": statistics.median(busy)}
    figures |= {"p95": statistics.quantiles(busy, n=20)[-1], "slowest": max(busy), "heavy_done": len(done)}
    show(f"a small check in ms, beside {_HEAVY} with {name}", figures)


def _session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), raise_for_status=True)


def main() -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with running([sys.executable, "-m", "benchmarks.instant_model"], "/healthz") as (model, _):
        serve = [sys.executable, "-m", "askfirst", "serve", "--upstream", model, "--port"]
        for name, flag in (("soft limit", "-Sn"), ("hard limit", "-n")):
            limited = ["bash", "-c", f'ulimit {flag} {_FILES} && exec "$@"', "bash", *serve]
            with running(limited, "/healthz") as (base, _):
                asyncio.run(crowd(base, f"{name} of {_FILES} files"))
        for name, result in (("1 MB of base64", _scan), ("1 MB of records", _register)):
            with running(serve, "/healthz") as (base, _):
                asyncio.run(beside(base, name, result))


if __name__ == "__main__":
    main()
