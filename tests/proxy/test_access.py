"""Keys, browsers, and what a client cannot make the proxy do."""

import http.client
import subprocess
import sys

import httpx2
import pytest
from starlette.testclient import TestClient

from askfirst import Clarifier
from askfirst.proxy.app import create_app
from askfirst.proxy.config import ProxyConfig
from tests.proxy.clients import API_ERRORS, CLIENTS
from tests.proxy.permit import COMPLETE, RAN, RIGHT, TOOLS
from tests.proxy.serving import serving
from tests.proxy.upstream import Raw, Say, Upstream

CHAT = CLIENTS[0]
BODY = CHAT.body(COMPLETE, TOOLS)


def keys_seen(seen):
    return [seen.headers[name] for name in ("authorization", "x-api-key", "x-askfirst-key") if name in seen.headers]


def start(*flags, **environment):
    return subprocess.run(
        [sys.executable, "-m", "askfirst", "serve", *flags], env=environment, capture_output=True, text=True, timeout=60
    )


def test_it_listens_on_loopback_and_forwards_the_clients_key(proxy, upstream, client):
    upstream.script = [Say(calls=[RIGHT])]
    client.send(proxy, COMPLETE, TOOLS, key="sk-mine")
    assert proxy.root.startswith("http://127.0.0.1:")
    assert keys_seen(upstream.seen[0]) == ["Bearer sk-mine"]


def test_a_held_key_is_spent_only_with_the_access_key(upstream):
    keys = {"ASKFIRST_UPSTREAM_KEY": "sk-held", "ASKFIRST_ACCESS_KEY": "let-me-in"}
    with serving("--upstream", upstream.url, "--no-encoder", **keys) as server:
        for client in CLIENTS:
            with pytest.raises(API_ERRORS) as raised:
                client.send(server, COMPLETE, TOOLS, key="wrong")
            upstream.script = [Say(calls=[RIGHT])]
            assert (raised.value.status_code, client.send(server, COMPLETE, TOOLS, key="let-me-in").calls) == (
                401,
                [RAN],
            )
            assert keys_seen(upstream.seen[-1]) == ["sk-held" if client.api == "messages" else "Bearer sk-held"]
        assert httpx2.post(f"{server.url}/check", json=BODY).status_code == 401
        assert not any(key in server.output.read_text() for key in keys.values())
    assert len(upstream.seen) == len(CLIENTS)


def test_an_access_key_can_go_beside_the_clients_own_key(upstream):
    upstream.script = [Say(calls=[RIGHT])]
    with serving("--upstream", upstream.url, "--no-encoder", ASKFIRST_ACCESS_KEY="let-me-in") as server:
        CHAT.send(server, COMPLETE, TOOLS, key="sk-mine", extra_headers={"x-askfirst-key": "let-me-in"})
    assert keys_seen(upstream.seen[0]) == ["Bearer sk-mine"]


def test_a_held_key_needs_an_access_key_off_loopback(upstream):
    done = start("--upstream", upstream.url, "--host", "0.0.0.0", ASKFIRST_UPSTREAM_KEY="sk-held")
    assert done.returncode == 2
    assert "ASKFIRST_ACCESS_KEY" in done.stderr
    assert "sk-held" not in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--upstream", "127.0.0.1:8901"], "base URL"),
        (["--upstream", "http://me:hunter2@127.0.0.1/v1"], "name or password"),
        (["--upstream", "http://127.0.0.1/v1/chat/completions"], "not one route"),
        (["--log", "no/such/folder/log.jsonl"], "cannot write the log"),
        (["--workers", "0"], "must be from 1"),
    ],
)
def test_a_bad_flag_is_refused_plainly(flags, cause):
    done = start(*flags)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr, "hunter2" in done.stderr) == (
        2,
        True,
        False,
        False,
    )


def test_a_port_in_use_is_refused_plainly(upstream):
    done = start("--no-encoder", "--port", str(upstream.server_port))
    assert (done.returncode, "cannot listen" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://elsewhere.example"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
    ],
)
@pytest.mark.parametrize("route", ["chat/completions", "check"])
def test_other_websites_cannot_drive_it(proxy, upstream, headers, route):
    assert httpx2.post(f"{proxy.url}/{route}", json=BODY, headers=headers).status_code == 403
    assert upstream.seen == []


def test_the_upstreams_cors_headers_and_cookies_stay_behind(proxy, upstream):
    upstream.script = [
        Raw(b"{}", headers={"access-control-allow-origin": "*", "set-cookie": "who=first", "x-request-id": "r1"})
    ] * 2
    first, _ = (httpx2.get(f"{proxy.url}/models") for _ in range(2))
    assert (first.headers.get("access-control-allow-origin"), first.headers["x-request-id"]) == (None, "r1")
    assert "cookie" not in upstream.seen[1].headers


def test_the_client_cannot_choose_the_upstream(proxy, upstream):
    decoy = Upstream()
    place = f"127.0.0.1:{decoy.server_port}"
    upstream.script = [Raw(b"{}")] * 3 + [Raw(b"", 307, {"location": f"{decoy.url}/models"})]
    httpx2.post(f"{proxy.url}/chat/completions", json=BODY | {"base_url": decoy.url}, headers={"host": place})
    for path in (f"http://{place}/v1/models", f"/{place}/models", "models"):
        httpx2.get(f"{proxy.url}/{path}")
    decoy.shutdown()
    assert (len(upstream.seen), decoy.seen) == (4, [])


@pytest.mark.parametrize("path", ["/v1/../admin", "/v1/%2e%2e/admin", "/v1/a/..%2f..%2fadmin"])
def test_a_path_cannot_leave_v1(proxy, upstream, path):
    connection = http.client.HTTPConnection(proxy.root.removeprefix("http://"))
    connection.request("GET", path)
    assert (connection.getresponse().status, upstream.seen) == (404, [])
    connection.close()


@pytest.mark.parametrize("route", ["chat/completions", "check", "files"])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_oversized_body_gets_413(proxy, upstream, route, is_chunked):
    body = b" " * 1_000_001
    assert httpx2.post(f"{proxy.url}/{route}", content=iter([body]) if is_chunked else body).status_code == 413
    assert upstream.seen == []


def test_a_body_of_tiny_values_is_refused_before_it_is_parsed(upstream):
    with TestClient(create_app(Clarifier(policy="schema"), ProxyConfig(upstream=upstream.url))) as client:
        reply = client.post("/v1/chat/completions", json=BODY | {"messages": [0] * 1_000_001})
    assert (reply.status_code, upstream.seen) == (413, [])
    assert "1,000,000 JSON values" in reply.text


def test_a_body_that_is_not_json_is_refused_and_not_passed_unchecked(proxy, upstream):
    assert httpx2.post(f"{proxy.url}/chat/completions", content=b"{'tools': oops").status_code == 400
    assert upstream.seen == []
