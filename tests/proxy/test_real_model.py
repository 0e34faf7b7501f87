"""The whole path with nothing scripted: the openai client, the proxy, llama-server and a small model."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from tests.chat import assistant, tool, user
from tests.conftest import unavailable
from tests.proxy.clients import Client
from tests.proxy.permit import QUESTION
from tests.proxy.serving import Server, serving

TOOLS = [tool("renew_permit", "Renew a parking permit", plate="Licence plate")]
VAGUE = [user("Renew my parking permit.")]
# The limit on time only ends a hang. A machine under load may take minutes.
SETTINGS = {"temperature": 0, "max_tokens": 64, "parallel_tool_calls": False, "timeout": 600}

both_ways = pytest.mark.parametrize("client", [Client("chat/completions", s) for s in (False, True)], ids=str)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    program = shutil.which("llama-server") or unavailable("llama-server")
    model = Path(os.environ.get("ASKFIRST_TEST_GGUF", ""))
    if not model.is_file():
        unavailable("a model file named by ASKFIRST_TEST_GGUF")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Server(f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("llama") / "output")
    # Threads wait for each other at every step, so on shared cores one is faster than several.
    flags = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads 1 --jinja"
    with server.output.open("w") as output:
        process = subprocess.Popen([program, "--model", model, *flags.split()], stdout=output, stderr=output)
    try:
        wait_until_loaded(process, server)
        yield server
    finally:
        process.kill()
        process.wait()


def wait_until_loaded(process, server):
    deadline = time.monotonic() + SETTINGS["timeout"]
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"{server.root}/health").is_success:
                return
        time.sleep(0.1)
    pytest.fail(f"llama-server did not start: {server.output.read_text()}")


@pytest.fixture(scope="module")
def guarded(llama):
    with serving("--upstream", llama.url, "--no-encoder") as server:
        yield server


@both_ways
def test_the_model_alone_invents_a_plate(llama, client):
    ((name, arguments),) = client.send(llama, VAGUE, TOOLS, **SETTINGS).calls
    assert name == "renew_permit"
    assert arguments["plate"] not in json.dumps(VAGUE)


@both_ways
def test_through_the_proxy_the_user_is_asked_and_the_answer_is_used(guarded, client):
    asked = client.send(guarded, VAGUE, TOOLS, **SETTINGS)
    assert (asked.text, asked.calls, asked.ended_normally) == (QUESTION, [], True)

    answered = client.send(guarded, [*VAGUE, assistant(asked.text), user("It is KL-4821.")], TOOLS, **SETTINGS)
    assert answered.calls == [("renew_permit", {"plate": "KL-4821"})]
    if not client.streams:  # a slow stream begins with a ping, before there is a decision
        assert [each.headers["x-askfirst-action"] for each in (asked, answered)] == ["ask", "proceed"]
