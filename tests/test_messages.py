import itertools
from types import MappingProxyType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import InputError
from askfirst.core.conversation import Call
from askfirst.core.limits import MAX_TEXT_CHARACTERS
from askfirst.formats.calls import read_call
from askfirst.formats.messages import read_conversation, read_record
from tests.chat import assistant, call, result, system, tool, user

EXPECTED = [
    ("system", "Be brief.", (), None),
    ("user", "Find order 7.", (), None),
    ("assistant", "", (Call("find", {"order": 7, "note": None}, "call_0"),), None),
    ("tool", "shipped", (), "call_0"),
]
ARGUMENTS = '{"order": 7, "note": null}'
TOOL_USE = {"type": "tool_use", "id": "call_0", "name": "find", "input": {"order": 7, "note": None}}
FUNCTION_CALL = {"type": "function_call", "call_id": "call_0", "name": "find", "arguments": ARGUMENTS}
CHAT = [system("Be brief."), user("Find order 7."), call("find", order=7, note=None), result("shipped")]
ANTHROPIC = [
    user([{"type": "text", "text": "Find order 7."}]),
    assistant([{"type": "thinking", "thinking": "Hmm.", "signature": "s"}, TOOL_USE]),
    user([{"type": "tool_result", "tool_use_id": "call_0", "content": [{"type": "text", "text": "shipped"}]}]),
]
RESPONSES = [
    {"role": "developer", "content": "Be brief."},
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Find order 7."}]},
    {"type": "reasoning", "summary": [], "content": []},
    FUNCTION_CALL,
    {"type": "function_call_output", "call_id": "call_0", "output": "shipped"},
]


def outline(messages, system=None):
    return [(m.role, m.text, m.calls, m.call_id) for m in read_conversation(messages, system=system).messages]


def test_the_three_forms_read_the_same():
    assert outline(CHAT) == EXPECTED
    assert outline(RESPONSES) == EXPECTED
    assert outline(ANTHROPIC, system=[{"type": "text", "text": "Be brief."}]) == EXPECTED


def test_openai_objects():
    from openai.types.chat import ChatCompletionMessage
    from openai.types.responses import ResponseFunctionToolCall

    message = ChatCompletionMessage.model_validate(CHAT[2])
    assert outline([*CHAT[:2], message, CHAT[3]]) == EXPECTED
    assert outline([*CHAT[:2], {"role": "assistant", "tool_calls": message.tool_calls}, CHAT[3]]) == EXPECTED
    assert outline([*RESPONSES[:3], ResponseFunctionToolCall(**FUNCTION_CALL), RESPONSES[4]]) == EXPECTED


def test_anthropic_objects():
    from anthropic.types import Message

    usage = {"input_tokens": 1, "output_tokens": 1}
    reply = Message.model_validate({**ANTHROPIC[1], "id": "m", "type": "message", "model": "m", "usage": usage})
    for message in (reply, assistant(reply.content)):
        assert outline([ANTHROPIC[0], message, ANTHROPIC[2]], system="Be brief.") == EXPECTED


def test_responses_items_form_one_batch_and_keep_their_text():
    custom = {"type": "custom_tool_call", "call_id": "c", "name": "shell", "input": "ls"}
    conversation = read_conversation([user("Go"), FUNCTION_CALL, assistant("One."), custom, assistant("Two.")])
    assert [c.name for c in conversation.calls] == ["find", "shell"]
    assert conversation.messages[-1].text == "One.\nTwo."


def test_chat_messages_stay_apart_where_a_log_has_no_results():
    messages = [user("Go"), call("first"), call("second")]
    assert [c.name for c in read_conversation(messages).calls] == ["second"]
    assert read_conversation([*messages, assistant("Done.")]).calls == ()


def test_the_legacy_function_form():
    legacy = {"role": "assistant", "function_call": {"name": "find", "arguments": "{}"}}
    conversation = read_record({"messages": [legacy], "tools": None, "functions": [tool("find", "")["function"]]})
    assert conversation.calls == (Call("find"),)
    assert conversation.tool("find")


