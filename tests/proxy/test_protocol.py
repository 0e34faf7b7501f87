"""The four decisions on each API, through the official SDKs."""

import json

import httpx2
import openai
import pytest

from tests.chat import assistant, tool, user
from tests.proxy.clients import CLIENTS, STREAMING
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RAN, RIGHT, TOOLS, TRANSPOSED, VAGUE
from tests.proxy.upstream import Raw, Say, sse

CHAT, CHAT_STREAM, RESPONSES, RESPONSES_STREAM, _, _ = CLIENTS


def post(proxy, client, messages, tools=TOOLS, **more):
    return httpx2.post(
        f"{proxy.url}/{client.api}", json=client.body(messages, tools) | {"stream": client.streams} | more
    )


def test_a_good_call_proceeds(proxy, upstream, client):
    upstream.script = [Say(calls=[RIGHT])]
    heard = client.send(proxy, COMPLETE, TOOLS)
    assert (heard.calls, heard.headers["x-askfirst-action"]) == ([RAN], "proceed")
    assert upstream.seen[0].path == f"/v1/{client.api}"


@pytest.mark.parametrize(
    "say", [Say("On it, one moment.", [RIGHT]), Say("Which permit is that?")], ids=["call", "text"]
)
def test_a_passed_reply_keeps_every_byte_and_unknown_field(proxy, upstream, client, say):
    upstream.script = [say]
    body = json.dumps(
        client.body(COMPLETE, TOOLS) | {"stream": client.streams, "vendor_option": 1000}, indent=3
    ).encode()
    assert httpx2.post(f"{proxy.url}/{client.api}", content=body).content == upstream.sent[0]
    assert upstream.seen[0].body == body


def test_a_whole_number_is_not_rewritten(proxy, upstream):
    arguments = '{"amount":1000,  "fee": 2.50}'
    pay = tool("pay", "Pay an amount", amount={"type": "number"}, fee={"type": "number"})
    upstream.script = [Say(calls=[("pay", '{"amount": 1000')]), Say(calls=[("pay", arguments)])]
    heard = CHAT.send(proxy, [user("Pay 1000 with a fee of 2.50")], [pay])
    assert heard.reply.choices[0].message.tool_calls[0].function.arguments == arguments


def test_an_invention_becomes_a_question(proxy, upstream, client):
    upstream.script = [Say(calls=[INVENTED])]
    heard = client.send(proxy, VAGUE, TOOLS)
    assert (heard.text, heard.calls, heard.ended_normally, heard.tokens) == (QUESTION, [], True, (10, 5))
    assert heard.headers["x-askfirst-action"] == "ask"


def test_a_question_follows_text_that_was_already_streamed(proxy, upstream, client):
    upstream.script = [Say("Let me see to that.", [INVENTED])]
    heard = client.send(proxy, VAGUE, TOOLS)
    assert (heard.text, heard.calls) == (f"Let me see to that.\n\n{QUESTION}" if client.streams else QUESTION, [])


def test_a_cancelled_request_is_declined(proxy, upstream, client):
    upstream.script = [Say(calls=[RIGHT])]
    heard = client.send(proxy, [*COMPLETE, assistant("Shall I go ahead?"), user("Never mind, forget it.")], TOOLS)
    assert (heard.calls, heard.ended_normally, heard.headers["x-askfirst-action"]) == ([], True, "decline")
    assert "won't" in heard.text


def test_one_bad_call_holds_back_the_whole_batch(proxy, upstream, client):
    upstream.script = [Say(calls=[("list_permits", "{}"), INVENTED])]
    assert client.send(proxy, VAGUE, TOOLS).calls == []


