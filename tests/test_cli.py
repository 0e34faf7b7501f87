import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import askfirst
from askfirst.cli import main
from tests.chat import assistant, call, calls, result, tool, user

TOOLS = [tool("renew_permit", "Renew a parking permit", plate="Licence plate")]
GOOD = {
    "id": "good",
    "messages": [user("Renew the parking permit for KJ-4471."), call("renew_permit", plate="KJ-4471")],
    "tools": TOOLS,
}
GUESSED = {
    **GOOD,
    "id": "guessed",
    "messages": [user("Renew my parking permit."), call("renew_permit", plate="ABC123")],
}
FINISHED = {
    **GOOD,
    "messages": [*GUESSED["messages"], result("No such plate"), *GOOD["messages"], result("ok"), assistant("Done.")],
}
CHAT = {"messages": [user("Hi"), assistant("Hello.")]}
PICTURE = [{"type": "text", "text": "Renew this permit."}, {"type": "image_url", "image_url": {"url": "data:,"}}]
PICTURED = {**GOOD, "messages": [user(PICTURE), GOOD["messages"][1]]}
COMMAND = [sys.executable, "-m", "askfirst", "check", "--no-encoder"]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*records):
    Path("log").write_text("".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records))


@pytest.fixture
def run(capsys):
    def run(*arguments):
        return main(["check", "--no-encoder", *arguments]), *capsys.readouterr()

    return run


def rows(out):
    return [json.loads(line) for line in out.splitlines()]


def test_json_is_one_line_for_each_conversation_and_equals_the_library(run):
    write(GOOD, GUESSED)
    status, out, err = run("log", "--json")
    good, guessed = rows(out)
    assert (status, err) == (0, "")
    assert (good["id"], good["action"]) == ("good", "proceed")
    assert (guessed["id"], guessed["action"], guessed["missing"]) == ("guessed", "ask", ["plate"])
    clarifier = askfirst.Clarifier(askfirst.Settings(encoder=False))
    assert askfirst.Decision.from_dict(guessed) == clarifier.check(GUESSED["messages"], TOOLS)


def test_the_readable_view_shows_verdicts_evidence_and_the_question(run):
    write(GOOD, GUESSED)
    lines = [" ".join(line.split()) for line in run("log")[1].splitlines()]
    assert lines[:2] == ["good PROCEED renew_permit", 'ok plate = "KJ-4471" stated "KJ-4471" [user 0]']
    assert "guessed ASK renew_permit" in lines
    assert "to the user: What is the licence plate?" in lines
    assert sum(line.startswith("note: checked without the reader") for line in lines) == 1
    assert lines[-1] == "2 decisions: 1 proceed, 1 ask"


@pytest.mark.parametrize(
    ("records", "flags", "status"),
    [
        ([GUESSED], [], 0),
        ([GOOD], ["--fail-on-stop"], 0),
        ([GOOD, GUESSED], ["--fail-on-stop"], 1),
        ([FINISHED], ["--fail-on-stop"], 1),
        ([GOOD, CHAT], ["--fail-on-stop"], 0),
        ([CHAT], ["--fail-on-stop"], 1),
        ([CHAT], ["--fail-on-stop", "--all"], 1),
        ([{**GOOD, "messages": GOOD["messages"][:1]}], ["--fail-on-stop"], 1),
        ([GOOD, PICTURED], [], 0),
        ([GOOD, PICTURED], ["--fail-on-stop"], 1),
        ([GUESSED, "oops"], ["--fail-on-stop"], 2),
        ([], ["--fail-on-stop"], 2),
    ],
)
def test_exit_status(run, records, flags, status):
    write(*records)
    assert run("log", *flags)[0] == status


def test_bad_input_goes_to_stderr_and_the_rest_is_checked(run):
    write("oops", GOOD, {"messages": 1}, GUESSED)
    status, out, err = run("gone", ".", "log", "--json")
    assert status == 2
    assert [row["id"] for row in rows(out)] == ["good", "guessed"]
    assert err.splitlines() == [
        "askfirst: gone: No such file or directory",
        "askfirst: .: Is a directory",
        "askfirst: log:1: not a JSON object",
        "askfirst: log:3: messages must be a list, not int",
    ]


def test_all_audits_every_call_and_sums_up(run):
    write(FINISHED, {"messages": [user("Hi")]})
    _, out, err = run("log", "--all", "--json")
    assert [(row["message"], row["action"]) for row in rows(out)] == [(1, "ask"), (4, "proceed")]
    assert [" ".join(line.split()) for line in err.splitlines() if line] == [
        "stopped by tool retry ask decline",
        "placeholder renew_permit - 1 -",
        "tool parameter proceed retry ask decline",
        "renew_permit (whole call) 1 - 1 -",
        "renew_permit plate 1 - 1 -",
        "2 decisions: 1 proceed, 1 ask",
        "1 conversation held no tool call",
    ]
    assert run("log", "--all")[1].endswith(err)


@pytest.mark.parametrize("end", [None, -1], ids=["the assistant's words", "a result"])
def test_a_finished_transcript_has_all_its_calls_judged(run, end):
    write({**FINISHED, "messages": FINISHED["messages"][:end]})
    assert [(row["message"], row["action"]) for row in rows(run("log", "--json")[1])] == [(1, "ask"), (4, "proceed")]


