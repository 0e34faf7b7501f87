"""The side request in all three APIs, streamed and not."""

import json
import time

import httpx2
import pytest

from tests.chat import tool, user
from tests.looks import answer
from tests.proxy.clients import CLIENTS, STREAMING
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RIGHT, TOOLS, VAGUE
from tests.proxy.serving import serving
from tests.proxy.upstream import Raw, Say

WEATHER = [tool("get_weather", "Get the weather", city="City")]
NICKNAME = [user("how's the weather in the windy city")]
CHICAGO = ("get_weather", '{"city":  "Chicago"}')


def post(server, client, messages, tools, headers=None, **more):
    body = client.body(messages, tools) | {"stream": client.streams} | more
    return httpx2.post(f"{server.url}/{client.api}", json=body, headers=headers)


def test_a_clear_call_costs_no_request(proxy, upstream, client):
    upstream.script = [Say(calls=[RIGHT])]
    assert (len(client.send(proxy, COMPLETE, TOOLS).calls), upstream.looks) == (1, [])


def test_a_cleared_call_arrives_byte_for_byte_and_the_side_request_extends_the_clients(proxy, upstream, client):
    upstream.script, upstream.answers = [Say(calls=[CHICAGO])], [answer(("supported", "windy city"))]
    headers = {"authorization": "Bearer sk-own", "idempotency-key": "once"}
    response = post(proxy, client, NICKNAME, WEATHER, headers, prompt_cache_key="k", stop=["}"])
    assert response.content == upstream.sent[-1]
    assert response.headers["x-askfirst-tokens"] == "prompt=10, completion=5"

    (first,), (side,) = upstream.seen, upstream.looks
    key = "input" if client.api == "responses" else "messages"
    same = {name: first.json[name] for name in first.json.keys() - {key, "stream", "stop", "max_tokens"}}
    assert {name: value for name, value in side.json.items() if name not in (key, "max_tokens")} == same
    assert side.json[key][:-2] == first.json[key]
    assert side.json.get("max_tokens", 2000) == 2000
    assert (side.headers["authorization"], side.headers.get("idempotency-key")) == ("Bearer sk-own", None)


def test_a_batch_gets_one_request_with_a_result_for_each_call(proxy, upstream, client):
    upstream.script = [Say(calls=[CHICAGO, ("get_weather", '{"city": "Boston"}')])]
    client.send(proxy, NICKNAME, WEATHER)
    (side,) = upstream.looks
    assert (side.body.count(b"[askfirst]"), side.body.count(b"Doubts:")) == (2, 1)


def test_the_model_words_the_question_and_its_tokens_are_not_the_clients(proxy, upstream, client):
    upstream.script, upstream.answers = [Say(calls=[INVENTED])], [answer(("ask",), say="Which car is it for?")]
    heard = client.send(proxy, VAGUE, TOOLS)
    assert (heard.text, heard.calls, heard.tokens) == ("Which car is it for?", [], (10, 5))


def test_a_wrong_call_goes_back_without_the_side_exchange(proxy, upstream, client):
    upstream.script = [Say(calls=[INVENTED]), Say("Which car?")]
    upstream.answers = [answer(("wrong", "my parking permit"))]
    assert client.send(proxy, VAGUE, TOOLS).text == "Which car?"
    retry = upstream.seen[1].body
    assert (b"As the user's words show" in retry, b"Doubts:" in retry) == (True, False)


@pytest.mark.parametrize("client", CLIENTS, ids=str)
def test_the_model_is_told_just_what_the_user_has_seen(proxy, upstream, client):
    upstream.script = [Say("Renewing it now.", [INVENTED])]
    client.send(proxy, VAGUE, TOOLS)
    assert (b'your reply: \\"Renewing it now.\\"' in upstream.looks[0].body) == (client in STREAMING)


def test_each_failure_leaves_the_local_decision_and_is_counted(upstream, tmp_path):
    (settings := tmp_path / "askfirst.toml").write_text('model_timeout = 2\nmodel = "larger"')
    failures = {
        "invented-quotation": answer(("supported", "my plate is ZX-9075")),
        "unreadable": Say("Looks fine."),
        "tool-call": Say(calls=[INVENTED]),
        "error": Raw(b'{"error": {"message": "slow down"}}', 429),
        "timeout": Say(pause_after=0),
    }
    with serving("--upstream", upstream.url, "--no-encoder", "--config", settings) as server:
        for client, failure in zip(CLIENTS, failures.values(), strict=False):
            upstream.script, upstream.answers = [Say(calls=[INVENTED])], [failure]
            assert client.send(server, VAGUE, TOOLS).text == QUESTION
        metrics = httpx2.get(f"{server.root}/metrics").text
    assert all(f'askfirst_second_looks_total{{outcome="{outcome}"}} 1.0' in metrics for outcome in failures)
    assert 'askfirst_second_look_tokens_total{kind="prompt"} 30.0' in metrics
    assert {side.json["model"] for side in upstream.looks} == {"larger"}


def test_in_shadow_it_runs_after_the_reply_and_is_logged(upstream, tmp_path):
    log, slow = tmp_path / "log.jsonl", answer(("supported", "windy city"))
    slow.pause_after = 0
    with serving("--upstream", upstream.url, "--no-encoder", "--shadow", "--log", log) as server:
        upstream.script, upstream.answers = [Say(calls=[CHICAGO])], [slow]
        response = post(server, CLIENTS[0], NICKNAME, WEATHER)
        assert (response.content, response.headers["x-askfirst-shadow"]) == (upstream.sent[-1], "ask")
        while not upstream.looks:
            time.sleep(0.01)
        assert not log.read_text()
        upstream.resume.set()
    decision = json.loads(log.read_text())["decision"]
    assert (decision["action"], decision["trace"]["local_action"]) == ("proceed", "ask")
