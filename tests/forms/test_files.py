"""Each form of log gives each call once, with what the model had been told."""

import json

import pytest
from hypothesis import given

from askfirst import InputError
from askfirst.formats.forms import sessions, steps
from askfirst.formats.labels import read_proposals
from askfirst.formats.logs import read_bytes
from askfirst.formats.messages import read_record
from askfirst.synth.dropped import Dropped
from askfirst.synth.sources import read_input
from tests.chat import assistant, user
from tests.forms import runs
from tests.forms.runs import ASKED, LOGS, TALK, WITH_TOOLS, called, chat_pair, claude_line, codex_line, each_turn, otlp
from tests.fuzz.damage import damaged


def as_lines(records, indent=None):
    return "".join(json.dumps(each, indent=indent) + "\n" for each in records).encode()


def read(records, indent=None):
    return list(read_bytes(as_lines(records, indent), "log"))


def orders(entries):
    """The calls that an audit would judge, or the errors."""
    return [
        str(entry) if isinstance(entry, InputError) else [call.arguments["order"] for call in proposal.calls]
        for entry in entries
        for proposal in ([None] if isinstance(entry, InputError) else entry.conversation.proposals())
    ]


def talk(conversation):
    return [(message.role, message.text) for message in conversation.history if message.text]


@pytest.mark.parametrize("form", LOGS)
@pytest.mark.parametrize("indent", [None, 1])
def test_each_call_is_given_once_with_its_history(form, indent):
    entries = read(LOGS[form], indent)
    assert orders(entries) == [[7], [8]]
    *_, last = entries[-1].conversation.proposals()
    assert talk(last) == [("user", ASKED), ("tool", "shipped")]
    assert last.tools[0].required == {"order"} if form in WITH_TOOLS else last.tools is None
    assert read_record(entries[-1].record).messages == entries[-1].conversation.messages


@pytest.mark.parametrize("form", ["GenAI, a line a span", "LangSmith runs", "chat pairs", "Gemini pairs"])
def test_a_call_is_given_at_its_own_line_where_the_newest_come_first(form):
    entries = read(LOGS[form][::-1])
    assert (orders(entries), [entry.line for entry in entries]) == ([[8], [7]], [2, 3])


@pytest.mark.parametrize("most", [0, 256])
def test_calls_that_are_only_in_a_history_are_given_once(most, monkeypatch):
    monkeypatch.setattr(steps, "_MOST_WAITING", most)
    entries = read([each_turn(chat_pair)[2]] * 2)
    assert (orders(entries), [entry.id for entry in entries]) == ([[7], [8]], ["log:1", "log:1#2"])


def test_a_call_of_another_agent_is_not_held_against_this_ones_tools():
    pair = each_turn(chat_pair)[2]
    pair["request"]["tools"] = [{"name": "refund"}]
    assert [entry.conversation.tools for entry in read([pair])] == [None, None]


def test_a_trimmed_history_repeats_no_call():
    assert orders(read([chat_pair(TALK[:1], TALK[1]), chat_pair([user("Go on."), *TALK[1:3]], TALK[3])])) == [[7], [8]]


def test_two_runs_may_make_the_same_call():
    assert orders(read([otlp(each_turn(runs.genai)[0], trace=trace) for trace in "ab"])) == [[7], [7]]


def test_a_response_that_is_not_in_the_file_leaves_a_gap():
    [entry] = read(LOGS["stored responses"][1:2])
    assert entry.conversation.messages[0].is_gap


def test_a_run_with_no_calls_is_still_read():
    [entry] = read([chat_pair([user("Hi")], assistant("Hello"))])
    assert [message.text for message in entry.conversation.messages] == ["Hi", "Hello"]


@pytest.mark.parametrize(
    ("record", "error"),
    [
        ({"prompt": "Hi", "user": 7}, "log:1: expected .* not an object with 'prompt', 'user'"),
        (otlp({"gen_ai.operation.name": "chat"}), "log: its spans or runs hold no messages"),
        (otlp({"gen_ai.prompt.3.content": "Hi"}), "log:1: gen_ai.prompt starts at 3"),
        ({"custom_id": "a", "response": {"body": {"choices": []}}}, "log:1: this is a model's reply with no request"),
        ({"request": {"messages": TALK[:1]}, "response": {"answer": 7}}, "log:1: the reply is an object with 'answer'"),
        ({"request": {"messages": TALK[:1]}, "response": "data: {}"}, "log:1: the reply is a string"),
        ({"resourceSpans": [{"scopeSpans": [{"spans": [7]}]}]}, "log:1: a field has the wrong shape"),
    ],
)
def test_what_cannot_be_read_is_named(record, error):
    [found] = read([record])
    with pytest.raises(InputError, match=error):
        raise found