def test_a_retry_is_unseen_and_only_written_tokens_are_summed(proxy, upstream, client):
    upstream.script = [Say(calls=[TRANSPOSED]), Say("Sorry, my slip.", [TRANSPOSED]), Say(calls=[RIGHT])]
    heard = client.send(proxy, COMPLETE, TOOLS)
    assert (heard.text, heard.calls, heard.tokens) == ("", [RAN], (10, 15))
    assert (heard.headers["x-askfirst-action"], heard.headers["x-askfirst-retries"]) == ("proceed", "2")
    assert heard.headers["x-askfirst-tokens"] == "prompt=40, completion=10"  # two attempts, and a look at each
    assert b"[askfirst]" in upstream.seen[1].body
    assert b"s1g" in upstream.seen[1].body


def test_a_retry_continues_a_stream_that_has_begun(proxy, upstream, client):
    upstream.script = [Say("One moment.", [TRANSPOSED]), Say(calls=[RIGHT])]
    heard = client.send(proxy, COMPLETE, TOOLS)
    assert (heard.text, heard.calls, heard.tokens) == ("One moment." * client.streams, [RAN], (10, 10))


def test_a_model_may_answer_feedback_with_text(proxy, upstream, client):
    upstream.script = [Say(calls=[TRANSPOSED]), Say("Could you repeat the plate?")]
    heard = client.send(proxy, COMPLETE, TOOLS)
    assert (heard.text, heard.calls, heard.tokens) == ("Could you repeat the plate?", [], (10, 10))
    assert "x-askfirst-action" not in heard.headers


def test_retries_are_capped_and_end_in_a_plain_message(proxy, upstream, client):
    upstream.script = [Say(calls=[TRANSPOSED])] * 5
    heard = client.send(proxy, COMPLETE, TOOLS)
    assert (len(upstream.seen), heard.calls, heard.ended_normally, heard.tokens) == (3, [], True, (10, 15))
    assert heard.text.startswith("Sorry")
    assert "KL-4812" not in heard.text


def test_questions_are_capped(proxy, upstream):
    upstream.script, messages, actions = [Say(calls=[INVENTED])] * 4, list(VAGUE), []
    for _ in range(4):
        heard = CHAT.send(proxy, messages, TOOLS)
        actions.append(heard.headers["x-askfirst-action"])
        messages += [assistant(heard.text), user("What time do you close today?")]
    assert actions == ["ask", "ask", "ask", "decline"]


def test_each_call_of_a_rejected_batch_gets_a_result(proxy, upstream, client):
    upstream.script = [Say(calls=[("list_permits", "{}"), TRANSPOSED]), Say(calls=[RIGHT])]
    client.send(proxy, COMPLETE, TOOLS)
    retry = upstream.seen[1].body.decode()
    assert (retry.count("call_1_0"), retry.count("call_1_1"), retry.count("[askfirst]")) == (2, 2, 2)


@pytest.mark.parametrize("arguments", ['{"plate": "KL-48', ""])
def test_cut_off_arguments_are_neither_run_nor_kept(proxy, upstream, client, arguments):
    name = "renew_permit" if arguments else "list_permits"
    upstream.script = [Say(calls=[(name, arguments)], out_of_tokens=True), Say(calls=[RIGHT])]
    assert client.send(proxy, COMPLETE, TOOLS).calls == [RAN]
    assert b'KL-48"' not in upstream.seen[1].body
    assert b"not valid JSON" in upstream.seen[1].body


def test_empty_arguments_are_an_empty_object(proxy, upstream, client):
    upstream.script = [Say(calls=[("list_permits", "")])]
    assert client.send(proxy, [user("List my parking permits.")], TOOLS).calls == [("list_permits", {})]


def chat_stream(*deltas):
    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    chunks = [
        {**head, "choices": [{"index": 0, "delta": d, "finish_reason": None if d else "tool_calls"}]}
        for d in (*deltas, {})
    ]
    return Raw(b"".join(sse(*chunks, "[DONE]")), headers={"content-type": "text/event-stream"})


