"""`askfirst chat`, with a scripted model and with a real one in the process."""

import io
import json

import pytest

from askfirst import Clarifier, InputError, Settings
from askfirst.cli import main
from askfirst.llm import load_model
from askfirst.llm.model import Prompt
from tests.chat import user
from tests.conftest import unavailable
from tests.proxy.permit import RIGHT, TOOLS
from tests.proxy.upstream import Raw, Say

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def chat(model, monkeypatch, capsys):
    def run(typed, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        status = main(["chat", "--model", "scripted", "--base-url", model.url, "--no-encoder", *map(str, flags)])
        return status, *capsys.readouterr()

    return run


def renew(plate):
    return Say(calls=[("renew_permit", json.dumps({"plate": plate}))])


def test_an_invention_is_asked_about_a_slip_is_retried_and_the_call_runs(model, chat):
    model.says(renew("ZX-9075"), renew("KL-4812"), renew("KL-4821"), "Done.\x1b[2J")
    status, shown, _ = chat(["Renew my parking permit.", "It's KL-4821."])
    marks = [
        "ASK",
        "assistant> What is the licence plate?",
        "RETRY",
        "PROCEED",
        "renew_permit -> The permit for KL-4821",
        "assistant> Done.\\x1b",
    ]
    assert (status, sorted(marks, key=shown.index)) == (0, marks)
    assert b"the nearest is" in model.seen[2].body
    assert not any(word in model.seen[3].body for word in (b"KL-4812", b'"askfirst"'))


def test_retries_are_capped(model, chat):
    model.says(*[renew("KL-4812")] * 3)
    assert "assistant> Sorry, I couldn't" in chat(["Renew the permit for KL-4821."])[1]


def test_the_functions_of_a_python_file_run(model, chat, tmp_path):
    (tools := tmp_path / "tools.py").write_text(
        'from os.path import join\n\ndef halve(number: int):\n    "Halve a number."\n    return number / 2\n'
    )
    model.says(Say(calls=[("halve", '{"number": 42}')]), "21")
    shown = chat(["Halve 42."], "--tools", tools)[1]
    assert ("Tools: halve\n" in shown, "halve -> 21.0" in shown) == (True, True)


def test_the_result_of_a_defined_tool_is_typed(model, chat, tmp_path):
    (tools := tmp_path / "tools.json").write_text(json.dumps({"tools": TOOLS}))
    model.says(Say(calls=[RIGHT]), "Done.")
    chat(["Renew KL-4821 for six months.", "renewed until May"], "--tools", tools)
    assert model.seen[1].json["messages"][-1]["content"] == "renewed until May"


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [("t.py", "x = 1\n1 / 0\n", "t.py:2"), ("t.py", "def (", "t.py:1"), ("t.json", "\n{oops", "t.json:2")],
)
def test_a_bad_tools_file_is_named_with_its_line(chat, tmp_path, name, text, place):
    (tools := tmp_path / name).write_text(text)
    status, _, errors = chat([], "--tools", tools)
    assert (status, place in errors) == (2, True)


def test_in_open_talk_the_request_is_judged_before_the_model_answers(model, chat):
    model.says({"move": "ask", "question": "Which bank?"}, {"move": "answer"}, "Go north.")
    shown = chat(["Where is it?", "Mill Street."], "--no-tools", "--policy", "prompt")[1]
    assert [line for line in shown.splitlines() if line.startswith("assistant>")] == [
        "assistant> Which bank?",
        "assistant> Go north.",
    ]


def test_the_chat_outlives_a_failing_model(model, chat):
    model.says(Raw(b"{}", 401), "Hello.")
    _, shown, errors = chat(["Hi", "Hi again"])
    assert ("answered 401" in errors, "assistant> Hello." in shown) == (True, True)


@pytest.fixture(scope="module")
def local():
    try:
        return load_model(Settings(model=f"hf:{SMALL_MODEL}"))
    except InputError:
        unavailable(SMALL_MODEL)


def test_a_real_model_answers_in_the_process(local):
    completion = local.complete(Prompt([user("What is the capital of France?")], max_tokens=12))
    assert ("Paris" in completion.text, completion.prompt_tokens > 10, completion.completion_tokens <= 12) == (
        True,
        True,
        True,
    )


def test_a_real_model_gives_a_decision_or_a_reported_failure(local):
    decision = Clarifier(Settings(model=f"hf:{SMALL_MODEL}"), policy="prompt").check([user("Book it.")])
    assert decision.usage.completion_tokens > 0
    assert bool(decision.trace) == decision.checked != bool(decision.reason)


def test_an_adapter_loads_over_its_base_model(local, tmp_path):
    import peft
    import transformers

    config = peft.LoraConfig(r=4, lora_alpha=64, target_modules=["v_proj"], init_lora_weights=False)
    peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(SMALL_MODEL), config).save_pretrained(
        tmp_path
    )
    prompt = Prompt([user("What is the capital of France?")], max_tokens=8)
    assert load_model(Settings(model=f"hf:{tmp_path}")).complete(prompt).text != local.complete(prompt).text