def test_calls_that_were_passed_over_are_counted(run):
    write({**FINISHED, "messages": FINISHED["messages"][:5]})
    assert run("log")[1].endswith("1 decision: 1 proceed\n1 earlier call not judged; --all judges every call\n")


@pytest.mark.parametrize("flags", [[], ["--all"]])
def test_a_line_of_the_decision_log_is_one_decision(run, flags):
    logged = {"version": 1, "tools": TOOLS, "decision": {"action": "proceed"}}
    unchecked = {"action": "proceed", "checked": False, "reason": "a tool was forced"}
    write(
        {**logged, "messages": FINISHED["messages"][:5]},
        {**logged, "messages": FINISHED["messages"][:4], "decision": unchecked},
        {**logged, "messages": FINISHED["messages"][:3], "decision": unchecked},
    )
    found = [(row["action"], row["reason"]) for row in rows(run("log", "--json", *flags)[1])]
    assert found == [("proceed", None), *[("proceed", "a tool was forced")] * 2]


def test_unchecked_calls_are_counted_apart(run):
    write(GOOD, PICTURED)
    status, out, err = run("log", "--all", "--fail-on-stop")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "good, message 1 NOT CHECKED renew_permit" in lines
    assert "a value may come from content that is not read here, such as an image renew_permit 1" in lines
    assert "renew_permit (whole call) 1 - - -" in lines
    assert lines[-1] == "2 decisions: 1 proceed, 1 not checked"
    assert (status, err) == (1, "askfirst: --fail-on-stop: 1 decision could not be checked\n")


def test_skipping_every_tool_is_no_pass(run):
    write(GUESSED)
    Path("askfirst.toml").write_text('[tools."*"]\nskip = true\n')
    status, out, err = run("log", "--fail-on-stop")
    assert out.endswith("1 call skipped by the settings\n")
    assert (status, err) == (1, "askfirst: --fail-on-stop: no tool call was checked\n")


def test_names_are_matched_against_all_the_files(run, caplog):
    write(GOOD, {**CHAT, "tools": [tool("renew_permits", "Renew several permits", plates="Plates")]})
    Path("askfirst.toml").write_text(
        "[tools.extend_permit]\n[tools.renew_permits]\n"
        '[tools."renew_*".parameters]\nplates.label = "cars"\nlicence_plate.label = "car"\n'
    )
    status, _, err = run("log", "--json")
    assert (status, caplog.messages) == (0, [])
    assert err.splitlines() == [
        "askfirst: the settings for 'extend_permit' match no tool; the nearest is 'renew_permit'",
        "askfirst: the settings for 'renew_*' name a parameter 'licence_plate' that it does not have;"
        " the nearest is 'plate'",
    ]


@pytest.mark.parametrize("flags", [[], ["--all"], ["--json", "--all"]])
def test_users_text_cannot_command_the_terminal(run, flags):
    text = "\x1b[2J\x9b\x07\r\u202e\ud83d[/bold]"
    proposal = calls(("renew_permit", {"plate": text, text: 1}), (text, {}))
    write({"id": text, "messages": [user(f"Renew {text}"), proposal], "tools": TOOLS})
    status, out, err = run("log", "gone\x1b[2J", *flags)
    assert status == 2
    assert "[/bold]" in out
    assert "policy failed" not in out
    assert (out + err).replace("\n", "").isprintable()


def test_the_settings_file_is_found_and_its_faults_stop_the_run(run):
    write(GUESSED)
    Path("askfirst.toml").write_text("[tools.renew_permit]\nskip = true\n")
    assert rows(run("log", "--json")[1])[0]["action"] == "proceed"
    Path("other.toml").write_text("\nstrictnes = 'strict'\n")
    assert run("log", "--config", "other.toml") == (
        2,
        "",
        "askfirst: other.toml:2: strictnes: no such setting here; did you mean strictness?\n",
    )


@pytest.mark.parametrize("flags", [["--policy", "other"], ["--now", "soon"], ["--jso"]])
def test_a_bad_flag_exits_with_2(run, flags):
    with pytest.raises(SystemExit, match="2"):
        run("log", *flags)


def test_standard_input_is_answered_line_by_line():
    with subprocess.Popen([*COMMAND, "--json", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        for record in (GOOD, GUESSED):
            print(json.dumps(record), file=child.stdin, flush=True)
            assert json.loads(child.stdout.readline())["id"] == record["id"]
    assert child.returncode == 0


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_ends_the_run_quietly(flags):
    write(GOOD)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "log", *flags], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_terminal_that_cannot_show_a_letter_gets_its_code():
    write({**GOOD, "id": "Zürich"})
    done = subprocess.run([*COMMAND, "log"], capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert done.stdout.startswith(rb"Z\xfcrich  PROCEED")


def test_calls_with_records_of_their_own_are_not_counted_as_passed_over(tmp_path, capsys):
    first, second = call("look", city="Leeds"), call("look", city="York")
    steps = [([user("Look at Leeds and York")], first), ([user("Look at Leeds and York"), first, result("ok")], second)]
    pairs = ({"request": {"messages": asked}, "response": {"choices": [{"message": reply}]}} for asked, reply in steps)
    (log := tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    assert main(["check", str(log), "--no-encoder", "--fail-on-stop"]) == 0
    assert capsys.readouterr().out.endswith("2 decisions: 2 proceed\n")
