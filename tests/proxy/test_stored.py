"""Conversations that the provider stores, through the proxy and through the SDK guards, against a strict provider."""

import json
import secrets
from contextlib import contextmanager

import anthropic
import openai
import pytest

from askfirst import Clarifier, Settings
from askfirst.integrations.anthropic import guard as guard_anthropic
from askfirst.integrations.openai import guard
from askfirst.relay.history.memory import Memory
from tests.chat import user
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RIGHT, TOOLS, TRANSPOSED, VAGUE
from tests.proxy.provider import THINKING
from tests.proxy.upstream import Raw, Say

CLARIFIER = Clarifier(Settings(encoder=False))
FUNCTIONS = [{"type": "function", **each["function"]} for each in TOOLS]
DESCRIBED = [{"name": f["name"], "description": f["description"], "input_schema": f["parameters"]} for f in FUNCTIONS]


class Caller:
    """With a new key it is a stranger, just as it would be to another replica."""

    def __init__(self, proxy, upstream, is_proxied, streams):
        self.root = proxy.root if is_proxied else upstream.url.removesuffix("/v1")
        self.is_proxied, self.streams = is_proxied, streams
        self.forget()

    def forget(self):
        self.key = secrets.token_hex()

    def respond(self, given, **more):
        sdk = openai.OpenAI(base_url=f"{self.root}/v1", api_key=self.key, max_retries=0)
        request = {"model": "m", "input": given, "tools": FUNCTIONS, **more}
        with sdk if self.is_proxied else guard(sdk, CLARIFIER) as client:
            if not self.streams:
                return client.responses.create(**request)
            with client.responses.stream(**request) as stream:
                return stream.get_final_response()

    @contextmanager
    def claude(self):
        sdk = anthropic.Anthropic(base_url=self.root, api_key=self.key, max_retries=0)
        with sdk if self.is_proxied else guard_anthropic(sdk, CLARIFIER) as client:
            yield client

    def send(self, thread, content):
        if not self.streams:
            return thread.send(user(content))
        with thread.stream(user(content)) as stream:
            return stream.get_final_message()


@pytest.fixture(params=["proxy whole", "proxy streamed", "guard whole", "guard streamed"])
def caller(request, proxy, upstream, provider):
    return Caller(proxy, upstream, "proxy" in request.param, "streamed" in request.param)


def plates(reply):
    return [json.loads(item.arguments)["plate"] for item in reply.output if item.type == "function_call"]


def result_of(reply):
    return [{"type": "function_call_output", "call_id": reply.output[-1].call_id, "output": "Renewed."}]


def going_on(place):
    """The arguments of the request that follows a reply."""
    return lambda reply: {"conversation": "conv_1"} if place == "conversation" else {place: reply and reply.id}


PLACES = pytest.mark.parametrize(
    "after", [going_on("previous_response_id"), going_on("conversation")], ids=["id", "conv"]
)
REPLICAS = pytest.mark.parametrize("is_remembered", [True, False], ids=["remembered", "fetched"])


@PLACES
@REPLICAS
@pytest.mark.parametrize(("opening", "call", "ran"), [(COMPLETE, RIGHT, ["KL-4821"]), (VAGUE, INVENTED, [])])
def test_stored_turns_are_evidence(caller, upstream, provider, after, is_remembered, opening, call, ran):
    upstream.script = [Say("Hello."), Say("Shall I do it now?"), Say(calls=[call])]
    reply = caller.respond([user("Hi."), user("Are you there?"), user("Hello?"), *opening], **after(None))
    reply = caller.respond("Are you still there?", **after(reply))
    if not is_remembered:
        caller.forget()
    reply = caller.respond("Yes, please.", **after(reply))
    assert (plates(reply), reply.output_text) == (ran, "" if ran else QUESTION)
    assert bool(provider.fetched) == (not is_remembered or "conversation" in after(reply))
    assert provider.refused == []


def test_turns_are_not_doubled_where_a_provider_lists_all_earlier_input(caller, upstream, provider):
    provider.lists_all_input, upstream.script = True, [Say("Hello."), Say("Now?"), Say(calls=[RIGHT])]
    reply = caller.respond("Still there?", previous_response_id=caller.respond(COMPLETE).id)
    caller.forget()
    assert plates(caller.respond("Yes.", previous_response_id=reply.id)) == ["KL-4821"]
    assert "/v1/responses/resp_1/input_items" not in provider.fetched


@PLACES
@REPLICAS
def test_a_stored_conversation_goes_on_after_a_question(caller, upstream, provider, after, is_remembered):
    upstream.script = [Say(calls=[INVENTED]), Say(calls=[RIGHT])]
    asked = caller.respond(VAGUE, **after(None))
    if not is_remembered:
        caller.forget()
    assert plates(caller.respond("KL-4821", **after(asked))) == ["KL-4821"]
    is_known = is_remembered or "conversation" in after(asked)
    assert (QUESTION in json.dumps(provider.contexts[-1]), provider.refused == []) == (is_known, is_known)
    assert not any("your review" in json.dumps(item) for item in provider.conversations["conv_1"])


