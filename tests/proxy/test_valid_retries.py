"""A question or a retry leaves a conversation that the provider still takes, and a reply that the client can read."""

import json

import anthropic
import openai
import pydantic
import pytest

from tests.chat import tool, user
from tests.proxy.clients import CLIENTS
from tests.proxy.permit import COMPLETE, INVENTED, QUESTION, RAN, RIGHT, TOOLS, TRANSPOSED, VAGUE
from tests.proxy.provider import THINKING
from tests.proxy.test_protocol import chat_stream
from tests.proxy.upstream import Say

CHAT, CHAT_STREAM = CLIENTS[:2]
RESPONSES = pytest.mark.parametrize("client", CLIENTS[2:4], ids=str)
MESSAGES = pytest.mark.parametrize("client", CLIENTS[4:], ids=str)
COMPACTION = {"type": "compaction", "content": "The user has a permit."}


@MESSAGES
@pytest.mark.parametrize("first", [[THINKING], []], ids=["both think", "only the second"])
def test_thinking_after_a_retry_is_signed_over_what_the_client_has(proxy, upstream, provider, client, first):
    upstream.script = [Say("One moment.", [TRANSPOSED], first), Say(calls=[RIGHT], first=[THINKING]), Say("Done.")]
    content = [block.to_dict() for block in client.send(proxy, COMPLETE, TOOLS).reply.content]
    result = user([{"type": "tool_result", "tool_use_id": content[-1]["id"], "content": "ok"}])
    assert client.send(proxy, [*COMPLETE, {"role": "assistant", "content": content}, result], TOOLS).text == "Done."
    assert [block["type"] for block in content].count("thinking") == len(first)


@MESSAGES
@pytest.mark.parametrize(("said", "last"), [(VAGUE, "text"), (COMPLETE, "tool_use")], ids=["ask", "retry"])
def test_a_compaction_block_is_kept(proxy, upstream, provider, client, said, last):
    upstream.script = [Say(calls=[TRANSPOSED], first=[COMPACTION]), Say(calls=[RIGHT])]
    assert [block.type for block in client.send(proxy, said, TOOLS).reply.content] == ["compaction", last]


SIBLINGS = [
    {"type": "custom_tool_call", "name": "notes", "input": "x"},
    {
        "type": "apply_patch_call",
        "status": "completed",
        "operation": {"type": "update_file", "path": "a", "diff": "+b"},
    },
    {"type": "shell_call", "status": "completed", "action": {"commands": ["ls"]}},
    {"type": "local_shell_call", "status": "completed", "action": {"type": "exec", "command": ["ls"], "env": {}}},
    {"type": "computer_call", "status": "completed", "action": {"type": "wait"}, "pending_safety_checks": []},
]
OTHER_TOOLS = [
    {"type": "custom", "name": "notes"},
    *({"type": kind} for kind in ("apply_patch", "shell", "local_shell")),
]


@RESPONSES
@pytest.mark.parametrize("sibling", SIBLINGS, ids=lambda each: each["type"])
def test_a_sibling_of_any_kind_is_answered_and_delivered_once(proxy, upstream, provider, client, sibling):
    first, second = ([sibling | {"id": f"item_{n}", "call_id": f"other_{n}"}] for n in (1, 2))
    upstream.script, events = [Say(calls=[TRANSPOSED], first=first), Say(calls=[RIGHT], first=second)], []
    tools = [*client.body([], TOOLS)["tools"], *OTHER_TOOLS]
    reply = client.send(proxy, COMPLETE, TOOLS, on_event=events.append, extra_body={"tools": tools}).reply
    assert [item.call_id for item in reply.output] == ["other_2", "call_2_0"]
    assert ("other_1" in str(events), provider.refused) == (False, [])


@RESPONSES
def test_what_the_provider_found_is_evidence_and_outlasts_a_retry(proxy, upstream, provider, client):
    found = {"type": "mcp_call", "id": "mcp_1", "name": "get_car", "server_label": "cars", "arguments": "{}"}
    upstream.script = [Say(calls=[TRANSPOSED], first=[found | {"output": "Plate: KL-4821"}]), Say(calls=[RIGHT])]
    heard = client.send(proxy, VAGUE, TOOLS)
    assert (heard.calls, [item.type for item in heard.reply.output]) == ([RAN], ["mcp_call", "function_call"])


@RESPONSES
def test_tools_that_only_the_conversation_declares_are_checked(proxy, upstream, client):
    upstream.script = [Say(calls=[INVENTED])]
    declared = {"type": "additional_tools", "role": "developer", "tools": client.body([], TOOLS)["tools"]}
    assert client.send(proxy, [declared, *VAGUE], []).text == QUESTION


def calling(call, *deltas):
    function = {"name": call[0], "arguments": call[1]}
    return chat_stream({"role": "assistant"}, *deltas, {"tool_calls": [{"index": 0, "id": "a", "function": function}]})


