"""The event parser and the assembly of streams, and the ways in which real servers differ from the tidy one."""

import gzip
import json

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.testclient import TestClient

from askfirst import Clarifier, Settings
from askfirst.proxy.app import create_app
from askfirst.proxy.config import ProxyConfig
from askfirst.relay.apis import api_at
from askfirst.relay.events import EventParser
from tests.proxy.clients import API_ERRORS, CLIENTS, STREAMING
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RAN, RIGHT, TOOLS, TRANSPOSED, VAGUE
from tests.proxy.upstream import WRITERS, Raw, Say, sse

CHAT, _, _, RESPONSES_STREAM, _, MESSAGES_STREAM = CLIENTS

apis = st.sampled_from(["chat/completions", "messages", "responses"])
objects = st.dictionaries(st.text(max_size=5), st.text(max_size=12) | st.integers(), max_size=3)
calls = st.tuples(st.sampled_from(["secret_tool", "secret_other"]), objects.map(json.dumps))
says = st.builds(Say, st.text(max_size=20), st.lists(calls, max_size=3))
says_with_calls = says.filter(lambda say: say.calls)


def events_of(api, say, attempt=1):
    return WRITERS[f"/v1/{api}"](say, attempt)[1]


def parsed(*chunks):
    parser = EventParser()
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.close()


def joined(events):
    return b"".join(event.raw for event in events)


def fed(stream, events):
    return [passed for event in parsed(*sse(*events)) for passed in stream.feed(event)]


def heard(api, events):
    """The reply that these events add up to."""
    stream = api_at(api).stream()
    for event in parsed(joined(events)):
        stream.feed(event)
    assert stream.has_ended
    return stream.reply()


def cut(data, places):
    return [data[start:end] for start, end in zip([0, *sorted(places)], [*sorted(places), None], strict=True)]


@given(st.lists(objects, max_size=4), st.sampled_from(["\n", "\r\n", "\r"]), st.data())
def test_events_are_the_same_however_the_bytes_are_split(payloads, newline, data):
    texts = (json.dumps(payload, ensure_ascii=False, indent=0).split("\n") for payload in payloads)
    sent = [newline.join([": a comment", *(f"data: {line}" for line in lines), "", ""]).encode() for lines in texts]
    whole = b"".join(sent)
    for places in (data.draw(st.lists(st.integers(0, len(whole)))), range(len(whole))):
        assert [(event.raw, event.data) for event in parsed(*cut(whole, places))] == list(
            zip(sent, payloads, strict=True)
        )


@given(st.lists(st.binary(max_size=6) | st.sampled_from([b"\n", b"\r", b"\r\n", b"data:", b"{}"])))
def test_the_parser_invents_and_reorders_nothing(chunks):
    parser = EventParser()
    assert b"".join(chunks).startswith(joined(event for chunk in chunks for event in parser.feed(chunk)))
    parser.close()


@given(apis, says)
def test_a_stream_adds_up_to_the_whole_reply_and_is_released_as_it_came(api, say):
    (whole, events), stream = WRITERS[f"/v1/{api}"](say, 1), api_at(api).stream()
    early = fed(stream, events)
    assert b"secret_" not in joined(early)
    assert api_at(api).proposal(stream.reply()) == api_at(api).proposal(whole)
    assert joined(early + stream.release({})) == b"".join(sse(*events))


@given(apis, says_with_calls, st.data())
def test_a_stream_is_not_complete_before_its_calls_are(api, say, data):
    events, stream = events_of(api, say), api_at(api).stream()
    ending = 3 if api == "chat/completions" else 1
    fed(stream, events[: data.draw(st.integers(0, len(events) - ending))])
    assert not stream.is_complete


@given(apis, says_with_calls)
def test_a_question_leaves_no_trace_of_the_calls(api, say):
    stream = api_at(api).stream()
    events = fed(stream, events_of(api, say)) + stream.say(QUESTION, {})
    assert b"secret_" not in joined(events)
    assert QUESTION in json.dumps(heard(api, events))