@PLACES
@REPLICAS
def test_a_stored_conversation_goes_on_after_a_retry(caller, upstream, after, is_remembered):
    upstream.script = [Say(calls=[TRANSPOSED]), Say(calls=[RIGHT]), Say("Done.")]
    corrected = caller.respond(COMPLETE, **after(None))
    if not is_remembered:
        caller.forget()
    assert plates(corrected) == ["KL-4821"]
    assert caller.respond(result_of(corrected), **after(corrected)).output_text == "Done."
    assert b"Renewed." in upstream.seen[-1].body


@PLACES
def test_questions_are_capped_in_a_stored_conversation(caller, upstream, after):
    upstream.script, replies = [Say(calls=[INVENTED])] * 4, [None]
    for said in (VAGUE, *["What time do you close today?"] * 3):
        replies.append(caller.respond(said, **after(replies[-1])))
    assert [reply.output_text == QUESTION for reply in replies[1:]] == [True, True, True, False]


def reasoning(number):
    return {"type": "reasoning", "id": f"rs_{number}", "summary": []}


def references(*ids):
    return [{"type": "item_reference", "id": each} for each in ids]


@REPLICAS
def test_references_are_resolved_and_our_own_question_is_known_by_its_id(caller, upstream, provider, is_remembered):
    upstream.script = [Say("For the van?"), Say(calls=[INVENTED], first=[reasoning(2)]), Say(calls=[RIGHT])]
    talk = [*VAGUE, *references(caller.respond(VAGUE).output[0].id), user("Yes.")]
    if not is_remembered:
        caller.forget()
    asked = caller.respond(talk)
    assert asked.output_text == QUESTION
    caller.forget()
    # A client that goes by the stream's events keeps the reasoning too.
    assert plates(caller.respond([*talk, *references("rs_2", asked.output[-1].id), user("KL-4821")])) == ["KL-4821"]
    assert (QUESTION in json.dumps(provider.contexts[-1]), provider.refused) == (True, [])


def test_the_reasoning_behind_a_corrected_call_is_not_sent_back(caller, upstream, provider):
    upstream.script = [
        Say(calls=[TRANSPOSED], first=[reasoning(1)]),
        Say(calls=[RIGHT], first=[reasoning(2)]),
        Say("Done."),
    ]
    reply = caller.respond(COMPLETE)
    caller.respond([*COMPLETE, *references("rs_1", "rs_2", reply.output[-1].id), *result_of(reply)])
    assert provider.refused == []


def test_history_that_cannot_be_had_is_announced_once_and_no_invention(proxy, upstream):
    upstream.script = [Say(calls=[RIGHT]), Raw(b"{}", 404)] * 2
    caller = Caller(proxy, upstream, True, False)
    for name in ("resp_a", "resp_b"):
        assert plates(caller.respond("Yes, six months.", previous_response_id=name)) == ["KL-4821"]
    assert proxy.output.read_text().count("not checked: a value may come from earlier turns") == 1


def test_an_id_cannot_lead_to_another_route(proxy, upstream):
    upstream.script = [Say(calls=[RIGHT])]
    Caller(proxy, upstream, True, False).respond(COMPLETE, previous_response_id="../files")
    assert [seen.method for seen in upstream.seen] == ["POST"]


def test_the_memory_is_bounded_and_kept_apart_by_key():
    memory = Memory(max_bytes=10_000)
    mine, yours = (memory.shelf({"Authorization": key}) for key in "ab")
    for number in range(1, 100):
        mine.put("turn", number, "x" * 700)
    assert [number for number in range(1, 100) if mine.get("turn", number)] == list(range(91, 100))
    assert yours.get("turn", 99) is None


def thread_of(client):
    return client.beta.messages.thread(model="m", max_tokens=99, tools=DESCRIBED, system="Be brief.")


def test_a_thread_is_checked_and_goes_on_after_a_question_and_a_retry(caller, upstream, provider):
    upstream.script = [
        Say("Hello."),
        *(Say(calls=[c], first=[THINKING]) for c in (INVENTED, TRANSPOSED, RIGHT)),
        Say("Done."),
    ]
    with caller.claude() as client:
        thread = thread_of(client)
        caller.send(thread, "Hi.")
        assert caller.send(thread, VAGUE[0]["content"]).content[-1].text == QUESTION
        call = caller.send(thread, "KL-4821").content[-1]
        assert call.input["plate"] == "KL-4821"
        assert (
            caller.send(thread, [{"type": "tool_result", "tool_use_id": call.id, "content": "ok"}]).content[0].text
            == "Done."
        )
    assert (QUESTION in json.dumps(provider.contexts[-1]), provider.refused) == (True, [])


def test_a_thread_that_another_replica_stopped_is_sent_anew(proxy, upstream, provider):
    upstream.script = [Say(calls=[INVENTED]), Say(calls=[RIGHT])]
    with Caller(proxy, upstream, True, False).claude() as client:
        thread = thread_of(client)
        thread.send(*VAGUE)
        client.api_key = "a stranger"
        assert thread.send(user("KL-4821")).content[0].input["plate"] == "KL-4821"
    assert upstream.seen[-1].json["thread"] == {"type": "create"}
