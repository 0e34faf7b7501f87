"""The command, from rows to a model that loads."""

import json
import math
import os
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from askfirst import Settings
from askfirst.cli import main
from askfirst.llm import load_model
from askfirst.llm.model import Prompt
from askfirst.train import run, trainer
from askfirst.train.folder import RunFolder
from tests.train.tiny import DIALOGUES, PAIRS, PAY, pays, says, user


def weights(folder):
    [file] = folder.glob("*.safetensors")
    return load_file(file)


def test_full_tuning_moves_every_weight_and_the_model_says_what_it_was_taught(train, base, tmp_path):
    rows = [{"messages": [user("Pay."), says("Whom?")], "tools": [PAY]}]
    losses = train("sft", "--full", "--max-steps", 40, "--accumulate", 1, "--learning-rate", 0.03, rows=rows)
    before, after = weights(base), weights(tmp_path / "out")
    assert losses[-1] < losses[0] / 5
    assert not any(torch.equal(before[name], after[name]) for name in before)
    completion = load_model(Settings(model=f"hf:{tmp_path / 'out'}")).complete(Prompt([user("Pay.")], [PAY]))
    assert (completion.text, completion.completion_tokens) == ("Whom?", 6)


def test_dpo_goes_on_with_sfts_adapter_and_the_result_loads_from_elsewhere(train, base, tmp_path, monkeypatch):
    monkeypatch.chdir(base.parent)
    train("sft", "--lora-rank", 2, model=f"hf:{base.name}", output="sft")
    losses = train("dpo", "--likelihood", 0, model=tmp_path / "sft", output="dpo")
    # The policy starts as its own reference, so only the margin counts.
    assert losses[-1] < losses[0] == pytest.approx(math.log1p(math.exp(0.5 * 2)), abs=1e-4)
    before, after = weights(tmp_path / "sft"), weights(tmp_path / "dpo")
    assert before.keys() == after.keys()
    assert not any(torch.equal(before[name], after[name]) for name in before)
    shutil.rmtree(tmp_path / "sft")
    monkeypatch.chdir(tmp_path / "dpo")
    completion = load_model(Settings(model="hf:../dpo")).complete(Prompt([user("Pay.")], [PAY], max_tokens=2))
    assert completion.prompt_tokens < 80  # no worked example


def test_plain_dpo_is_the_three_switches(train):
    plain = train("dpo", "--plain", output="plain")
    assert plain[0] == pytest.approx(math.log(2), abs=1e-4)
    assert plain == train("dpo", "--no-phi", "--no-psi", "--no-rho", "--likelihood", 0, output="switched")


def test_twins_share_a_step_wherever_they_stand_and_score_as_they_would_apart(train, tmp_path):
    grouped = [row | {"group": at % 2} for at, row in enumerate(PAIRS[:4])]
    apart = train("dpo", "--accumulate", 4, rows=PAIRS[:4], output="apart")
    assert train("dpo", rows=grouped) == pytest.approx(apart, abs=1e-4)
    assert json.loads((tmp_path / "out" / "askfirst-run.json").read_text())["result"]["rows"] == 4


def test_the_likelihood_term_is_sfts_loss_on_the_chosen_side(train):
    once, (_, *chosen) = ("--max-steps", 1, "--accumulate", 1), DIALOGUES[0]["messages"][:2]
    [per_token] = train("sft", *once, rows=[DIALOGUES[0] | {"messages": DIALOGUES[0]["messages"][:2]}], output="sft")
    [loss] = train("dpo", *once, "--plain", "--likelihood", 0.25, rows=[PAIRS[0] | {"chosen": chosen}])
    assert loss == pytest.approx(math.log(2) + 0.25 * per_token * 6, abs=1e-4)  # "Whom?" and the end of the turn


def test_a_folder_from_before_the_likelihood_term_is_a_run_without_it(command, train, tmp_path, capsys):
    losses, file = train("dpo", "--likelihood", 0, "--max-steps", 1), tmp_path / "out" / "askfirst-run.json"
    record = json.loads(file.read_text())
    del record["run"]["likelihood"]
    file.write_text(json.dumps(record))
    assert train("dpo", "--likelihood", 0, "--max-steps", 1) == losses
    assert main(command("dpo", "--max-steps", 1)) == 2
    assert "likelihood was 0.0, not 0.5" in capsys.readouterr().err