def test_parts_are_joined_and_attachments_noted():
    parts = [{"type": "text", "text": "One"}, {"type": "image_url", "image_url": {"url": "data:,"}}, "Two"]
    [message] = read_conversation([user(parts)]).messages
    assert (message.text, message.has_attachment) == ("One\nTwo", True)


def test_positions_are_the_callers_own():
    both = user([*ANTHROPIC[2]["content"], {"type": "text", "text": "Thanks"}])
    messages = read_conversation([*ANTHROPIC[:2], both], system="Be brief.").messages
    assert [m.position for m in messages] == [None, 0, 1, 2, 2]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ({"id": 7}, '{"id": 7}'),
        ([], "[]"),
        (["a", "b"], '["a", "b"]'),
        ([{"type": "file", "name": "a.txt"}], '[{"type": "file", "name": "a.txt"}]'),
        ({"type": "profile", "data": 7}, '{"type": "profile", "data": 7}'),
        ([{"type": "text", "text": "a"}, {"type": "image", "source": {}}], "a"),
        (None, ""),
    ],
)
def test_a_results_own_json_is_kept(content, text):
    assert read_conversation([{"role": "tool", "content": content}]).messages[0].text == text


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("Hi", "messages must be a list, not str"),
        (user("Hi"), "messages must be a list, not dict"),
        ([], "messages is empty"),
        ([user("Hi"), "Hi"], r"messages\[1\]: expected an object"),
        ([{"content": "Hi"}], "role must be one of"),
        ([{"type": "robot", "content": "Hi"}], "type 'robot' has no role"),
        ([{"role": "user", "utterance": "Hi"}], "has 'utterance' and no"),
        ([assistant([{"type": "toolCall", "name": "find"}])], "holds an object of type 'toolCall'"),
        ([assistant([{"invoke": {"name": "find"}}])], "holds an object with 'invoke'"),
        ([{"role": "assistant", "tool_calls": "find"}], "each tool call must be an object"),
        ([{"role": "assistant", "tool_calls": ["find"]}], "each tool call must be an object"),
        (itertools.repeat(user("Hi")), "over the limit of 20,000"),
        ([user("a" * MAX_TEXT_CHARACTERS), user("a")], "over the limit of 4,000,000"),
    ],
)
def test_unreadable_messages_name_the_cause(messages, cause):
    with pytest.raises(InputError, match=cause):
        read_conversation(messages)


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ('{"a": "cut', "not valid JSON"),
        ('{"a": NaN}', "not a finite number"),
        ('{"a": 1e999}', "not a finite number"),
        ("[1]", "must be a JSON object"),
        ('{"a":' * 70 + "1" + "}" * 70, "nest deeper"),
        ('{"a":' * 100_000, "nest deeper"),
        ({"a": "a" * MAX_TEXT_CHARACTERS}, "over the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_models_fault_is_recorded_on_the_call(arguments, fault):
    assert fault in read_call("find", arguments).fault


def test_half_an_emoji_in_the_arguments_is_replaced():
    assert read_call("find", r'{"a\ud83d": ["\ud83d", "\ud83d\ude00"]}').arguments == {"a?": ["?", "😀"]}


@pytest.mark.parametrize("arguments", [None, "", " ", "null", {}, MappingProxyType({})])
def test_no_arguments(arguments):
    assert read_call("find", arguments) == Call("find")


WORDS = st.sampled_from(
    ["user", "assistant", "tool", "text", "tool_use", "tool_result", "function_call", "{}", "\ud83d"]
)
KEYS = st.sampled_from(["role", "type", "content", "text", "tool_calls", "function", "name", "arguments", "input"])
JUNK = st.recursive(
    st.none() | st.integers(0, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool"])}, optional={"content": JUNK, "tool_calls": JUNK}
)


@given(st.lists(MESSAGES | JUNK, max_size=2))
def test_any_json_is_read_as_encodable_text_or_refused_with_its_place(messages):
    try:
        conversation = read_conversation(messages)
    except InputError as error:
        assert str(error).startswith("messages")
    else:
        assert all("\ud83d" not in message.text for message in conversation.messages)
