"""Errors, hang-ups, replicas, shadow, the log and the metrics."""

import json
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from starlette.testclient import TestClient

from askfirst import Clarifier, Settings
from askfirst.policies import grounded
from askfirst.policies.grounded import GroundedPolicy
from askfirst.proxy.app import create_app
from askfirst.proxy.config import ProxyConfig
from tests.chat import assistant, calls, tool, user
from tests.proxy.clients import API_ERRORS, CLIENTS, STREAMING
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RAN, RIGHT, TOOLS, TRANSPOSED, VAGUE
from tests.proxy.serving import serving
from tests.proxy.upstream import Raw, Say, sse

CHAT, CHAT_STREAM = CLIENTS[:2]
LIMITED = Raw(b'{"error": {"message": "slow down"}}', 429, {"content-type": "application/json", "retry-after": "7"})


def in_process(upstream, **settings):
    return TestClient(create_app(Clarifier(Settings(encoder=False, **settings)), ProxyConfig(upstream=upstream.url)))


def replay(log):
    command = [sys.executable, "-m", "askfirst", "check", str(log), "--json", "--no-encoder"]
    return [json.loads(line) for line in subprocess.run(command, capture_output=True, check=True).stdout.splitlines()]


@pytest.mark.parametrize("before", [[], [Say(calls=[TRANSPOSED])]], ids=["at once", "on a retry"])
def test_an_upstream_error_reaches_the_client_as_it_came(proxy, upstream, client, before):
    upstream.script = [*before, LIMITED]
    with pytest.raises(API_ERRORS) as raised:
        client.send(proxy, COMPLETE, TOOLS)
    response = raised.value.response
    assert (response.status_code, response.headers["retry-after"], response.content) == (429, "7", LIMITED.body)


@pytest.mark.parametrize("client", STREAMING, ids=str)
@pytest.mark.parametrize(
    "script",
    [[Say(calls=[RIGHT], cut_after=4)], [Say("Wait.", [RIGHT], cut_after=7)], [Say("Wait.", [TRANSPOSED]), LIMITED]],
    ids=["before the body", "midway", "failed retry"],
)
def test_a_broken_stream_gives_an_error_and_no_part_of_a_call(proxy, upstream, client, script):
    upstream.script, events = list(script), []
    with pytest.raises(API_ERRORS, match="askfirst: the upstream"):
        client.send(proxy, COMPLETE, TOOLS, on_event=events.append)
    assert "renew_permit" not in str(events)


def test_an_error_inside_the_stream_is_passed_on(proxy, upstream):
    fragment = {
        "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "function": {"name": "renew_permit"}}]}}]
    }
    upstream.script = [
        Raw(
            b"".join(sse(fragment, {"error": {"message": "overloaded"}})), headers={"content-type": "text/event-stream"}
        )
    ]
    response = httpx2.post(f"{proxy.url}/chat/completions", json=CHAT.body(COMPLETE, TOOLS) | {"stream": True})
    assert response.content == sse({"error": {"message": "overloaded"}})[0]


def test_a_silent_upstream_times_out(upstream):
    with serving("--upstream", upstream.url, "--no-encoder", "--timeout", "0.2") as server:
        for client in CLIENTS:
            upstream.script = [Say(calls=[RIGHT], pause_after=3)]
            with pytest.raises(API_ERRORS) as raised:
                client.send(server, COMPLETE, TOOLS)
            assert raised.value.status_code == 504