def test_how_a_step_is_cut_up_changes_nothing(train):
    batched = train("sft", "--batch-size", 2, "--accumulate", 1, "--gradient-checkpointing", output="batched")
    assert batched == pytest.approx(train("sft"), abs=1e-4)


@pytest.mark.parametrize("method", [["sft", "--full"], ["dpo"]], ids=" ".join)
def test_a_run_killed_while_saving_resumes_to_the_same_end(method, command, train, tmp_path, monkeypatch, capsys):
    flags = [*method, "--max-steps", 4, "--save-every", 1]
    unbroken = train(*flags, output="unbroken")
    seal = RunFolder.seal_checkpoint

    def die_at_the_third(folder, step):
        if step == 3:
            (folder.checkpoints / "checkpoint-3" / "optimizer.pt").write_bytes(b"half")
            raise KeyboardInterrupt
        seal(folder, step)

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "seal_checkpoint", die_at_the_third)
        assert main(command(*flags)) == 130
    monkeypatch.setattr(run, "_score_reference", lambda *_: pytest.fail("the reference was computed again"))
    assert train(*flags) == unbroken
    assert "resuming from checkpoint-2" in capsys.readouterr().err
    torch.testing.assert_close(weights(tmp_path / "out"), weights(tmp_path / "unbroken"), rtol=0, atol=0)
    assert not (tmp_path / "out" / "checkpoints").exists()


def test_the_reference_is_computed_once_for_each_row(train, monkeypatch):
    score, calls = trainer.TurnTrainer.score_reference, []
    monkeypatch.setattr(trainer.TurnTrainer, "score_reference", lambda *given: calls.append(given) or score(*given))
    train("dpo", "--max-steps", 6)
    assert len(calls) == len(PAIRS)


def test_two_processes_equal_one(command, train, tmp_path):
    both = [command(method, output=f"two-{method}") for method in ("sft", "dpo")]
    # Importing is the slow part, so one launch serves both methods, and torchrun forks once all is imported.
    # The process group must outlive the first method.
    script = tmp_path / "both.py"
    script.write_text(
        "import accelerate\nfrom askfirst.cli import main\n"
        f"accelerate.Accelerator.end_training = lambda _: None\nassert not any(map(main, {both!r}))"
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = ["-c", "import askfirst.train.run, torch.distributed.run as torchrun; torchrun.main()"]
    launch += ["--start-method=fork", "--run-path", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, *launch, script], env=os.environ | loopback, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    for method in ("sft", "dpo"):
        record = json.loads((tmp_path / f"two-{method}" / "askfirst-run.json").read_text())
        assert record["run"]["processes"] == 2
        assert record["result"]["losses"] == pytest.approx(train(method, "--accumulate", 4, output=method), abs=1e-3)


def test_a_folder_is_not_retrained_or_given_to_another_run(command, train, base, tmp_path, capsys):
    start = shutil.copytree(base, tmp_path / "start")
    train("sft", model=start)
    saved = {file: file.stat().st_mtime_ns for file in (tmp_path / "out").iterdir()}
    train("sft", "--save-every", 7, model=start)
    assert "already trained" in capsys.readouterr().err
    (start / "model.safetensors").write_bytes(b"other")
    assert main(command("sft", "--seed", 1, rows=DIALOGUES[1:], model=start)) == 2
    assert "seed was 0, not 1; the data differs; the starting weights differ" in capsys.readouterr().err
    assert saved == {file: file.stat().st_mtime_ns for file in (tmp_path / "out").iterdir()}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("notes.txt", "mine", "holds other files"),
        ("askfirst-run.json", "{", "is damaged"),
        ("askfirst-run.json", '{"version": 2, "run": {}}', "at version 2"),
    ],
)
def test_a_strange_folder_is_refused(name, text, cause, command, tmp_path, capsys):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text(text)
    assert main(command("sft")) == 2
    assert cause in capsys.readouterr().err


