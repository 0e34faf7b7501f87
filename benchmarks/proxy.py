"""The proxy's added latency, start-up and behaviour under 200 streams, beside direct calls and LiteLLM."""

import argparse
import asyncio
import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import aiohttp

_STREAMS = 200
_START_SECONDS = 180
_KEY = f"sk-{secrets.token_hex(16)}"
_PROPERTIES = {
    "plate": {"type": "string", "description": "Licence plate"},
    "months": {"type": "integer", "description": "Length of the renewal in months"},
}
_TOOL = {
    "name": "renew_permit",
    "description": "Renew a resident's parking permit",
    "parameters": {"type": "object", "properties": _PROPERTIES, "required": list(_PROPERTIES)},
}
_numbers = count(10_000)


def new_request(model: str, stream: bool = False) -> tuple[str, dict[str, Any]]:
    """Each has a plate of its own, so that no cache serves it and a mixed-up reply shows."""
    plate = f"KL-{next(_numbers)}"
    text = f"My car is {plate}. Its ticket for our street runs out soon, so could you extend it by six months?"
    messages = [
        {"role": "system", "content": "You help residents with council services."},
        {"role": "user", "content": text},
    ]
    return plate, {
        "model": model,
        "messages": messages,
        "tools": [{"type": "function", "function": _TOOL}],
        "stream": stream,
        "user": plate,
    }


@contextmanager
def running(command: list[str], health: str) -> Iterator[tuple[str, float]]:
    """Yields the base URL, and the seconds until it answered."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MASTER_KEY": _KEY}
    started = time.perf_counter()
    process = subprocess.Popen(
        [*command, str(port)], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while not _answers(f"http://127.0.0.1:{port}{health}"):
            if process.poll() is not None or time.perf_counter() - started > _START_SECONDS:
                raise SystemExit(f"{' '.join(command)} did not start")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}/v1", time.perf_counter() - started
    finally:
        process.terminate()
        process.wait()


def _answers(url: str) -> bool:
    try:
        urlopen(url, timeout=_START_SECONDS).close()
    except OSError:
        return False
    return True


async def added_milliseconds(
    session: aiohttp.ClientSession, bases: dict[str, str], model: str, rounds: int
) -> dict[str, float]:
    """The servers take turns, so that a change in the machine's speed falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in bases}
    for _ in range(rounds + 5):
        for name, base in bases.items():
            await asyncio.sleep(0.02)  # for the last server to finish its own work after replying
            started = time.perf_counter()
            async with session.post(f"{base}/chat/completions", json=new_request(model)[1]) as response:
                await response.read()
            times[name].append(1000 * (time.perf_counter() - started))
            if name == "askfirst" and model.startswith("call") and response.headers["x-askfirst-action"] != "proceed":
                raise SystemExit("the call was not checked and passed")
    medians = {name: statistics.median(taken[5:]) for name, taken in times.items()}
    return {
        "direct": medians["direct"],
        **{name: medians[name] - medians["direct"] for name in bases if name != "direct"},
    }


async def streamed(session: aiohttp.ClientSession, base: str, body: dict[str, Any]) -> tuple[str, str | None]:
    """The text that arrives, and the plate of the call, if there is one."""
    async with session.post(f"{base}/chat/completions", json=body) as response:
        lines = (await response.text()).splitlines()
    deltas = [
        choice["delta"] for line in lines if line.startswith("data: {") for choice in json.loads(line[6:])["choices"]
    ]
    arguments = "".join(call["function"]["arguments"] for delta in deltas for call in delta.get("tool_calls") or ())
    return "".join(delta.get("content") or "" for delta in deltas), json.loads(arguments or "{}").get("plate")


async def one_stream(session: aiohttp.ClientSession, base: str) -> bool:
    plate, body = new_request("call-2000", stream=True)
    return await streamed(session, base, body) == (plate, plate)


async def measure(bases: dict[str, str], rounds: int) -> None:
    connector, headers = aiohttp.TCPConnector(limit=0), {"authorization": f"Bearer {_KEY}"}
    async with aiohttp.ClientSession(connector=connector, headers=headers, raise_for_status=True) as session:
        show("added ms, no call", await added_milliseconds(session, bases, "text-0", rounds * 5))
        show("added ms, checked call after 300 ms", await added_milliseconds(session, bases, "call-300", rounds))
        for name, base in bases.items():
            started = time.perf_counter()
            results = await asyncio.gather(
                *(one_stream(session, base) for _ in range(_STREAMS)), return_exceptions=True
            )
            right, mixed_up = results.count(True), results.count(False)
            figures = {"right": right, "mixed_up": mixed_up, "errors": _STREAMS - right - mixed_up}
            show(f"{_STREAMS} streams of 2 s, {name}", {**figures, "seconds": time.perf_counter() - started})


def show(name: str, figures: dict[str, float]) -> None:
    print(json.dumps({"measure": name, **{key: round(value, 2) for key, value in figures.items()}}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--litellm", metavar="PROGRAM", help="the litellm command, from an environment of its own")
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    with ExitStack() as stack:
        direct, _ = stack.enter_context(running([sys.executable, "-m", "benchmarks.instant_model"], "/healthz"))
        servers = {
            "askfirst": ([sys.executable, "-m", "askfirst", "serve", "--upstream", direct, "--port"], "/healthz")
        }
        if options.litellm:
            config = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "litellm.yaml"
            route = {"model_name": "*", "litellm_params": {"model": "openai/*", "api_base": direct, "api_key": "none"}}
            config.write_text(json.dumps({"model_list": [route]}))
            servers["litellm"] = (
                [options.litellm, "--config", str(config), "--host", "127.0.0.1", "--port"],
                "/health/liveliness",
            )
        started = {name: stack.enter_context(running(*server)) for name, server in servers.items()}
        show("start-up seconds", {name: seconds for name, (_, seconds) in started.items()})
        asyncio.run(measure({"direct": direct, **{name: base for name, (base, _) in started.items()}}, options.rounds))


if __name__ == "__main__":
    main()
