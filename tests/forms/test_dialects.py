"""The same talk, as each library keeps it, reads the same."""

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage, messages_to_dict
from langchain_core.tools import tool as langchain_tool

import askfirst
from askfirst.formats.messages import read_conversation
from askfirst.formats.tools import read_tools
from tests.chat import assistant, user

ASKED, ORDER = "Find order 7.", {"order": 7}
EXPECTED = [("user", ASKED, []), ("assistant", "", [("find", ORDER)]), ("tool", "shipped", [])]
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
ABOUT = {"name": "find", "description": "Finds an order."}
CALL = {"name": "find", "args": ORDER, "id": "c"}
LANGCHAIN = [HumanMessage(ASKED), AIMessage("", tool_calls=[CALL]), ToolMessage("shipped", tool_call_id="c")]
VERCEL = {"toolCallId": "c", "toolName": "find"}


def parts(role, *parts):
    return {"role": role, "parts": list(parts)}


def text(words):
    return {"type": "text", "text": words}


def ui_call(call_id, state="output-available"):
    return {"type": "tool-find", "toolCallId": call_id, "state": state, "input": ORDER, "output": "shipped"}


FORMS = {
    "LangChain objects": LANGCHAIN,
    "LangChain model_dump": [message.model_dump() for message in LANGCHAIN],
    "LangChain dumpd": dumpd(LANGCHAIN),
    "LangChain messages_to_dict": messages_to_dict(LANGCHAIN),
    "LangChain over Anthropic": [
        ("human", ASKED),
        AIMessage([{"type": "tool_use", "id": "c", "name": "find", "input": ORDER}], tool_calls=[CALL]),
        LANGCHAIN[2],
    ],
    "LangChain blocks": [LANGCHAIN[0], AIMessage(content_blocks=LANGCHAIN[1].content_blocks), LANGCHAIN[2]],
    "Vercel 5": [
        user(ASKED),
        assistant([{"type": "reasoning", "text": "Hm."}, {"type": "tool-call", **VERCEL, "input": ORDER}]),
        {"role": "tool", "content": [{"type": "tool-approval-response", "approved": True}]},
        {
            "role": "tool",
            "content": [{"type": "tool-result", **VERCEL, "output": {"type": "text", "value": "shipped"}}],
        },
    ],
    "Vercel 4": [
        user(ASKED),
        assistant([{"type": "tool-call", **VERCEL, "args": ORDER}]),
        {"role": "tool", "content": [{"type": "tool-result", **VERCEL, "result": "shipped"}]},
    ],
    "Vercel UI 5": [parts("user", text(ASKED)), parts("assistant", {"type": "step-start"}, ui_call("c"))],
    "Vercel UI 4": [
        user(ASKED) | {"parts": [text(ASKED)]},
        assistant("") | {"toolInvocations": [{**VERCEL, "state": "result", "args": ORDER, "result": "shipped"}]},
    ],
    "Gemini": [
        {"parts": [{"text": ASKED}]},
        parts("model", {"text": "Hm.", "thought": True}, {"functionCall": {"name": "find", "args": ORDER}}),
        parts("user", {"functionResponse": {"name": "find", "response": "shipped"}}),
    ],
    "Gemini's Python SDK": [
        parts("user", {"text": ASKED, "function_call": None}),
        parts("model", {"text": None, "function_call": {"id": None, "name": "find", "args": ORDER}}),
        parts("tool", {"function_response": {"name": "find", "response": "shipped"}}),
    ],
    "Bedrock": [
        user([{"text": ASKED}, {"cachePoint": {"type": "default"}}]),
        assistant([{"reasoningContent": {}}, {"toolUse": {"toolUseId": "c", "name": "find", "input": ORDER}}]),
        user([{"toolResult": {"toolUseId": "c", "content": [{"text": "shipped"}]}}]),
    ],
    "OpenTelemetry": [
        parts("user", {"type": "text", "content": ASKED}),
        parts("assistant", {"type": "tool_call", "id": "c", "name": "find", "arguments": ORDER}),
        parts("tool", {"type": "tool_call_response", "id": "c", "response": "shipped"}),
    ],
}