@given(apis, says_with_calls, st.lists(calls, min_size=1, max_size=3))
def test_after_a_retry_the_client_has_the_last_calls_only(api, first, last):
    stream = api_at(api).stream()
    events = fed(stream, events_of(api, first))
    stream.restart()
    events += fed(stream, events_of(api, Say(calls=last), 2)) + stream.release({})
    assert b"call_1_" not in joined(events)
    assert api_at(api).proposal(heard(api, events)) == api_at(api).proposal(
        WRITERS[f"/v1/{api}"](Say(first.text, last), 2)[0]
    )


def test_assembling_a_chat_stream_leaves_its_events_alone():
    chunks = [{"choices": [{"delta": {"reasoning_details": [{"text": text}]}}]} for text in "ab"]
    assert [event.data for event in fed(api_at("chat/completions").stream(), chunks)] == chunks


def streamed(events, **headers):
    return Raw(b"".join(sse(*events)), headers={"content-type": "text/event-stream"} | headers)


def post(proxy, client, messages):
    return httpx2.post(f"{proxy.url}/{client.api}", json=client.body(messages, TOOLS) | {"stream": client.streams})


@pytest.mark.parametrize("client", STREAMING, ids=str)
@pytest.mark.parametrize("kind", ["text/event-stream; charset=utf-8", "text/plain"])
def test_a_stream_with_crlf_is_checked_whatever_its_label(proxy, upstream, client, kind):
    body = streamed(events_of(client.api, Say(calls=[INVENTED]))).body.replace(b"\n", b"\r\n")
    upstream.script = [Raw(body, headers={"content-type": kind})]
    answer = client.send(proxy, VAGUE, TOOLS)
    assert (answer.text, answer.calls) == (QUESTION, [])


def test_a_compressed_reply_is_checked(proxy, upstream, client):
    whole, events = WRITERS[f"/v1/{client.api}"](Say(calls=[INVENTED]), 1)
    plain = streamed(events) if client.streams else Raw(json.dumps(whole).encode())
    upstream.script = [Raw(gzip.compress(plain.body), headers=plain.headers | {"content-encoding": "gzip"})]
    assert client.send(proxy, VAGUE, TOOLS).text == QUESTION


@pytest.mark.parametrize("client", STREAMING, ids=str)
@pytest.mark.parametrize("tools", [TOOLS, []], ids=["checked", "no tools"])
def test_a_stream_that_closes_cleanly_but_early_gives_an_error(proxy, upstream, client, tools):
    say, events = Say("One moment.", [RIGHT] if tools else []), []
    upstream.script = [streamed(events_of(client.api, say)[:-4])]
    with pytest.raises(API_ERRORS, match="broke off"):
        client.send(proxy, COMPLETE, tools, on_event=events.append)
    assert "renew_permit" not in str(events)


def without_indexes(say):
    """As llama-server writes them."""
    return streamed({k: v for k, v in event.items() if k != "output_index"} for event in events_of("responses", say))


def test_responses_events_without_an_index_are_still_held(proxy, upstream):
    upstream.script = [without_indexes(Say("One moment.", [INVENTED]))]
    text = post(proxy, RESPONSES_STREAM, VAGUE).text
    assert QUESTION in text
    assert "function_call" not in text


def test_responses_events_without_an_index_survive_a_retry(proxy, upstream):
    upstream.script = [without_indexes(Say(calls=[call])) for call in (TRANSPOSED, RIGHT)]
    events = parsed(post(proxy, RESPONSES_STREAM, COMPLETE).content)
    assert [e.data["item"]["arguments"] for e in events if e.type == "response.output_item.done"] == [RIGHT[1]]


def with_reasoning(say, attempt):
    item = {"type": "reasoning", "id": f"rs_{attempt}", "summary": []}
    created, *rest, ending = events_of("responses", say, attempt)
    ending["response"]["output"].insert(0, item)
    reasoning = [{"type": f"response.output_item.{end}", "output_index": 0, "item": item} for end in ("added", "done")]
    return streamed([created, *reasoning, *(e | {"output_index": e["output_index"] + 1} for e in rest), ending])