@pytest.mark.parametrize("index", [{}, {"index": 0}], ids=["no index", "one index"])
@pytest.mark.parametrize(("second", "expected"), [("MN-7730", ["KL-4821", "MN-7730"]), ("ZX-9075", [])])
def test_parallel_calls_are_kept_apart(proxy, upstream, index, second, expected):
    deltas = [{"role": "assistant"}]
    for plate in ("KL-4821", second):
        start = {"id": plate, "type": "function", "function": {"name": "renew_permit", "arguments": '{"months": 6, '}}
        deltas += [
            {"tool_calls": [part | index]} for part in (start, {"function": {"arguments": f'"plate": "{plate}"}}'}})
        ]
    upstream.script = [chat_stream(*deltas)]
    asked = (
        "Renew permits for KL-4821 and MN-7730, six months each."
        if expected
        else "Renew permits for KL-4821 and my van, six months each."
    )
    assert [arguments["plate"] for _, arguments in CHAT_STREAM.send(proxy, [user(asked)], TOOLS).calls] == expected


def test_text_that_shares_a_chunk_with_a_call_is_sent_once(proxy, upstream):
    call = {"index": 0, "id": "a", "type": "function", "function": {"name": RIGHT[0], "arguments": RIGHT[1]}}
    upstream.script = [chat_stream({"role": "assistant", "content": "On it.", "tool_calls": [call]})]
    heard = CHAT_STREAM.send(proxy, COMPLETE, TOOLS)
    assert (heard.text, heard.calls) == ("On it.", [RAN])


@pytest.mark.parametrize("client", STREAMING, ids=str)
def test_text_streams_before_the_upstream_has_finished(proxy, upstream, client):
    upstream.script, early = [Say("Let me see to that.", [RIGHT], pause_after=4)], []

    def on_event(event):
        if "Let me" in event.model_dump_json(warnings=False) and not upstream.resume.is_set():
            early.append(not upstream.finished.is_set())
            upstream.resume.set()

    assert client.send(proxy, COMPLETE, TOOLS, on_event=on_event).calls == [RAN]
    assert early == [True]


@pytest.mark.parametrize(
    ("client", "more"), [(CHAT, {"n": 2}), (CHAT_STREAM, {"n": 2}), (RESPONSES, {"background": True})], ids=str
)
def test_several_choices_and_background_replies_are_not_checked(proxy, upstream, client, more):
    upstream.script = [Say(calls=[INVENTED])]
    response = post(proxy, client, VAGUE, **more)
    assert (response.content, response.headers["x-askfirst-action"]) == (upstream.sent[0], "not-checked")


UNANSWERED = Raw(b'{"error": {"message": "No tool output found for function call call_1_0."}}', 400)


def test_another_refusal_of_a_stored_response_comes_as_it_is(proxy, upstream):
    upstream.script = [UNANSWERED, Raw(b"{}", 404)]
    response = post(proxy, RESPONSES, VAGUE, previous_response_id="resp_a")
    assert (response.status_code, response.content) == (400, UNANSWERED.body)


def test_a_rewritten_responses_stream_is_numbered_without_gaps(proxy, upstream):
    upstream.script = [Say("One moment.", [TRANSPOSED]), Say(calls=[RIGHT])]
    lines = post(proxy, RESPONSES_STREAM, COMPLETE).text.splitlines()
    numbers = [json.loads(line[5:])["sequence_number"] for line in lines if line.startswith("data:")]
    assert numbers == list(range(len(numbers)))


def test_other_routes_pass_through(proxy, upstream):
    upstream.script = [Raw(b'{"object": "list", "data": [{"id": "scripted"}]}')]
    with openai.OpenAI(base_url=proxy.url, api_key="client-key") as sdk:
        assert [model.id for model in sdk.models.list(extra_query={"limit": "a b"})] == ["scripted"]
    assert (upstream.seen[0].method, upstream.seen[0].path) == ("GET", "/v1/models?limit=a+b")


def test_a_trailing_slash_does_not_skip_the_check(proxy, upstream):
    upstream.script = [Say(calls=[INVENTED])]
    assert (
        httpx2.post(f"{proxy.url}//chat/completions/", json=CHAT.body(VAGUE, TOOLS)).headers["x-askfirst-action"]
        == "ask"
    )
