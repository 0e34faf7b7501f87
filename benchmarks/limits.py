"""Each reader at its usual size, at ten times that, and past its limits under a memory cap. Needs Linux.

The checks themselves are left to the `schema` policy, so that what is measured is the reading.
"""

import argparse
import gzip
import http.client
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path

from askfirst.core.limits import MAX_HELD_CHARACTERS
from askfirst.evals.run import Header, Setup
from askfirst.formats.logs import read_strictly
from benchmarks.proxy import new_request, running

CAP = 500_000_000
ASKFIRST, QUICK = [sys.executable, "-m", "askfirst"], ["--policy", "schema", "--no-encoder"]
_HEADER = Header(setup=Setup(benchmark="calls"), fingerprint="", sample="", cases=1)
_CALLS = "cases/real-calls.jsonl.gz"


@dataclass(frozen=True)
class Reader:
    name: str
    command: list[str]
    """Takes the file as its last argument."""
    usual: str
    faults: tuple[str, ...] = ()


def evaluation(name: str, usual: str, *faults: str) -> Reader:
    return Reader(f"eval {name}", [*ASKFIRST, "eval", name, *QUICK, "--limit", "20", "--data"], usual, faults)


def function(name: str, module: str, work: str, usual: str, *faults: str) -> Reader:
    """For a reader whose command would go on to hours of other work."""
    script = f"import sys, pathlib, askfirst\nfrom askfirst.{module} import *\npath = pathlib.Path(sys.argv[1])\n"
    script += f"try:\n    {work}\nexcept askfirst.InputError as error:\n    sys.exit(f'askfirst: {{error}}')"
    return Reader(name, [sys.executable, "-c", script], usual, faults)


_RECORD = ("long record", "many values", "deep record")
_STREAMED = "[print('askfirst:', item, file=sys.stderr) for item in read_input(path) if isinstance(item, Exception)]"
READERS = (
    Reader("check", [*ASKFIRST, "check", *QUICK, "--json"], _CALLS, _RECORD),
    Reader("calibrate", [*ASKFIRST, "calibrate", *QUICK, "--max-needless", "0.1", "--dry-run"], _CALLS, _RECORD),
    Reader("settings", [*ASKFIRST, "check", *QUICK, "-", "--config"], "", ("long line",)),
    # The loaders with no faults of their own here read through the same function as this one.
    evaluation("calls", _CALLS, *_RECORD, "large file"),
    evaluation("when2call", "when2call/when2call_test_llm_judge.jsonl"),
    evaluation("functionchat", "functionchat/FunctionChat-CallDecision.jsonl"),
    evaluation("in3", "in3/train.jsonl"),
    evaluation("clarifymt", str(Path(__file__).parents[1] / "src/askfirst/evals/data/clarifymt-sample.jsonl")),
    evaluation("dialogue", "glaive/glaive_toolcall_en_demo.json", "long record", "large file"),
    evaluation("webshop", "webshop/items_ins_v2_1000.json", "large file"),
    evaluation("alfworld", "alfworld/valid_unseen.tar.xz", "large game"),
    Reader("report", [*ASKFIRST, "report"], _CALLS, ("long line", "large file")),
    function("synth's sources", "synth.sources", _STREAMED, "glaive/glaive_toolcall_en_demo.json", *_RECORD),
    function(
        "train's rows",
        "train.rows",
        "read_rows(str(path), paired=False)",
        "cases/dialogues.jsonl.gz",
        *_RECORD,
        "large file",
    ),
)


def repeated(reader: Reader, source: Path, times: int) -> Path:
    """Each copy has an id and a group of its own, so that none is dropped as a repeat."""
    path = Path(tempfile.mkdtemp(dir=".")) / "data.jsonl"
    if reader.name == "eval alfworld":
        for copy in range(times):
            shutil.unpack_archive(source, path.parent / str(copy), filter="data")
        return path.parent
    records = list(read_strictly(source))
    if reader.name == "eval webshop":
        copies = {f"{key}{n or ''}": item for n in range(times) for key, item in records[0].items()}
        path.write_text(json.dumps(copies))
        shutil.copy(source.with_name("items_shuffle_1000.json.gz"), path.with_name("items_shuffle.json.gz"))
        return path
    with path.open("w") as file:
        for copy in range(times):
            marked = (record | dict.fromkeys(("id", "group"), f"{copy}.{at}") for at, record in enumerate(records))
            file.writelines(f"{json.dumps(record)}\n" for record in marked)
    if reader.name == "report":
        record = path.with_name("run.jsonl")
        subprocess.run([*ASKFIRST, "eval", "calls", *QUICK, "--data", path, "-o", record], capture_output=True)
        return record
    return path