def test_an_over_long_row_is_reported_and_never_cut(command, train, tmp_path, capsys, caplog):
    rows = [DIALOGUES[0], {"messages": [user("x" * 300), says("Yes?")]}]
    assert main(command("sft", "--max-length", 250, rows=rows)) == 2
    assert "sft.jsonl:2: the row has 342 tokens, over the limit of 250" in capsys.readouterr().err
    assert not list((tmp_path / "out").rglob("*.json"))
    assert train("sft", "--max-length", 250, "--skip-long", rows=rows) == train("sft", rows=rows[:1], output="short")
    assert "sft.jsonl:2: the row has 342 tokens, over the limit of 250; left out" in caplog.text


BROKEN_CALL = says(None, tool_calls=[{"function": {"name": "pay", "arguments": '{"to": '}}])


@pytest.mark.parametrize(
    ("method", "row", "cause"),
    [
        ("sft", PAIRS[0], "a row for sft is an object with messages"),
        ("sft", {"messages": "Hi"}, "messages must be a list"),
        ("sft", {"messages": [{"role": "robot"}]}, "messages[0]: a message is an object whose role"),
        ("sft", {"messages": [user(5), says("Hi")]}, "messages[0]: content must be text"),
        ("sft", {"messages": [user("\ud83d"), says("Hi")]}, "the text holds half of a surrogate pair"),
        ("sft", {"messages": [user("Hi"), says("Hi", weight=0.5)]}, "messages[1]: weight must be 0 or 1"),
        ("sft", {"messages": [user("Hi"), says("Hi", mask=[[0, 3]])]}, "messages[1]: mask must be a list of"),
        ("sft", {"messages": [user("Hi"), says("Hi", mask=[0, 1])]}, "messages[1]: mask must be a list of"),
        ("sft", {"messages": [user("Hi"), says(None)]}, "messages[1]: an assistant message needs content"),
        ("sft", {"messages": [user("Hi"), BROKEN_CALL]}, "messages[1]: each of tool_calls needs"),
        ("sft", {"messages": [user("Hi"), pays("?", weight=0)]}, "messages has no assistant message"),
        ("sft", {"messages": [says("Hi")]}, "messages opens with an assistant message"),
        ("sft", DIALOGUES[0] | {"tools": "[{"}, "tools must be a list"),
        ("sft", DIALOGUES[0] | {"tools": [{"function": {"name": "a", "parameters": 5}}]}, "the model's chat template"),
        ("dpo", DIALOGUES[0], "a row for dpo is an object with prompt, chosen, rejected"),
        ("dpo", PAIRS[0] | {"group": []}, "group must be text or a whole number"),
        ("dpo", PAIRS[0] | {"rejected": PAIRS[0]["chosen"]}, "chosen and rejected are the same"),
    ],
)
def test_a_bad_row_is_named_by_file_line_and_cause(method, row, cause, command, capsys):
    good = {"sft": DIALOGUES[0], "dpo": PAIRS[0] | {"tools": json.dumps([PAY])}}[method]
    assert main(command(method, rows=[good, row])) == 2
    assert f"{method}.jsonl:2: {cause}" in capsys.readouterr().err


def test_no_rows_no_model_and_a_loss_that_blows_up_are_plain_errors(command, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("askfirst.train.trainer.preference_loss", lambda chosen, *_: chosen.sum() * math.nan)
    for arguments, cause in [
        (lambda: command("sft", rows=[]), "there are no rows"),
        (lambda: command("sft", model=tmp_path / "nothing"), "no such folder"),
        (lambda: command("sft", model=tmp_path), "cannot load the model"),
        (lambda: command("dpo"), "the loss is nan at step 1"),
    ]:
        assert main(arguments()) == 2
        assert cause in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--batch-size=0", "--beta=nan", "--gamma=2", "--rho=inf", "--seed=-1", "--seed=x"])
def test_a_number_out_of_range_is_refused(flag, command, capsys):
    with pytest.raises(SystemExit):
        main(command("dpo", flag))
    assert "expected a" in capsys.readouterr().err
