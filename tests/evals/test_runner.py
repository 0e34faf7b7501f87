import json
import os
import stat
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from askfirst.episodes.records import appending
from askfirst.episodes.workers import as_finished, in_order
from askfirst.evals.run import read_run
from tests.evals.cases import BAD, GOOD
from tests.proxy.upstream import Raw, Say

TASKS = [{"task": f"Plan trip number {number}.", "vague": number % 2 == 0} for number in range(6)]
ALONE = ("--policy", "never-ask")


def ids(path):
    return [json.loads(line)["id"] for line in Path(path).read_text().splitlines()[1:]]


def test_json_is_one_object_with_flat_metrics_and_both_baselines(run, data):
    result = run("calls", "--data", data(GOOD, GOOD, BAD))
    assert (result["n"], result["failed"]) == (3, 0)
    assert all(isinstance(value, float) for value in result["metrics"].values())
    stopped = {
        name: (m["good_stopped"], m["bad_stopped"])
        for name, m in {"": result["metrics"], **result["baselines"]}.items()
    }
    assert stopped == {"": (0, 1), "always-ask": (1, 1), "never-ask": (0, 0)}
    assert result["trade_off"][-2:] == [[0, 1], [1, 1]]
    assert os.name != "posix" or stat.S_IMODE(Path(result["records"]).stat().st_mode) == 0o600


def test_a_record_cut_at_any_point_resumes_to_the_same_bytes(run, data):
    command = ("calls", "--data", data(GOOD, BAD, GOOD), "--policy", "schema", "-o", "run.jsonl")
    run(*command)
    whole = Path("run.jsonl").read_bytes()
    ends = [at for at, byte in enumerate(whole) if byte == ord("\n")]
    for size in (0, 9, *(end + step for end in ends for step in (-7, 0, 1))):
        Path("run.jsonl").write_bytes(whole[:size])
        run(*command)
        assert Path("run.jsonl").read_bytes() == whole


def test_a_killed_run_goes_on_and_asks_the_model_only_for_the_rest(run, data, model):
    reached, release = threading.Event(), threading.Event()

    def hang(_):
        reached.set()
        release.wait(60)
        return Say("Late.")

    model.script = [Say("Where to?"), Say("Done."), hang]
    arguments = ["in3", "--data", data(*TASKS), *ALONE]
    served = ["--model", "scripted", "--base-url", model.url, "--concurrency", "1", "--no-encoder"]
    with subprocess.Popen([sys.executable, "-m", "askfirst", "eval", *arguments, *served]) as process:
        assert reached.wait(120)
        process.kill()
    release.set()
    model.seen.clear()
    model.says(*["Where to?", "Done."] * 2)
    result = run(*arguments, on=model)
    assert (result["n"], result["metrics"]["accuracy"], len(model.seen)) == (6, 1, 4)
    assert ids(result["records"]) == [f"data#{number}" for number in range(1, 7)]
    assert run("rescore", result["records"]) == result


def test_a_finished_run_is_kept_and_not_passed_off_as_a_new_one(run, data):
    records = [run("calls", "--data", data(GOOD))["records"] for _ in range(2)]
    assert records[0] != records[1]
    assert run("calls", "--data", "data.jsonl", "--retry-failed")["records"] == records[1]
    assert [ids(path) for path in records] == [["data#1"]] * 2


def test_a_failed_case_is_counted_and_shown_and_can_be_tried_again(run, data, model):
    command = ("in3", "--data", data(*TASKS[:2]), *ALONE, "-o", "run.jsonl")
    model.script = [Raw(b"{}", 404), Say("Done.")]
    result = run(*command, on=model)
    assert (result["n"], result["failed"], result["metrics"]["accuracy"]) == (2, 1, 0.5)
    assert "answered 404" in run.printed.err
    model.says("Where to?")
    result = run(*command, "--retry-failed", on=model)
    assert (result["n"], result["failed"], result["metrics"]["accuracy"]) == (2, 0, 1)


def test_a_policy_whose_model_cannot_be_read_has_failed_and_not_proceeded(run, data, model):
    model.says("Hm.", "Well.")
    result = run("in3", "--data", data(TASKS[1]), "--policy", "prompt", on=model, status=1)
    assert (result["failed"], result["metrics"]["accuracy"]) == (1, 0)


def test_bad_records_are_named_and_counted_and_the_rest_are_scored(run, data):
    name = data(GOOD, '{"messages": [', {"messages": [], "label": {"action": "maybe"}}, BAD | {"messages": [{}]}, BAD)
    result = run("calls", "--data", name, status=2)
    assert (result["n"], result["failed"], result["metrics"]["exact"]) == (5, 3, 1)
    for complaint in ("data.jsonl:2: not valid JSON", "data.jsonl:3: label.action", "data.jsonl:4: messages[0]: role"):
        assert complaint in run.printed.err


def test_cases_with_one_id_are_all_kept(run, data):
    assert run("calls", "--data", data(GOOD | {"id": 7}, BAD | {"id": 7}))["n"] == 2


@pytest.mark.parametrize("content", ["my notes", '{"messages": []}\n', "\x00\xff\n"])
def test_a_file_that_is_not_a_run_is_left_alone(run, data, content):
    Path("mine").write_text(content)
    assert run("calls", "--data", data(GOOD), "-o", "mine", status=2) is None
    assert "mine:1: not the record of a run" in run.printed.err
    assert Path("mine").read_text() == content


@pytest.mark.parametrize("change", [("--policy", "schema"), ("--strictness", "strict"), ("--data", "other.jsonl")])
def test_runs_are_never_mixed(run, data, change):
    data(BAD, name="other.jsonl")
    run("calls", "--data", data(GOOD), "-o", "run.jsonl")
    run("calls", "--data", "data.jsonl", "-o", "run.jsonl", *change, status=2)
    assert "give another --output" in run.printed.err


def test_two_runs_cannot_write_to_one_record(run, data):
    with appending(Path("run.jsonl")):
        run("calls", "--data", data(GOOD), "-o", "run.jsonl", status=2)
    assert "another run is writing to it" in run.printed.err


def test_a_sample_keeps_the_shares_of_sorted_classes(run, data):
    name = data(*[GOOD] * 15, *[BAD] * 5)
    small, large = (read_run(Path(run("calls", "--data", name, "--limit", size)["records"])) for size in (4, 8))
    assert Counter(row.gold["action"] for row in large.rows) == {"proceed": 6, "ask": 2}
    assert {row.id for row in small.rows} < {row.id for row in large.rows}


def test_a_record_of_format_1_is_still_scored(run):
    result = run("rescore", Path(__file__).parent / "run-v1.jsonl")
    assert (result["n"], result["metrics"]["bad_stopped"]) == (2, 1)


def test_a_record_of_a_later_format_is_refused(run, data):
    run("rescore", data({"format": "askfirst-run", "version": 2}), status=2)
    assert "needs a newer askfirst" in run.printed.err


@pytest.mark.parametrize("mapper", [as_finished, in_order])
def test_no_more_than_the_limit_is_at_work_or_read_ahead(mapper):
    taken, three = [], threading.Barrier(3, timeout=60)

    def items():
        for item in range(9):
            taken.append(item)
            yield item

    def work(item):
        if item < 3:
            three.wait()
        time.sleep(0.001 * (9 - item))
        return item

    results = []
    for result in mapper(work, items(), 3):
        assert len(taken) - len(results) <= 3
        results.append(result)
    assert (results if mapper is in_order else sorted(results)) == list(range(9))
