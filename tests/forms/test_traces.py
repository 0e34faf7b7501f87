"""Traces as instrumentations really leave them: with parts of a run missing, or in another place."""

import json

import pytest

from askfirst.formats.forms import tool_runs
from tests.chat import assistant, user
from tests.forms import runs
from tests.forms.runs import ASKED, TALK, TOOL, arguments, call_id, called, each_turn, genai, otlp
from tests.forms.test_files import orders, read, talk

ASKING = {"gen_ai.operation.name": "invoke_agent", "gen_ai.input.messages": json.dumps([runs.as_genai(TALK[0])])}


def ran(order, returned="shipped"):
    given = {"name": "find", "call.id": call_id(order), "call.arguments": arguments(order), "call.result": returned}
    return {"gen_ai.operation.name": "execute_tool"} | {f"gen_ai.tool.{key}": value for key, value in given.items()}


def openinference_tool(order):
    given = json.dumps({"args": [], "kwargs": {"order": order}})
    return {"openinference.span.kind": "TOOL", "tool.name": "find", "input.value": given, "output.value": "shipped"}


def langfuse_tool(order):
    return {"type": "TOOL", "traceId": "t", "name": "find", "input": {"order": order}, "output": "shipped"}


def langsmith_tool(order):
    sides = {"inputs": {"order": order}, "outputs": {"output": "shipped"}}
    return {"run_type": "tool", "trace_id": "t", "name": "find", "end_time": f"09:3{order}", **sides}


ONLY_RUNS = {
    "GenAI": [otlp(ran(7), ran(8), ASKING)],
    "a line a span": [otlp(ran(7)), otlp(ran(8)), otlp(ASKING)],
    "two instrumentations": [otlp(ran(7), ran(7), ran(8), ran(8), ASKING)],
    "the second request left out": [otlp(each_turn(genai)[0], ran(7), ran(8))],
    "OpenInference": [
        otlp(*map(openinference_tool, (7, 8)), {"openinference.span.kind": "AGENT", "input.value": ASKED})
    ],
    "Langfuse": [{"id": "t", "input": json.dumps(ASKED), "observations": [*map(langfuse_tool, (7, 8))]}],
    "LangSmith": [{"run_type": "chain", "id": "t", "inputs": {"input": ASKED}}, *map(langsmith_tool, (8, 7))],
}


@pytest.mark.parametrize("form", ONLY_RUNS)
def test_a_call_that_shows_only_where_its_tool_ran_is_judged(form):
    entries = read(ONLY_RUNS[form])
    assert orders(entries) == [[7], [8]]
    assert talk(entries[-1].conversation) == [("user", ASKED), ("tool", "shipped")]


@pytest.mark.parametrize(
    "records",
    [
        [otlp(ran(7), ran(8), *each_turn(genai), ASKING)],
        [otlp(*each_turn(runs.adk), ran(7), ran(8), {"gen_ai.operation.name": "execute_tool"})],
        [*map(langsmith_tool, (7, 8, 9)), *each_turn(runs.run)],
    ],
)
def test_a_tools_run_does_not_repeat_its_call(records):
    assert orders(read(records)) == [[7], [8]]


def test_runs_that_cannot_be_judged_are_one_error():
    *judged, error = orders(read([otlp(*each_turn(genai)), otlp(ran(1), trace="a"), otlp(ran(2), trace="b")]))
    assert judged == [[7], [8]]
    assert error.startswith("log:2: a run of 'find' was recorded without its arguments or the messages before it, as")


def test_traces_are_not_held_without_end(monkeypatch):
    monkeypatch.setattr(tool_runs, "MAX_RECORD_CHARACTERS", 6000)
    traces = [otlp(ran(order), ASKING, trace=str(order)) for order in range(4)]
    assert orders(read([*traces, {"messages": TALK[:2]}])) == [[0], [1], [2], [7], [3]]


def as_strands(message):
    return {"role": message["role"], "content": json.dumps(runs.as_bedrock(message)["content"])}


def strands_generation(asked, reply):
    sides = {"input": [*map(as_strands, asked)], "output": {"message": as_strands(reply)["content"]}}
    return {"type": "GENERATION", "traceId": "t", "parentObservationId": "agent", **sides}


