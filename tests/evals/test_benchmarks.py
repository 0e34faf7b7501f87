"""Each loader on records in its upstream form, with a scripted model where one is needed."""

import json
from collections import Counter

import pytest

from askfirst.evals.benchmarks.clarifymt import SAMPLE
from tests.chat import assistant, result, user
from tests.evals.cases import BAD, COMPLETE, GOOD, INVENTED, PERMIT, RIGHT, VAGUE, labelled
from tests.proxy.upstream import Say

CALL, GUESS = (Say(calls=[("renew_permit", json.dumps({"plate": plate}))]) for plate in ("KL-4821", "ZX-9075"))


def when2call(request, answer, plate, has_tools=True):
    function = json.dumps(PERMIT[0]["function"]).replace('"object"', '"dict"')
    choice = json.dumps({"name": "renew_permit", "arguments": {"plate": plate}})
    return {
        "uuid": answer,
        "question": request["content"],
        "correct_answer": answer,
        "answers": {"tool_call": choice, "direct": "Done."},
        "tools": [function] * has_tools,
        "held_out_param": "a giveaway",
    }


WHEN2CALL = (
    when2call(COMPLETE, "tool_call", "KL-4821"),
    when2call(VAGUE, "request_for_info", "ZX-9075"),
    when2call(COMPLETE, "cannot_answer", "KL-4821", has_tools=False),
)
TURNS = [
    {"query": [VAGUE], "ground_truth": assistant("Which plate?"), "type_of_output": "slot"},
    {"query": [COMPLETE], "ground_truth": RIGHT, "type_of_output": "call", "acceptable_arguments": "Only this one."},
    {"query": [COMPLETE, RIGHT, result("ok")], "ground_truth": assistant("Renewed."), "type_of_output": "completion"},
    {"query": [user("Sing a song.")], "ground_truth": assistant("I can't."), "type_of_output": "relevance"},
]


def test_calls_gives_each_models_bad_calls_before_and_after(run, data):
    missed = labelled(COMPLETE, RIGHT, "stop", models=["b"])
    metrics = run("calls", "--data", data(GOOD | {"models": ["a", "b"]}, BAD | {"models": ["a"]}, missed))["metrics"]
    by_model = [metrics[f"bad_{when}/model={name}"] for name in "ab" for when in ("before", "after")]
    assert by_model == [0.5, 0, 0.5, 0.5]


def test_clarifymt_loses_no_turn_to_the_case_of_a_role(run, data):
    turns = [VAGUE | {"role": "User"}, assistant("Which plate?"), user("KL-4821.")]
    assert run("clarifymt", "--data", data({"conversation": turns, "category": "c", "user_type": "Precise"}))["n"] == 2


def test_a_mistyped_key_in_a_label_is_an_error(run, data):
    run("calls", "--data", data(GOOD, BAD | {"label": {"action": "ask", "mising": ["plate"]}}), status=2)
    assert "data.jsonl:2: label.mising: no such key" in run.printed.err


def test_when2call_with_no_model_judges_the_offered_call(run, data):
    found = run("when2call", "--data", data(*WHEN2CALL))
    assert (found["metrics"]["macro_f1"], found["metrics"]["tool_hallucination"]) == (1, 0)
    assert found["baselines"]["always-ask"]["macro_f1"] == pytest.approx(1 / 6, abs=1e-4)


@pytest.mark.parametrize(("policy", "accuracy"), [("never-ask", 1 / 3), ("grounded", 1)])
def test_when2call_with_a_model_that_always_calls(run, data, model, policy, accuracy):
    model.script = [CALL, GUESS, CALL]
    found = run("when2call", "--data", data(*WHEN2CALL), "--policy", policy, on=model)
    assert found["metrics"]["accuracy"] == pytest.approx(accuracy, abs=1e-4)
    assert model.seen[0].json["tools"] == PERMIT
    assert not any(b"giveaway" in seen.body for seen in model.seen)


def test_when2call_lets_a_judge_class_the_words(run, data, model):
    model.says("The plate would help.", {"kind": "ask"})
    found = run("when2call", "--data", data(WHEN2CALL[1]), "--judge", "wise", on=model)
    assert (found["metrics"]["accuracy"], model.seen[1].json["model"]) == (1, "wise")


def test_a_reply_is_kept_when_only_the_judge_fails(run, data, model):
    model.says("Where to?", "Hm.", "Well.")
    name = data({"task": "Plan a trip.", "vague": True})
    found = run("in3", "--data", name, "--policy", "never-ask", "--judge", "wise", on=model, status=1)
    assert (found["failed"], found["metrics"]["accuracy"]) == (1, 1)
    assert "the judge failed" in run.printed.err


def test_an_empty_reply_fails_and_a_cut_one_is_noted(run, data, model):
    model.says("", "Well, first of all")
    name = data(*[{"task": "Add 2 and 3.", "vague": False}] * 2)
    found = run("in3", "--data", name, "--policy", "never-ask", "--max-tokens", 5, on=model)
    assert (found["failed"], found["metrics"]["accuracy"]) == (1, 0.5)
    assert found["notes"][-1] == "In 1 of the cases: the reply was cut off at --max-tokens."


def test_a_model_that_would_never_be_called_is_not_named(run, data, model, tmp_path):
    assert run("calls", "--data", data(GOOD), on=model, status=2) is None
    (tmp_path / "askfirst.toml").write_text('model = "for-the-cascade"')
    assert run("when2call", "--data", data(*WHEN2CALL))["model"] is None