def test_reasoning_is_not_left_without_the_call_that_it_led_to(proxy, upstream):
    upstream.script = [with_reasoning(Say(calls=[call]), n) for n, call in enumerate((INVENTED, TRANSPOSED, RIGHT))]
    assert [item.type for item in RESPONSES_STREAM.send(proxy, VAGUE, TOOLS).reply.output] == ["message"]
    assert [item.id for item in RESPONSES_STREAM.send(proxy, COMPLETE, TOOLS).reply.output] == ["rs_2", "fc_2_0"]
    assert upstream.seen[2].json["input"][1]["id"] == "rs_1"


def with_thinking(say, attempt):
    start, *rest = events_of("messages", say, attempt)
    deltas = [{"type": "thinking_delta", "thinking": "Hm."}, {"type": "signature_delta", "signature": f"s{attempt}"}]
    thinking = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
    ]
    return streamed([start, *thinking, *(e | {"index": e["index"] + 1} if "index" in e else e for e in rest)])


def test_thinking_goes_back_signed_and_the_client_gets_one_attempts(proxy, upstream):
    upstream.script = [with_thinking(Say(calls=[TRANSPOSED]), 1), with_thinking(Say(calls=[RIGHT]), 2)]
    answer = MESSAGES_STREAM.send(proxy, COMPLETE, TOOLS)
    thinking, _ = answer.reply.content
    assert (thinking.signature, answer.calls) == ("s1", [RAN])
    returned = upstream.seen[1].json["messages"][1]["content"][0]
    assert returned == {"type": "thinking", "thinking": "Hm.", "signature": "s1"}


def test_a_text_block_that_ends_after_the_call_began_is_still_ended(proxy, upstream):
    events = events_of("messages", Say("Wait.", [INVENTED]))
    events.insert(-4, events.pop(3))
    upstream.script = [streamed(events)]
    sent = parsed(post(proxy, MESSAGES_STREAM, VAGUE).content)
    assert [event.data["index"] for event in sent if event.type == "content_block_stop"] == [0, 1]


@pytest.mark.parametrize(("on_error", "status"), [("proceed", 200), ("decline", 502)])
def test_a_reply_that_cannot_be_read_is_not_taken_for_a_pass(upstream, on_error, status):
    upstream.script = [Raw(b"<html>")]
    app = create_app(Clarifier(Settings(encoder=False, on_error=on_error)), ProxyConfig(upstream=upstream.url))
    with TestClient(app) as web:
        response = web.post("/v1/chat/completions", json=CHAT.body(VAGUE, TOOLS))
    assert (response.status_code, response.headers.get("x-askfirst-action")) == (
        status,
        "not-checked" if status == 200 else None,
    )


def test_a_redirect_does_not_lead_the_client_around_the_check(proxy, upstream):
    upstream.script = [Raw(b"", 307, {"location": f"{upstream.url}/chat/completions"}), Say(calls=[INVENTED])]
    with pytest.raises(API_ERRORS, match="redirects"):
        CHAT.send(proxy, VAGUE, TOOLS)


def test_shadow_passes_on_a_body_that_it_cannot_read(upstream):
    upstream.script, body = [Raw(b"{}")], gzip.compress(b"{}")[:-9]
    with TestClient(
        create_app(Clarifier(Settings(encoder=False, shadow=True)), ProxyConfig(upstream=upstream.url))
    ) as web:
        web.post("/v1/chat/completions", content=body, headers={"content-encoding": "gzip"})
    assert upstream.seen[0].body == body


def test_head_claims_no_wrong_length(proxy, upstream):
    upstream.script = [Raw(b"{}")]
    response = httpx2.head(f"{proxy.url}/models")
    assert (response.status_code, response.headers.get("content-length")) == (200, None)
