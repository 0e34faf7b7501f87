"""`askfirst mcp` as a host starts it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from askfirst.cli import main

GATEWAY = [sys.executable, "-m", "askfirst", "mcp", "--"]
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}

CRASHING = """
import json, os, sys
print("not JSON, and it holds hunter2", flush=True)
input()
print(json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"team": os.environ["TEAM"]}}), flush=True)
input()
sys.exit("out of ink")
"""
STUBBORN = """
import json, os, signal
print(json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"pid": os.getpid()}}), flush=True)
signal.pause()
"""


@contextmanager
def gateway_before(code):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    in_the_background = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    command, environment = [*in_the_background, *GATEWAY, sys.executable, "-c", code], os.environ | {"TEAM": "parking"}
    with subprocess.Popen(command, text=True, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def exchange(process, message):
    print(json.dumps(message), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline())


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ([], "name one server"),
        (["--url", "http://127.0.0.1:1/mcp", "--", "server"], "name one server"),
        (["--url", "hunter2.example/mcp"], "--url must be a URL"),
        (["--url", "http://127.0.0.1:port/mcp"], "--url must be a URL"),
        (["--header", "A: hunter2", "--", "server"], "--header goes with --url"),
        (["--url", "http://127.0.0.1:1/mcp", "--header", "Bearer hunter2"], "--header must be 'NAME: VALUE'"),
        (["--url", "http://127.0.0.1:1/mcp", "--header", "A: hunter2${NOT_SET}"], "'NOT_SET', which is not set"),
    ],
)
def test_bad_flags_get_an_error_that_quotes_no_credential(flags, error, capsys):
    assert main(["mcp", *flags]) == 2
    out, err = capsys.readouterr()
    assert error in err
    assert (out, "hunter2" in err) == ("", False)


def test_a_server_that_cannot_start(tmp_path):
    done = subprocess.run([*GATEWAY, tmp_path / "absent"], input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"askfirst: cannot start {tmp_path / 'absent'}: No such file or directory\n"


def test_a_server_that_dies_takes_the_gateway_with_it():
    with gateway_before(CRASHING) as process:
        assert exchange(process, PING)["result"] == {"team": "parking"}
        reply = exchange(process, {**PING, "id": 2, "method": "tools/call", "params": {"name": "renew"}})
        assert (reply["id"], reply["error"]["message"]) == (2, "The connection behind askfirst has closed")
        assert (process.wait(60), process.stdout.read()) == (2, "")
        log = process.stderr.read()
    assert "out of ink" in log
    assert log.endswith("askfirst: the MCP server exited, so the gateway has stopped\n")
    assert "Traceback" not in log
    assert "hunter2" not in log


def test_terminating_the_gateway_stops_the_server():
    with gateway_before(STUBBORN) as process:
        server = exchange(process, PING)["result"]["pid"]
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), process.stderr.read()) == (130, "")
    with pytest.raises(ProcessLookupError):
        os.kill(server, 0)


def test_the_manual_holds_the_example_that_it_runs():
    root = Path(__file__).parents[2]
    assert (root / "examples/integrations/mcp_host.py").read_text() in (root / "docs/mcp.md").read_text()
