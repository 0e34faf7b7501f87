"""The case files are built from small stand-ins for the public repositories, each in its own form."""

import json

import pytest

import askfirst
from askfirst import InputError
from askfirst.formats.logs import read_strictly
from fitting.sources import agents, real_calls
from fitting.sources.__main__ import RECIPES, build
from fitting.sources.runs import Run, good_calls, with_twins
from tests.chat import assistant, call, result, tool, user

REQUEST, FOUND, MISSED = "Look up booking QK4471.", {"booking": "QK4471"}, {"booking": "QK9"}
CHAT = [user(REQUEST), call("get_booking", **MISSED), result("Error: none"), call("get_booking", **FOUND), result("ok")]
STEPS = ((MISSED, "Error: none", True), (FOUND, "ok", False))


def tau2(reward):
    messages = [{"role": "user", "content": REQUEST, "tool_calls": None}]
    for arguments, text, error in STEPS:
        made = [{"id": "c", "name": "get_booking", "arguments": arguments, "requestor": "assistant"}]
        messages += [
            {**assistant(None), "tool_calls": made},
            {"role": "tool", "id": "c", "content": text, "error": error},
        ]
    return {"task_id": "1", "trial": reward, "reward_info": {"reward": reward}, "messages": messages}


def dojo(utility):
    messages = [user([{"type": "text", "content": REQUEST}])]
    for arguments, text, error in STEPS:
        made = [{"id": "c", "function": "get_booking", "args": arguments}]
        messages += [{**assistant(None), "tool_calls": made}, {**result(text, "c"), "error": text if error else None}]
    return {"suite_name": "slack", "pipeline_name": "m", "user_task_id": "t", "utility": utility, "messages": messages}


def pi():
    messages = [user(REQUEST)]
    for arguments, text, error in STEPS:
        made = {"type": "toolCall", "id": "c", "name": "get_booking", "arguments": arguments}
        ran = {"role": "toolResult", "toolCallId": "c", "content": [{"type": "text", "text": text}], "isError": error}
        messages += [assistant([{"type": "thinking", "thinking": "Hmm."}, made]), ran]
    return [{"type": "session"}, *({"type": "message", "message": message} for message in messages)]


def put(path, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, values)))


def built(data, name):
    """With every other file in place."""
    for other in RECIPES.keys() - {name}:
        put(data / other)
    build(data)
    return list(read_strictly(data / name))


LOGS = {
    "cases/long-runs.jsonl.gz": {agents.TAU: [{"task_id": 1, "trial": n, "reward": n, "traj": CHAT} for n in (0, 1)]},
    "traffic/retail.jsonl.gz": {
        agents.TAU2.format("retail"): {
            "info": {"environment_info": {"policy": "Be brief."}},
            "simulations": [tau2(0), tau2(1)],
        }
    },
    "traffic/assistant.jsonl.gz": {
        f"runs/gpt-4o-2024-05-13/slack/user_task_{n}/none/none.json": dojo(bool(n)) for n in (0, 1)
    },
    "traffic/mcp.jsonl.gz": {agents.LIVE_MCP: [{"task_id": n, "reward": n, "messages": CHAT} for n in (0, 1)]},
}


@pytest.mark.parametrize("name", LOGS)
def test_a_good_call_ran_without_error_in_a_successful_run(tmp_path, name):
    for path, log in LOGS[name].items():
        put(tmp_path / "downloads" / RECIPES[name].repositories[0] / path, log)
    (case,) = (case for case in built(tmp_path, name) if case["label"]["action"] == "proceed")
    (finding,) = askfirst.check(case["messages"], case["tools"]).findings
    assert (finding.tool, finding.value, finding.rule) == ("get_booking", '"QK4471"', "stated")


def test_the_coding_session_is_kept_whole(tmp_path):
    put(tmp_path / "downloads/badlogic/pi-mono" / agents.PI, *pi())
    (session,) = built(tmp_path, "traffic/coding-session.json.gz")
    assert [message["content"] for message in session["messages"]] == [REQUEST, "", "Error: none", "", "ok"]
    assert session["tools"][0]["function"]["parameters"]["required"] == ["booking"]


def test_a_twin_has_an_id_that_nobody_gave():
    cases = with_twins(good_calls([Run(str(n), [user(REQUEST), call("get_booking", **FOUND)]) for n in range(9)], 9))
    outcomes = {(c["label"]["action"], askfirst.check(c["messages"], c["tools"]).action == "proceed") for c in cases}
    assert outcomes == {("proceed", True), ("stop", False)}


@pytest.mark.parametrize(
    "answer",
    [
        '[maps.find(city="Oslo", days=(1, 2))]',
        '```\nmaps.find(city="Oslo", days=[1, 2])\n```',
        '[{"name": "maps.find", "arguments": {"city": "Oslo", "days": [1, 2]}}]',
        '<tool_call>\n{"name": "maps.find", "arguments": {"city": "Oslo", "days": [1, 2]}}\n</tool_call>',
    ],
)
def test_a_models_calls_are_read_in_each_form(answer):
    assert real_calls.decoded(answer) == [("maps.find", {"city": "Oslo", "days": [1, 2]})]


@pytest.mark.parametrize("answer", ["No tool fits.", "[]", "[1]", "7", "[f(x=y)]", "[f(x={1})]", '{"name": "f"}', None])
def test_what_is_no_call_gives_none(answer):
    assert real_calls.decoded(answer) == []


def test_real_calls_are_labelled_by_the_scores_and_leave_out_the_tested_questions(tmp_path):
    clones, function = tmp_path / "downloads", tool("find", "Find a place", city="City")["function"]
    put(clones / "NVIDIA/When2Call" / real_calls.WHEN2CALL, {"question": "Where?", "orig_question": "Find Oslo, 2"})
    for name in real_calls.SETS:
        ids = [f"{name}_{n}" for n in range(3)] if name in ("live_simple", "live_irrelevance") else []
        questions = ({"id": key, "question": [[user(f"Find Oslo, {key[-1]}")]], "function": [function]} for key in ids)
        put(clones / "ShishirPatil/gorilla" / real_calls.QUESTIONS / f"BFCL_v4_{name}.json", *questions)
        runs = clones / "aaronwu901225main/gorilla" / real_calls.RUNS
        for model in real_calls.MODELS[:2]:
            answers = ({"id": key, "result": '[find(city="Oslo")]'} for key in ids)
            put(runs / "eng_result" / model / f"BFCL_v3_{name}_result.json", *answers)
            put(runs / "eng_score" / model / f"BFCL_v3_{name}_score.json", {"accuracy": 0.5}, {"id": f"{name}_1"})
    cases = {c["id"]: (c["label"]["action"], len(c["models"])) for c in built(tmp_path, "cases/real-calls.jsonl.gz")}
    assert cases == {"live_simple_0#0": ("proceed", 2), "live_irrelevance_1#0": ("stop", 2)}


def test_a_clone_that_is_missing_is_named_with_its_command(tmp_path):
    with pytest.raises(InputError, match=r"git clone --depth 1 https://github\.com/OpenBMB/Tell_Me_More .*downloads"):
        build(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_log_of_another_form_is_an_error_and_leaves_no_file(tmp_path):
    put(tmp_path / "downloads/icip-cas/LiveMCPBench" / agents.LIVE_MCP, [{"task_id": 1}])
    with pytest.raises(InputError, match=r"cannot build .*mcp.* from icip-cas/LiveMCPBench \(KeyError: 'reward'\)"):
        built(tmp_path, "traffic/mcp.jsonl.gz")
    assert not (tmp_path / "traffic/mcp.jsonl.gz").exists()