def test_functionchat_says_whether_a_rule_or_a_judge_graded_it(run, data, model):
    name, replies = data({"tools": PERMIT, "turns": TURNS}), [GUESS, CALL, Say("Renewed."), Say("Which song?")]
    model.script = list(replies)
    found = run("functionchat", "--data", name, on=model)
    assert found["metrics"] == {"call": 1, "completion": 1, "slot": 1, "relevance": 0, "micro": 0.75, "macro": 0.75}
    assert "by rule" in found["notes"][0]

    verdicts = [Say(json.dumps({"reason": "So.", "verdict": verdict})) for verdict in ("fail", "fail", "Pass", "pass")]
    model.script = [step for pair in zip(replies, verdicts, strict=True) for step in pair]
    found = run("functionchat", "--data", name, "--judge", "wise", on=model)
    assert [found["metrics"][kind] for kind in ("slot", "call", "completion", "relevance")] == [0, 0, 1, 1]
    assert "judge wise" in found["notes"][0]


def test_functionchat_reads_its_other_two_files(run, data, model):
    single = {
        "function_name": "renew_permit",
        "query": [{"content": COMPLETE["content"]}],
        "ground_truth": [{"content": json.dumps(RIGHT["tool_calls"][0]["function"])}],
        "acceptable_arguments": [{"content": '{"plate": ["ZX-9075"]}'}],
        "tools": [{"type": "exact", "content": PERMIT}, {"type": "4_close", "content": PERMIT}],
    }
    decision = {"input_messages": [VAGUE], "input_tools": PERMIT, "ground_truth": INVENTED, "type_of_output": "slot"}
    model.script = [GUESS, Say("No."), Say("Which plate?")]
    metrics = run("functionchat", "--data", data(single, decision), "--policy", "never-ask", on=model)["metrics"]
    assert (metrics["call/tools=exact"], metrics["call/tools=4_close"], metrics["slot"]) == (1, 0, 1)


def test_the_clarifymt_sample_is_whole_and_always_asking_scores_as_derived(run):
    rows = [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]
    cells = Counter((row["category"], row["user_type"]) for row in rows)
    assert (len(cells), set(cells.values())) == (12 * 6, {2})
    found = run("clarifymt", "--policy", "always-ask")
    assert [found["metrics"][f"accuracy/turn={turn}"] for turn in (1, 2, 3)] == [1, 0.6667, 1]
    assert (found["n"], found["metrics"]["accuracy/persona=refusal"]) == (384, 0.5)
    assert "inferred from the persona" in found["notes"][0]


def test_clarifymt_leads_with_figures_on_which_always_asking_gains_nothing(run):
    metrics = run("clarifymt", "--policy", "always-ask")["metrics"]
    assert list(metrics.items())[:5] == [
        ("balanced_accuracy", 0.5),
        ("accuracy/turn=1", 1),
        ("accuracy/turn=2", 0.6667),
        ("balanced_accuracy/turn=2", 0.5),
        ("accuracy/turn=3", 1),
    ]
    assert metrics["accuracy"] == 0.875


@pytest.mark.parametrize(("policy", "remembers"), [("uam", True), ("react-ue", False)])
def test_at_a_later_turn_a_method_has_its_own_earlier_steps(run, data, model, policy, remembers):
    talk = [user("Book it."), assistant("Which one?"), user("The blue one.")]
    model.says(*["<think>Book what?</think><action>ask</action><confidence>0.35</confidence>"] * 3)
    name = data({"conversation": talk, "category": "Entity Ambiguity", "user_type": "Precise"})
    run("clarifymt", "--data", name, "--policy", policy, on=model)
    assert ("Book what?" in model.prompts[-1], "0.35" in model.prompts[-1]) == (True, remembers)


def test_clarifymt_rates_questions_with_a_judge(run, data, model):
    talk = [user("Book it."), assistant("Which one?"), user("The blue one.")]
    name = data({"conversation": talk, "category": "Entity Ambiguity", "user_type": "Precise"})
    model.says({"move": "ask", "question": "Book what?"}, {"reason": "So.", "rating": 4}, {"move": "answer"})
    metrics = run("clarifymt", "--data", name, "--policy", "prompt", "--judge", "wise", on=model)["metrics"]
    assert (metrics["accuracy/subtype=entity"], metrics["question_quality"]) == (1, 0.75)
    assert "Book what?" in model.prompts[1]


def test_a_system_prompt_reaches_the_model(run, data, model):
    model.says("Where to?")
    name = data({"task": "Plan a trip.", "vague": True})
    run("in3", "--data", name, "--policy", "never-ask", "--system", "Do not guess.", on=model)
    assert model.seen[0].json["messages"][0] == {"role": "system", "content": "Do not guess."}


@pytest.mark.parametrize(
    "benchmark", ["calls", "when2call", "functionchat", "clarifymt", "in3", "dialogue", "alfworld", "webshop"]
)
@pytest.mark.parametrize("path", ["missing", "data.jsonl", "empty.jsonl"])
def test_data_of_the_wrong_kind_is_refused_by_name(run, data, benchmark, path):
    data({"colour": "blue"})
    data(name="empty.jsonl")
    assert run(benchmark, "--data", path, status=2) is None
    assert run.printed.err.startswith(f"askfirst: {path}")
