import json
import shutil
from pathlib import Path

import pytest

from askfirst.cli import main
from askfirst.synth.output import open_output
from tests.synth.conftest import EXAMPLES


@pytest.mark.parametrize("kind", ["sft", "dpo"])
def test_rows_depend_on_the_seed_alone(synth, kind):
    rows = synth(kind, EXAMPLES, output="a")
    assert rows == synth(kind, EXAMPLES, "--concurrency", 3, output="b") != synth(kind, EXAMPLES, "--seed", 1)
    assert list(rows[0]) == (
        ["messages", "tools"] if kind == "sft" else ["prompt", "chosen", "rejected", "tools", "group"]
    )


def test_a_limit_does_not_part_twins_and_the_papers_mix_has_none(synth, capsys):
    assert len(synth("dpo", EXAMPLES, "--limit", 3)) == 4
    single = synth("dpo", EXAMPLES, "--limit", 3, "--paper-mix", output="single")
    assert [list(row) for row in single] == [["prompt", "chosen", "rejected", "tools"]] * 3
    synth("dpo", EXAMPLES, "--paper-mix", status=2)
    assert "other settings (paper_mix)" in capsys.readouterr().err


def test_a_killed_run_goes_on_with_no_row_lost_or_doubled(synth, tmp_path, capsys):
    whole = synth("sft", EXAMPLES, output="whole")
    summary = capsys.readouterr().out.partition("\n")[2]
    assert synth("sft", EXAMPLES, "--limit", 3) == whole[:3]
    # As a kill leaves it: a row and a half were written after the progress was last saved.
    progress = tmp_path / "out.jsonl.progress"
    progress.write_text(json.dumps(json.loads(progress.read_text()) | {"has_ended": False}))
    with (tmp_path / "out.jsonl").open("a") as file:
        file.write(json.dumps(whole[3]) + '\n{"messages": [{"ro')
    capsys.readouterr()
    assert synth("sft", EXAMPLES) == whole
    assert capsys.readouterr().out.partition("\n")[2] == summary
    assert synth("sft", EXAMPLES) == whole


@pytest.mark.parametrize(("kind", "flags"), [("sft", ["--errors", 1]), ("dpo", [])])
def test_a_run_with_progress_of_version_1_goes_on(synth, tmp_path, kind, flags):
    shutil.copytree(Path(__file__).parent / "v1", tmp_path, dirs_exist_ok=True)
    before = (tmp_path / f"{kind}.jsonl").read_bytes()
    assert len(synth(kind, tmp_path / "calls.jsonl", *flags, output=f"{kind}.jsonl")) == 4
    assert (tmp_path / f"{kind}.jsonl").read_bytes().startswith(before)


@pytest.mark.parametrize(
    ("spoil", "flags", "cause"),
    [
        (lambda out, progress: None, ["--seed", 1], "other settings (seed)"),
        (lambda out, progress: None, [EXAMPLES], "other settings (inputs)"),
        (lambda out, progress: progress.unlink(), [], "to show that synth wrote it"),
        (lambda out, progress: progress.write_text("{"), [], "is damaged"),
        (lambda out, progress: progress.write_text('{"version": 2}'), [], "needs a newer askfirst"),
        (lambda out, progress: out.write_text("{}\n"), [], "has changed"),
        (lambda out, progress: out.write_bytes(out.read_bytes() + b"{}\n"), [], "has changed"),
    ],
)
def test_a_file_that_is_not_this_runs_is_left_alone(synth, tmp_path, capsys, spoil, flags, cause):
    synth("sft", EXAMPLES, "--limit", 1)
    spoil(tmp_path / "out.jsonl", tmp_path / "out.jsonl.progress")
    before = (tmp_path / "out.jsonl").read_bytes()
    synth("sft", EXAMPLES, *flags, status=2)
    assert cause in capsys.readouterr().err and (tmp_path / "out.jsonl").read_bytes() == before


def test_two_runs_cannot_share_an_output(synth, tmp_path, capsys):
    with open_output(tmp_path / "out.jsonl", {}):
        synth("sft", EXAMPLES, status=2)
    assert "another run is writing" in capsys.readouterr().err


def test_the_split_and_bad_records_are_counted(synth, tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text("nonsense\n" + EXAMPLES.read_text("utf-8"), "utf-8")
    sides = [synth("sft", tmp_path / "in.jsonl", "--split", side, output=side, status=2) for side in ("train", "test")]
    train, test = ({tool["function"]["name"] for row in rows for tool in row["tools"]} for rows in sides)
    assert train and test and not train & test
    printed = capsys.readouterr()
    assert "in.jsonl:1: not a JSON object" in printed.err
    assert "1  the record could not be read" in printed.out and "its tools are not for testing" in printed.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sft", "absent.jsonl", "-o", "out"], "absent.jsonl: no such file"),
        (["sft", "in.jsonl", "-o", "in.jsonl"], "would be read as input"),
        (["dpo", "in.jsonl", "-o", "out", "--samples", "2"], "--samples needs --rejections-from"),
        (["personas", "in.jsonl", "-o", "out"], "this needs a model"),
    ],
)
def test_a_wrong_command_writes_nothing(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").touch()
    assert main(["synth", *arguments]) == 2
    assert cause in capsys.readouterr().err and [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]