def test_an_upstream_that_is_down_gives_502():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        config = ProxyConfig(upstream=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        with TestClient(create_app(Clarifier(Settings(encoder=False)), config)) as web:
            assert web.post("/v1/chat/completions", json=CHAT.body(VAGUE, TOOLS)).status_code == 502


def test_a_client_that_hangs_up_cancels_the_upstream_request(proxy, upstream, client):
    upstream.script = [Say(calls=[RIGHT], pause_after=3)]
    with pytest.raises(httpx2.ReadTimeout):
        httpx2.post(
            f"{proxy.url}/{client.api}", json=client.body(COMPLETE, TOOLS) | {"stream": client.streams}, timeout=0.4
        )
    assert upstream.hung_up.wait(5)


@pytest.mark.parametrize(
    ("on_error", "header", "has_call"), [("proceed", "not-checked", True), ("decline", "decline", False)]
)
def test_a_failing_checker_is_open_or_closed_by_a_setting(upstream, monkeypatch, on_error, header, has_call):
    monkeypatch.setattr(GroundedPolicy, "assess", lambda *_: 1 / 0)
    upstream.script = [Say(calls=[INVENTED])]
    with in_process(upstream, on_error=on_error) as web:
        response = web.post("/v1/chat/completions", json=CHAT.body(VAGUE, TOOLS))
    assert (response.headers["x-askfirst-action"], "tool_calls" in response.json()["choices"][0]["message"]) == (
        header,
        has_call,
    )


def test_a_slow_check_does_not_block_other_requests(upstream, monkeypatch):
    checking, answered, assess = threading.Event(), threading.Event(), GroundedPolicy.assess

    def slow(policy, conversation):
        checking.set()
        assert answered.wait(10)
        return assess(policy, conversation)

    with in_process(upstream) as web, ThreadPoolExecutor() as pool:
        monkeypatch.setattr(GroundedPolicy, "assess", slow)
        pending = pool.submit(web.post, "/v1/check", json={"messages": [*VAGUE, calls(INVENTED)], "tools": TOOLS})
        assert checking.wait(10)
        assert web.get("/healthz").json()["status"] == "ok"
        answered.set()
        assert pending.result().json()["action"] == "ask"


def test_the_conversation_is_read_while_the_upstream_generates(upstream, monkeypatch):
    review, finished = grounded.review, []

    def noting(conversation, settings):
        finished.append(upstream.finished.is_set())
        upstream.resume.set()
        return review(conversation, settings)

    upstream.script = [Say(calls=[RIGHT], pause_after=0)]
    with in_process(upstream) as web:
        monkeypatch.setattr(grounded, "review", noting)
        web.post("/v1/chat/completions", json=CHAT.body(COMPLETE, TOOLS))
    assert finished == [False, True]


def test_two_replicas_serve_alternate_turns_of_one_dialogue(proxy, upstream):
    upstream.script, messages, heard = (
        [Say(calls=[INVENTED])] * 3 + [Say(calls=[RIGHT])],
        [user("Renew my parking permit.")],
        [],
    )
    with serving("--upstream", upstream.url, "--no-encoder") as other:
        for server, answer in zip(
            (proxy, other) * 2, ("Six months.", "Is it raining?", "It's KL-4821.", ""), strict=True
        ):
            heard.append(CHAT.send(server, messages, TOOLS))
            messages += [assistant(heard[-1].text), user(answer)]
    assert "months" in heard[0].text
    assert (heard[1].text, heard[2].text, heard[3].calls) == (QUESTION, QUESTION, [RAN])


def test_workers_share_the_log_and_the_metrics_and_mix_up_no_replies(upstream, tmp_path):
    def echo(seen):
        plate = re.search(r"KL-\d+", seen.body.decode())[0]
        return Say(plate, [("renew_permit", json.dumps({"plate": plate, "months": 6}))])

    def renew(number):
        heard = CLIENTS[number % 6].send(server, [user(f"Renew the permit for KL-{number} for six months.")], TOOLS)
        return heard.text, heard.calls[0][1]["plate"]

    upstream.script, numbers, log = [echo] * 24, range(4800, 4824), tmp_path / "log.jsonl"
    with (
        serving("--upstream", upstream.url, "--no-encoder", "--workers", 2, "--log", log) as server,
        ThreadPoolExecutor(12) as pool,
    ):
        assert list(pool.map(renew, numbers)) == [(f"KL-{number}",) * 2 for number in numbers]
        metrics = httpx2.get(f"{server.root}/metrics").text
    assert 'askfirst_decisions_total{action="proceed",api="messages"} 8.0' in metrics
    assert [json.loads(line)["decision"]["action"] for line in log.read_text().splitlines()] == ["proceed"] * 24


def test_shadow_changes_nothing_and_its_log_replays(upstream, tmp_path):
    log = tmp_path / "log.jsonl"
    with serving("--upstream", upstream.url, "--no-encoder", "--shadow", "--no-second-look", "--log", log) as server:
        for client in CLIENTS:
            for messages, call in ((VAGUE, INVENTED), (COMPLETE, TRANSPOSED), (COMPLETE, RIGHT)):
                upstream.script = [Say("Certainly.", [call])]
                response = httpx2.post(
                    f"{server.url}/{client.api}", json=client.body(messages, TOOLS) | {"stream": client.streams}
                )
                assert response.content == upstream.sent[-1]
                assert "x-askfirst-action" not in response.headers
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    assert [entry["decision"]["action"] for entry in entries] == ["ask", "retry", "proceed"] * 6
    assert replay(log) == [{"id": entry["id"], **entry["decision"]} for entry in entries]


def test_the_log_holds_no_secret_and_records_what_was_not_checked(upstream, tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text('{"half a line')
    sign_in = [tool("sign_in", "Sign in to the account", password="The password")]
    with serving("--upstream", upstream.url, "--no-encoder", "--log", log) as server:
        upstream.script = [Say(calls=[("sign_in", '{"password": "tr0ub4dor"}')]), Say(calls=[INVENTED])]
        CHAT_STREAM.send(server, [user("Sign in, my password is tr0ub4dor")], sign_in, key="sk-client-secret")
        CHAT_STREAM.send(server, VAGUE, TOOLS, n=2)
        assert 'action="not-checked",api="chat/completions"} 1.0' in httpx2.get(f"{server.root}/metrics").text
    _, *lines = log.read_text().splitlines()
    signed_in, forced = map(json.loads, lines)
    assert "tr0ub4dor" not in log.read_text()
    assert "sk-client-secret" not in log.read_text()
    assert (forced["decision"]["checked"], signed_in["decision"]["action"]) == (False, "proceed")
    log.write_text(lines[0])
    assert replay(log)[0]["action"] == "proceed"


def test_the_check_route_takes_what_the_cli_takes(proxy):
    record = json.dumps({"id": "c7", "messages": [*VAGUE, calls(INVENTED)], "tools": TOOLS})
    decision = httpx2.post(f"{proxy.url}/check", content=record).json()
    assert (decision["id"], decision["action"], decision["missing"], decision["question"]) == (
        "c7",
        "ask",
        ["plate"],
        QUESTION,
    )
    lines = httpx2.post(f"{proxy.url}/check", content=f"{record}\n{record}\n").text.splitlines()
    assert [json.loads(line) for line in lines] == [decision] * 2


def test_the_check_route_names_a_bad_line(proxy):
    response = httpx2.post(f"{proxy.url}/check", content='\n{"messages": 3}')
    assert (response.status_code, response.json()["error"]["message"]) == (
        400,
        "askfirst: body:2: messages must be a list, not int",
    )


def test_without_an_upstream_it_only_checks():
    with TestClient(create_app(Clarifier(Settings(encoder=False)), ProxyConfig())) as web:
        assert (
            web.post("/v1/check", json={"messages": [*COMPLETE, calls(RIGHT)], "tools": TOOLS}).json()["action"]
            == "proceed"
        )
        assert web.post("/v1/chat/completions", json={}).status_code == 503


def test_metrics_name_the_tool_and_the_rule_within_bounds(upstream, monkeypatch):
    monkeypatch.setattr("askfirst.proxy.metrics._MOST_TOOLS", 2)
    others = [tool(name, "List things") for name in ("list_a", "list_b")]
    batches = [calls(INVENTED), calls(("made_up", "{}")), calls(("list_a", "{}"), ("list_b", "{}"))]
    with in_process(upstream) as web:
        for batch in batches:
            web.post("/v1/check", json={"messages": [*VAGUE, batch], "tools": [*TOOLS, *others]})
        counted = re.findall(
            r'askfirst_calls_total{action="(.*)",rule="(.*)",tool="(.*)"} (.*)', web.get("/metrics").text
        )
    assert counted[0] == ("ask", "unsupported", "renew_permit", "1.0")
    assert [(name, count) for _, _, name, count in counted[1:]] == [("(unknown)", "1.0"), ("(other)", "2.0")]


def test_the_settings_file_turns_on_shadow_and_the_log_and_a_replay_adds_nothing(upstream, tmp_path):
    config, log = tmp_path / "askfirst.toml", tmp_path / "log.jsonl"
    config.write_text('shadow = true\nlog = "log.jsonl"\nencoder = false\nsecond_look = false\n')
    upstream.script = [Say(calls=[INVENTED])]
    with serving("--upstream", upstream.url, "--config", config) as server:
        assert CHAT.send(server, VAGUE, TOOLS).headers["x-askfirst-shadow"] == "ask"
    command = [sys.executable, "-m", "askfirst", "check", log, "--config", config, "--fail-on-stop"]
    assert (subprocess.run(command, capture_output=True).returncode, len(log.read_text().splitlines())) == (1, 1)