def test_a_list_of_messages_that_is_cut_off_is_not_judged():
    [error] = read_bytes(json.dumps(TALK, indent=1).encode()[:-30], "log")
    assert "cut off" in str(error)


def test_each_list_of_messages_is_a_conversation():
    assert [entry.id for entry in read([TALK, TALK])] == ["log:1", "log:2"]


def test_claude_codes_split_lines_are_one_batch():
    lines = [*map(claude_line, [TALK[0], assistant("Looking."), called(7), called(7), called(8), TALK[2]])]
    [entry] = read(lines)
    assert (orders([entry]), entry.line, entry.conversation.messages[-1].text) == ([[7, 8]], 3, "Looking.")


def test_claude_codes_own_lines_are_not_the_users_words():
    lines = [
        {"type": "file-history-snapshot", "messageId": "u", "snapshot": {}},
        claude_line(user("Caveat."), isMeta=True),
        claude_line(user("<local-command-stdout>7</local-command-stdout>")),
        {"type": "system", "subtype": "informational", "content": "A hook ran.", "uuid": "u"},
        claude_line(TALK[0]),
        {"type": "attachment", "uuid": "u", "attachment": {"type": "queued_command", "prompt": "Hurry."}},
        claude_line(called(7)),
    ]
    [entry] = read(lines)
    assert [text for role, text in talk(entry.conversation) if role == "user"] == [ASKED, "Hurry."]


def test_sub_agents_have_conversations_of_their_own():
    def side(message, name, parent=None):
        return claude_line(message, isSidechain=True, uuid=name, parentUuid=parent)

    lines = [claude_line(TALK[0]), side(user("Find 1."), "a"), side(user("Find 2."), "b")]
    lines += [side(called(1), "c", "a"), side(called(2), "d", "b"), claude_line(called(7))]
    entries = read(lines)
    assert orders(entries) == [[7], [1], [2]]
    assert [talk(entry.conversation) for entry in entries] == [
        [("user", each)] for each in (ASKED, "Find 1.", "Find 2.")
    ]


def test_a_bad_message_costs_a_session_only_its_line():
    lines = [*map(claude_line, TALK)]
    lines.insert(1, lines[0] | {"message": user([{"type": "hologram"}])})
    error, *rest = orders(read(lines))
    assert (error[:6], "'hologram'" in error, rest) == ("log:2:", True, [[7], [8]])


def test_a_session_too_long_to_hold_goes_on_with_a_gap(monkeypatch):
    monkeypatch.setattr(sessions, "MAX_RECORD_CHARACTERS", 1000)
    [entry] = read(map(claude_line, [*[user("Again.")] * 100, called(7)]))
    assert entry.conversation.messages[0].is_gap
    assert len(entry.conversation.messages) < 20


def test_codex_after_compaction():
    header, asked, *rest = LOGS["Codex"]
    context = codex_line(runs.as_item(user("<environment_context>/shop</environment_context>")))
    found = codex_line({"type": "tool_search_output", "tools": [{"name": "other"}]})
    summary = codex_line({"message": "Order 7 has shipped."}, "compacted")
    first, second = read([header, context, asked, found, *rest[:2], summary, *rest[2:]])
    assert ([role for role, _ in talk(first.conversation)], first.conversation.tools) == (["system", "user"], None)
    assert [(m.text, m.is_gap) for m in second.conversation.history] == [("Order 7 has shipped.", True)]


@pytest.mark.parametrize("form", ["GenAI", "Langfuse trace"])
def test_calibrate_and_synth_take_them(tmp_path, form):
    (path := tmp_path / "log.json").write_bytes(as_lines(LOGS[form]))
    assert len({proposal.digest for proposal in read_proposals(str(path))}) == 2
    task, dropped = read_input(path)
    assert (task.request, task.calls[0].arguments, type(dropped)) == (ASKED, {"order": 7}, Dropped)


@given(records=damaged(*LOGS.values()))
def test_a_damaged_log_gives_conversations_or_errors_that_name_it(records):
    entries = read(records if isinstance(records, list) else [records])
    assert entries
    assert all(str(entry).startswith("log") for entry in entries if isinstance(entry, InputError))