@pytest.mark.parametrize("thought", ["", None, "Hm."])
def test_deepseek_gets_its_reasoning_back_even_when_empty(proxy, upstream, provider, thought):
    upstream.script = [calling(TRANSPOSED, {"reasoning_content": thought}), Say(calls=[RIGHT])]
    assert CHAT_STREAM.send(proxy, COMPLETE, TOOLS, model="deepseek").calls == [RAN]
    assert upstream.seen[1].json["messages"][1]["reasoning_content"] == (thought or "")


def test_openrouters_reasoning_is_replayed_whole_and_a_later_attempts_stays_behind(proxy, upstream):
    head = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}
    pieces = [head | {"text": "The "}, head | {"text": "plate."}, head | {"signature": "s1"}]
    sealed = {"type": "reasoning.encrypted", "index": 1, "data": "abc"}
    deltas = [{"reasoning_details": [piece]} for piece in (*pieces, sealed)]
    upstream.script = [
        calling(TRANSPOSED, *deltas),
        calling(RIGHT, {"reasoning_details": [head | {"signature": "s2"}]}),
    ]
    heard = CHAT_STREAM.send(proxy, COMPLETE, TOOLS)
    whole = head | {"text": "The plate.", "signature": "s1"}
    assert upstream.seen[1].json["messages"][1]["reasoning_details"] == [whole, sealed]
    assert (heard.calls, "s2" in str(heard.reply)) == ([RAN], False)


REQUIRED = {"chat/completions": "required", "responses": "required", "messages": {"type": "any"}}


def named(client, name):
    choices = {"chat/completions": {"function": {"name": name}}, "responses": {"name": name}}
    return {"type": "tool", "name": name} if client.api == "messages" else {"type": "function", **choices[client.api]}


@pytest.mark.parametrize("is_named", [False, True])
def test_a_forced_call_is_corrected_or_asked_about(proxy, upstream, client, is_named):
    choice = named(client, "renew_permit") if is_named else REQUIRED[client.api]
    upstream.script = [Say(calls=[TRANSPOSED]), Say(calls=[RIGHT]), Say(calls=[INVENTED])]
    assert client.send(proxy, COMPLETE, TOOLS, tool_choice=choice).calls == [RAN]
    assert client.send(proxy, VAGUE, TOOLS, tool_choice=choice).text == QUESTION
    assert [seen.json["tool_choice"] for seen in upstream.seen] == [choice] * 3
    assert "tool_choice" not in upstream.looks[-1].json


def test_a_model_that_must_call_a_tool_is_sent_to_its_question_tool(proxy, upstream, client):
    asking = ("ask_user", {"question": "Which plate?"})
    upstream.script = [Say(calls=[INVENTED]), Say(calls=[(asking[0], json.dumps(asking[1]))])]
    tools = [*TOOLS, tool("ask_user", "Ask the user", question="The question")]
    assert client.send(proxy, VAGUE, tools, tool_choice=REQUIRED[client.api]).calls == [asking]
    assert QUESTION.encode() in upstream.seen[1].body


def test_a_forced_call_that_is_only_an_answer_is_never_withheld(proxy, upstream, client):
    upstream.script = [Say(calls=[("Car", '{"plate": "ZX-9075"}')])]
    heard = client.send(proxy, VAGUE, [tool("Car", "", plate="Licence plate")], tool_choice=named(client, "Car"))
    assert (len(heard.calls), heard.headers["x-askfirst-action"], upstream.looks) == (1, "not-checked", [])
    assert proxy.output.read_text().count("not checked: tool_choice forces") == 1


class Receipt(pydantic.BaseModel):
    total: float


class Permit(pydantic.BaseModel):
    plate: str = pydantic.Field(description="Licence plate")


def test_a_question_that_cannot_fit_the_schema_comes_as_a_refusal(proxy, upstream, client):
    upstream.script = [Say(calls=[("renew_permit", '{"plate": "ZX-9075"}')])]
    request = client.body(VAGUE, [openai.pydantic_function_tool(Permit, name="renew_permit", description="Renew")])
    if client.api == "messages":
        resource = anthropic.Anthropic(base_url=proxy.root, api_key="k").beta.messages
        form, final, words = "output_format", "get_final_message", lambda reply: reply.stop_details.explanation
    elif client.api == "responses":
        resource = openai.OpenAI(base_url=proxy.url, api_key="k").responses
        form, final, words = "text_format", "get_final_response", lambda reply: reply.output[0].content[0].refusal
    else:
        resource = openai.OpenAI(base_url=proxy.url, api_key="k").chat.completions
        form, final, words = "response_format", "get_final_completion", lambda reply: reply.choices[0].message.refusal
    if not client.streams:
        assert words(resource.parse(**request, **{form: Receipt})) == QUESTION
        return
    with resource.stream(**request, **{form: Receipt}) as stream:
        assert words(getattr(stream, final)()) == QUESTION
