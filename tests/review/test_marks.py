"""The file of marks, and what reads it."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import InputError
from askfirst.cli import main
from askfirst.formats.labels import read_proposals
from askfirst.formats.marks import Marks
from tests.chat import result
from tests.review.logs import good, invented_ticket, logged, usual_zone, write

VERSION_1 = '{"version": 1, "call": "c5990084b9d3ca090811", "stop": "right", "time": "2027-03-10T09:30:00+00:00"}\n'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_last_mark_counts_and_only_the_owner_can_read_them():
    marks, other = Marks("log"), Marks("log")
    assert other.read() == {}
    for call, mark in [("a", "right"), ("b", "right"), ("a", "wrong"), ("c", "wrong"), ("b", None)]:
        marks.add(call, mark)
        other.read()
    assert other.read() == Marks("log").read() == {"a": "wrong", "c": "wrong"}
    assert marks.path.stat().st_mode & 0o777 == 0o600
    marks.path.unlink()
    assert other.read() == {}


def test_many_writers_lose_nothing(caplog):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: Marks("log").add(str(n), "wrong"), range(80)))
    assert (len(Marks("log").read()), caplog.text) == (80, "")


def test_half_a_line_costs_only_itself(caplog):
    marks = Marks("log")
    marks.add("a", "right")
    marks.path.write_text(marks.path.read_text() + '{"version": 1, "ca')
    marks.add("b", "wrong")
    assert marks.read() == {"a": "right", "b": "wrong"}
    assert "log.marks:2: not valid JSON" in caplog.text


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_of_version_1_still_names_its_call(encoding, newline):
    record = usual_zone(1)
    record["messages"] += [result("Renewed."), *invented_ticket(1)["messages"]]
    Path("log.marks").write_text(VERSION_1 + "\n", encoding, newline=newline)
    assert [each.label and each.label.action for each in read_proposals(str(write("log", [record])))] == [None, "stop"]


def test_a_later_version_is_refused():
    Path("log.marks").write_text('{"version": 2}\n')
    with pytest.raises(InputError, match=r"log\.marks:1: marks of version 2 need a newer askfirst"):
        Marks("log").read()


@given(noise=st.lists(st.binary(max_size=20) | st.sampled_from([b"[]", b"3", b'{"call": 1}', b'{"call": "b"}'])))
def test_no_noise_hides_a_mark(tmp_path_factory, noise):
    marks = Marks(tmp_path_factory.mktemp("marks") / "log")
    marks.path.write_bytes(b"    \n" + b"\n".join(noise))
    marks.add("a", "right")
    assert marks.read() == {"a": "right"}


@pytest.mark.parametrize("data", ["log.jsonl", "."])
def test_eval_calls_takes_the_marked_calls_as_its_cases(data, capsys):
    write("log.jsonl", [good(1), logged(usual_zone(1)), invented_ticket(1), invented_ticket(2)])
    _, wrong, right, _ = read_proposals("log.jsonl")
    Marks("log.jsonl").add(wrong.digest, "wrong")
    Marks("log.jsonl").add(right.digest, "right")
    assert main(["eval", "calls", "--data", data, "--no-encoder", "-o", "runs/run"]) == 0
    out = capsys.readouterr().out
    assert "2 cases, 0 failed" in out
    assert "only the marked calls count" in out
    rows = [json.loads(line) for line in Path("runs/run").read_text().splitlines()[1:]]
    assert [(row["gold"]["action"], row["outcome"]["missing"]) for row in rows] == [
        ("proceed", ["zone"]),
        ("stop", ["ticket"]),
    ]


def test_eval_calls_sends_a_decision_log_with_no_marks_to_review(capsys):
    write("log.jsonl", [logged(usual_zone(1))])
    assert main(["eval", "calls", "--data", "log.jsonl", "--no-encoder", "-o", "run"]) == 2
    assert "log.jsonl:1: this decision log has no marks; make some with askfirst review" in capsys.readouterr().err
