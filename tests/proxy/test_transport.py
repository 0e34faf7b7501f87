"""How clients reach the proxy, and what it does under load."""

import asyncio
import base64
import gzip
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import openai
import pytest
import zstandard
from starlette.testclient import TestClient

from askfirst import Clarifier, Settings
from askfirst.proxy import capacity, outlet
from askfirst.proxy.app import create_app
from askfirst.proxy.config import ProxyConfig
from askfirst.proxy.lanes import LARGE_BYTES
from tests.chat import call, result, user
from tests.looks import answer
from tests.proxy.clients import CLIENTS, STREAMING
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RAN, RIGHT, TOOLS, VAGUE
from tests.proxy.upstream import Say

CHAT = CLIENTS[0]


def in_process(upstream, **config):
    return TestClient(create_app(Clarifier(Settings(encoder=False)), ProxyConfig(upstream=upstream.url, **config)))


def test_azures_client_is_checked_on_its_own_paths(proxy, upstream):
    upstream.script = [Say(calls=[INVENTED])] * 2
    with openai.AzureOpenAI(azure_endpoint=proxy.root, api_key="azure-key", api_version="2026-06-01") as sdk:
        assert sdk.chat.completions.create(**CHAT.body(VAGUE, TOOLS)).choices[0].message.content == QUESTION
        assert sdk.responses.create(**CLIENTS[2].body(VAGUE, TOOLS)).output_text == QUESTION
    paths = ["/openai/deployments/scripted/chat/completions", "/openai/responses"]
    assert [seen.path for seen in upstream.seen] == [f"{path}?api-version=2026-06-01" for path in paths]
    assert upstream.seen[0].headers["api-key"] == "azure-key"


def test_azures_header_carries_the_access_key_in_and_the_upstreams_key_out(upstream):
    upstream.script = [Say("Hello.")]
    with in_process(upstream, access_key="door", upstream_key="real") as app:
        assert app.post("/openai/v1/responses", json={"input": "Hi"}, headers={"api-key": "door"}).is_success
    assert (upstream.seen[0].path, upstream.seen[0].headers["api-key"]) == ("/openai/v1/responses", "real")


@pytest.mark.parametrize(("encoding", "pack"), [("zstd", zstandard.compress), ("gzip", gzip.compress)])
def test_a_compressed_request_is_checked_within_the_limit(proxy, upstream, encoding, pack):
    def post(content):
        return httpx2.post(f"{proxy.url}/chat/completions", content=content, headers={"content-encoding": encoding})

    upstream.script = [Say(calls=[INVENTED])]
    assert QUESTION in post(pack(json.dumps(CHAT.body(VAGUE, TOOLS)).encode())).text
    assert "content-encoding" not in upstream.seen[0].headers
    assert [post(content).status_code for content in (pack(b" " * 50_000_000), b"{}")] == [413, 400]


def test_a_base_url_without_its_version_gets_a_hint(proxy):
    with pytest.raises(openai.NotFoundError, match="must end in /v1"):
        openai.OpenAI(base_url=proxy.root, api_key="key").chat.completions.create(**CHAT.body(VAGUE, TOOLS))


def test_a_websocket_client_is_told_to_fall_back(proxy, upstream):
    headers = {
        "connection": "Upgrade",
        "upgrade": "websocket",
        "sec-websocket-version": "13",
        "sec-websocket-key": "a2V5",
    }
    assert httpx2.get(f"{proxy.url}/responses", headers=headers).status_code == 426
    assert (upstream.seen, "WebSocket" in proxy.output.read_text()) == ([], False)


@pytest.mark.parametrize("client", STREAMING, ids=str)
def test_a_held_stream_is_kept_alive(upstream, client, monkeypatch):
    write, pings = outlet.Outlet.write, (b": keep-alive\n\n", b'event: ping\ndata: {"type": "ping"}\n\n')

    async def watched(self, data, last=False):
        await write(self, data, last)
        if data in pings:
            upstream.resume.set()
            await asyncio.sleep(0)

    monkeypatch.setattr(outlet, "PING_SECONDS", 0.05)
    monkeypatch.setattr(outlet.Outlet, "write", watched)
    upstream.script = [Say(calls=[RIGHT], pause_after=3)]
    with in_process(upstream) as app:
        got = app.post(f"/v1/{client.api}", json=client.body(COMPLETE, TOOLS) | {"stream": True}).content
    ping = pings[client.api == "messages"]
    assert (ping in got, got.replace(ping, b"")) == (True, upstream.sent[0])


def test_overload_is_answered_with_503_and_ends(upstream, monkeypatch):
    monkeypatch.setattr(capacity, "_open_files", lambda: 3)
    others = []

    def meanwhile(_):
        others.append(app.post("/v1/chat/completions", json=CHAT.body(COMPLETE, TOOLS)))
        return Say(calls=[RIGHT])

    upstream.script = [meanwhile, Say(calls=[RIGHT])]
    with in_process(upstream) as app:
        statuses = [app.post("/v1/chat/completions", json=CHAT.body(COMPLETE, TOOLS)).status_code for _ in range(2)]
    assert (statuses, others[0].status_code, others[0].headers["retry-after"]) == ([200, 200], 503, "1")


AFTER_LOADING = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
from askfirst import Clarifier
from askfirst.proxy.capacity import Capacity
from askfirst.proxy.desk import Desk
from askfirst.relay.verdict import Case

assert Capacity().most > 256
cases = [json.loads(line) for path in sys.argv[1:] for line in open(path, encoding="utf-8")][::3]
desk = Desk(Clarifier())
desk.load()
sys.addaudithook(lambda event, about: event == "open" and "zoneinfo" not in str(about[0]) and print(about[0]))
for case in cases:
    desk.judge(Case(case))
"""


def test_a_server_raises_its_limit_and_opens_no_file_for_a_check():
    files = sorted(Path("tests/data").glob("*.jsonl"))
    done = subprocess.run([sys.executable, "-c", AFTER_LOADING, *files], capture_output=True, text=True)
    assert (len(files) > 3, done.returncode, done.stdout, done.stderr) == (True, 0, "", "")


def test_a_large_conversation_is_checked_and_looked_at_again_in_the_other_process(proxy, upstream):
    notes = [call("list_permits"), result("There is nothing to see in this line.\n" * (LARGE_BYTES // 30))]
    upstream.script, upstream.answers = [Say(calls=[INVENTED])] * 2, [answer(["ask"], say="Which plate is it?")] * 2
    with ThreadPoolExecutor() as threads:
        heard = list(threads.map(lambda _: CHAT.send(proxy, [user("Hi."), *notes, *VAGUE], TOOLS), range(2)))
    assert [each.text for each in heard] == ["Which plate is it?"] * 2


def test_an_encoded_file_in_a_result_stops_no_call(proxy, upstream):
    upstream.script, scan = [Say(calls=[RIGHT])], base64.b64encode(bytes(range(256)) * 2000).decode()
    assert CHAT.send(proxy, [*COMPLETE, call("list_permits"), result({"scan": scan})], TOOLS).calls == [RAN]