@cache
def faulty(fault: str) -> Path:
    """Those that stand for more than the cap are compressed or sparse."""
    path = Path(fault.replace(" ", "-"))
    if fault in ("long line", "large game"):
        path = path / "game.tw-pddl" if fault == "large game" else path
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{json.dumps(asdict(_HEADER))}\n")
        os.truncate(path, CAP + 10**8)
        return path
    text, times = {
        "long record": ("a" * 10**7, CAP // 10**7 + 10),
        "many values": ("[]," * 10**6, 5),
        "deep record": ("[" * 10**5, 1),
        "large file": (f"{'a' * 9999}\n" * 1000, MAX_HELD_CHARACTERS // 10**7 + 1),
    }[fault]
    opening = '\n{"messages": ' + ('"' if fault == "long record" else "[")
    path.write_bytes(gzip.compress(opening.encode()) + gzip.compress(text.encode()) * times)
    return path


def measure(command: list[str], cap: int = resource.RLIM_INFINITY) -> dict[str, object]:
    limit = partial(resource.setrlimit, resource.RLIMIT_DATA, (cap, cap))
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, text=True, preexec_fn=limit
    ) as run:
        said = run.stderr.read() if run.stderr else ""
        _, status, usage = os.wait4(run.pid, 0)
    figures = {"cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1), "peak_mb": round(usage.ru_maxrss / 1000)}
    return {"status": os.waitstatus_to_exitcode(status), **figures, "said": said.partition("\n")[0]}


def files(reader: Reader, data: Path) -> Iterator[dict[str, object]]:
    for times in (1, 10) if reader.usual else ():
        path = repeated(reader, data / reader.usual, times)
        size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        outcome = measure([*reader.command, str(path)])
        yield {"input": f"{times}x", "mb": round(size / 1e6, 1), **outcome, "ok": outcome["status"] == 0}
    for fault in reader.faults:
        outcome = measure([*reader.command, str(faulty(fault))], CAP)
        is_told = re.match(rf"askfirst: {fault.replace(' ', '-')}\S*: .*(?:limit of|deeper than)", str(outcome["said"]))
        yield {"input": fault, **outcome, "ok": bool(is_told)}


def bodies() -> Iterator[dict[str, object]]:
    """A usual request is taken to be 400 kB, or about 100,000 tokens."""
    request = new_request("call-0")[1]

    def padded(size: int) -> bytes:
        turns = [{"role": "user", "content": "word " * 200}] * (size // 1050)
        return json.dumps(request | {"messages": [*turns, *request["messages"]]}).encode()

    inputs = {
        "1x": padded(400_000),
        "10x": padded(4_000_000),
        "long body": padded(17_000_000),
        "many values": b'{"messages": [' + b"[]," * 5_000_000 + b"[]]}",
        "deep body": b'{"messages": ' + b"[" * 100_000,
    }
    capped = ["prlimit", f"--data={CAP}", *ASKFIRST, "serve", *QUICK]
    with (
        running([sys.executable, str(Path(__file__).with_name("instant_model.py"))], "/healthz") as (model, _),
        running([*capped, "--upstream", model, "--port"], "/healthz") as (proxy, _),
    ):
        for route in ("chat/completions", "check"):
            for name, body in inputs.items():
                connection, started = http.client.HTTPConnection(proxy.split("/")[2]), time.perf_counter()
                connection.request("POST", f"/v1/{route}", body, {"content-type": "application/json"})
                response = connection.getresponse()
                said = json.load(response).get("error", {}).get("message", "")
                outcome = {"status": response.status, "seconds": round(time.perf_counter() - started, 2), "said": said}
                expected = (200,) if name.endswith("x") else (400, 413)
                yield {"input": f"{route}, {name}", **outcome, "ok": response.status in expected}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--only", default="", metavar="PATTERN", help="for the readers' names")
    options = parser.parse_args()
    runs = {reader.name: files(reader, options.data.resolve()) for reader in READERS} | {"proxy": bodies()}
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in filter(re.compile(options.only).search, runs):
            for row in runs[name]:
                print(json.dumps({"reader": name, **row}), flush=True)
                failed += not row["ok"]
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