def test_an_agents_system_prompt_reaches_the_requests_below_it():
    about = {"gen_ai.operation.name": "invoke_agent", "system_prompt": "The user is Ada."}
    agent = {"id": "agent", "type": "AGENT", "traceId": "t", "metadata": {"attributes": about}}
    spans = otlp(about, *each_turn(genai))
    for span in spans["resourceSpans"][0]["scopeSpans"][0]["spans"][1:]:
        span["parentSpanId"] = "0"
    for records in ([{"id": "t", "observations": [agent, *each_turn(strands_generation)]}], [spans]):
        entries = read(records)
        assert orders(entries) == [[7], [8]]
        assert talk(entries[-1].conversation) == [("system", "The user is Ada."), ("user", ASKED), ("tool", "shipped")]


VERCEL_CALLS = [{"toolCallType": "function", "toolCallId": "c", "toolName": "find", "args": arguments(7)}]


@pytest.mark.parametrize("given", [ASKED, TALK[:1], {"messages": TALK[:1], "tools": [json.dumps(TOOL)]}])
@pytest.mark.parametrize("output", [called(7), VERCEL_CALLS, assistant("") | {"tool_calls": json.dumps(VERCEL_CALLS)}])
def test_langfuses_generations(given, output):
    [entry] = read([{"type": "GENERATION", "traceId": "t", "input": given, "output": json.dumps(output)}])
    assert (orders([entry]), entry.conversation.calls[0].name) == ([[7]], "find")


@pytest.mark.parametrize(
    "outputs", [{"message": called(7)}, {"choices": [{"message": called(7)}]}, {"messages": TALK[:2]}]
)
def test_an_example_of_a_langsmith_data_set_keeps_its_call(outputs):
    assert orders(read([{"inputs": {"messages": TALK[:1]}, "outputs": outputs}])) == [[7]]


def test_spans_and_log_records_may_share_an_object():
    logs = [line["resourceLogs"][0] for turn in each_turn(runs.log_records) for line in turn]
    assert orders(read([otlp({"gen_ai.operation.name": "chat"}) | {"resourceLogs": logs}])) == [[7], [8]]


def test_openinference_with_smolagents_roles_and_tools_that_are_only_named():
    span = runs.openinference([TALK[0], {"role": "tool-response", "content": "shipped"}], called(7))
    del span["llm.tools.0.tool.json_schema"]
    [entry] = read([otlp(span | {"llm.tools.0.tool.name": "find"})])
    assert (talk(entry.conversation), entry.conversation.tools) == ([("user", ASKED), ("tool", "shipped")], None)


@pytest.mark.parametrize(
    ("record", "error"),
    [
        (runs.printed_span([{"role": "user"}], called(7)), "log: its spans or runs hold no messages"),
        (runs.printed_span([user("<elided>")], assistant("<elided>")), "log: its spans or runs hold no messages"),
        (otlp(runs.openinference([user("__REDACTED__")], called(7))), "log: its spans or runs hold no messages"),
        (otlp({"gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text"}]}]}), "log: its spans or runs"),
        (otlp({"gen_ai.input.messages": '[{"role": "us'}), "log:1: gen_ai.input.messages is not valid JSON"),
        (
            {"type": "GENERATION", "traceId": "t", "input": {"city": "Graz"}, "output": called(7)},
            "log:1: the reply has a call, but its request is an object with 'city'",
        ),
    ],
)
def test_content_that_is_missing_is_never_an_empty_message(record, error):
    [found] = orders(read([record]))
    assert found.startswith(error)


def test_printed_events_leave_a_gap_for_the_prompt():
    def item(order):
        made = {"id": str(order), "type": "mcp_tool_call", "tool": "find", "arguments": {"order": order}}
        return made | {"result": {"content": [{"type": "text", "text": "shipped"}]}}

    codex = [{"type": f"item.{when}", "item": item(order)} for order in (7, 8) for when in ("started", "completed")]
    for lines in ([{"type": "thread.started", "thread_id": "s"}, *codex], [*map(runs.claude_line, TALK[1:])]):
        entries = read(lines)
        assert (orders(entries), talk(entries[-1].conversation)) == ([[7], [8]], [("tool", "shipped")])
        assert entries[-1].conversation.messages[0].is_gap