def outline(conversation):
    return [(m.role, m.text, [(c.name, c.arguments) for c in m.calls]) for m in conversation.messages]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_message_reads_the_same(form):
    conversation = read_conversation(FORMS[form])
    assert outline(conversation) == EXPECTED
    assert conversation.messages[2].call_id == conversation.messages[1].calls[0].id
    assert not any(message.has_attachment for message in conversation.messages)


@langchain_tool
def find(order: int):
    """Finds an order."""


GEMINI = {"type": "OBJECT", "properties": {"order": {"type": "INTEGER"}}, "required": ["order"]}
SPEC = {"toolSpec": {**ABOUT, "inputSchema": {"json": SCHEMA}}}
TOOLS = {
    "LangChain": [find],
    "Gemini": [{"functionDeclarations": [{**ABOUT, "parameters": GEMINI}]}],
    "one Gemini tool": {"function_declarations": [{**ABOUT, "parameters_json_schema": SCHEMA}]},
    "Gemini declarations": [{**ABOUT, "parameters": GEMINI}],
    "toolSpec": [SPEC, {"cachePoint": {"type": "default"}}],
    "toolConfig": {"tools": [SPEC], "toolChoice": {"auto": {}}},
    "Vercel": {"find": {"description": ABOUT["description"], "inputSchema": {"jsonSchema": SCHEMA}}},
}


@pytest.mark.parametrize("form", TOOLS)
def test_every_form_of_tool_reads_the_same(form):
    assert read_tools(TOOLS[form]) == read_tools([{**ABOUT, "parameters": SCHEMA}])


def test_geminis_schema_becomes_json_schema():
    given = {"type": "ARRAY", "nullable": True, "max_items": "2", "items": {"type": "INTEGER", "enum": ["1"]}}
    [tool, search] = read_tools([{**ABOUT, "parameters": GEMINI | {"properties": {"a": given}}}, {"googleSearch": {}}])
    items = {"type": "integer", "enum": [1]}
    assert tool.properties["a"] == {"type": ["array", "null"], "nullable": True, "maxItems": 2, "items": items}
    assert search.kind == "built_in"


@pytest.mark.parametrize(("asked", "action"), [(ASKED, "proceed"), ("Find my order.", "ask")])
def test_the_library_judges_langchains_objects(asked, action):
    call = AIMessage("", tool_calls=[CALL | {"args": {"order": 48213 if action == "ask" else 7}}])
    assert askfirst.check([SystemMessage("Be brief."), HumanMessage(asked), call], [find]).action == action


def test_a_call_that_langchain_could_not_parse_keeps_its_fault():
    message = AIMessage("", invalid_tool_calls=[{"name": "find", "args": '{"order": ', "id": "c", "error": None}])
    assert "not valid JSON" in read_conversation([message]).calls[0].fault


def test_a_ui_message_is_split_into_its_steps_and_the_call_that_waits_is_last():
    step = {"type": "step-start"}
    message = parts(
        "assistant", step, ui_call("a"), ui_call("b"), step, ui_call("c", "approval-requested"), ui_call("d")
    )
    read = read_conversation([message]).messages
    assert [[call.id for call in m.calls] or m.call_id for m in read] == [["a", "b"], "a", "b", ["d"], "d", ["c"]]


def test_what_the_provider_ran_does_not_hide_a_call():
    ran = {"codeExecutionResult": {"output": "7"}}
    message = parts(
        "model", {"executableCode": {"code": "3 + 4"}}, ran, {"functionCall": {"name": "find", "args": ORDER}}
    )
    assert outline(read_conversation([message])) == [("tool", "7", []), EXPECTED[1]]


@pytest.mark.parametrize("part", [{"image": {"format": "png"}}, {"inlineData": {}}, {"type": "blob", "content": "AA"}])
def test_attachments_are_noted(part):
    assert read_conversation([user([part])]).messages[0].has_attachment


@pytest.mark.parametrize("system", [[{"text": "Be brief."}, {"cachePoint": {}}], {"parts": [{"text": "Be brief."}]}])
def test_system_prompts(system):
    assert read_conversation([user(ASKED)], system=system).messages[0].text == "Be brief."
