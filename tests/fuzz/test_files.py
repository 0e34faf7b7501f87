import json
import re
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from askfirst import Clarifier, Decision, InputError, Settings
from askfirst.clarifier.clarifier import decide
from askfirst.evals import summary
from askfirst.evals.benchmark import Case
from askfirst.evals.benchmarks import load_benchmark
from askfirst.evals.report.page import render, sections
from askfirst.evals.run import Setup, read_run
from askfirst.formats.labels import read_proposals
from askfirst.formats.logs import read_log
from askfirst.formats.settings import read_settings
from askfirst.formats.settings_edits import write_threshold
from askfirst.synth.dropped import Dropped
from askfirst.synth.hiding import Hider
from askfirst.synth.sources import read_input
from askfirst.train.rows import read_rows
from tests.fuzz import samples
from tests.fuzz.damage import DEEP, damaged, jumbles, replaced

CHECKER = Clarifier(Settings(encoder=False))
RUN = [json.loads(line) for line in (Path(__file__).parents[1] / "evals/run-v1.jsonl").read_text().splitlines()]
TOML = (
    *("\n", "\r\n", "\n", " ", "#", "[", "]", '"', '"""', "=", ".", "\\u0000", "{", "}", ",", "é"),
    *("[tools.pay]\n", "[tools.pay.parameters]\n", "[[tools]]\n", "tools.a.skip = true\n", "# note\n", "version = 1\n"),
    *("threshold = 0.5\n", "'threshold' = 1 # mine\n", 'calibrated_for = "a:b"\n', 'model = """\n[a]"""\n'),
    *(f"{key} = " for key in ("now", "timezone", "encoder", "cache", "without", "threshold", "max_questions", "x")),
    *(
        "true\n",
        "nan\n",
        "[]\n",
        '"~x/\\u0000"\n',
        '"."\n',
        "09:30:00\n",
        "0001-01-01\n",
        '"9"\n',
        "{}\n",
        '["tracker"]\n',
    ),
)


@contextmanager
def refusing(path, line=r":\d+"):
    try:
        yield
    except InputError as error:
        assert re.match(rf"{re.escape(str(path))}{line}: \S", str(error))


def sound(items, path, line=r":\d+"):
    """The items that are no errors. Those that are must say where."""
    for item in items:
        with refusing(path, line):
            if isinstance(item, InputError):
                raise item
            yield item


@given(record=damaged(samples.CHAT, samples.ANTHROPIC, samples.RESPONSES))
def test_a_log_gives_a_decision_or_a_place(written, record):
    for entry in sound(read_log(str(path := written(record))), path):
        decision = decide(CHECKER, entry.conversation)
        assert "failed" not in (decision.reason or "")
        assert Decision.from_dict(json.loads(json.dumps(decision.to_dict(), allow_nan=False))) == decision


@given(record=damaged(samples.LABELLED))
def test_calibrate_gets_calls_or_a_place(written, record):
    path = written(record)
    assert all(each.conversation.calls for each in sound(read_proposals(str(path)), path))


@given(text=jumbles(*TOML) | st.lists(st.sampled_from(TOML[16:26]), unique=True).map("".join))
def test_settings_that_can_be_read_can_take_a_threshold(written, text):
    (path := written(name="askfirst.toml")).write_bytes(text.encode())
    before = None
    with refusing(path):
        before = read_settings(path)
    if before:
        write_threshold(path, 0.25, "grounded:1", "remark")
        assert read_settings(path) == replace(before, threshold=0.25, calibrated_for="grounded:1")
        assert path.read_text().count("# note") == text.count("# note")


@example(given=("functionchat", samples.EXCHANGE | {"input_tools": [], "acceptable_arguments": "[" * 2000}))
@given(given=st.one_of(st.tuples(st.just(name), damaged(*each)) for name, each in samples.BY_BENCHMARK.items()))
def test_a_benchmark_gives_cases_or_a_place(written, given):
    name, path = given[0], written(given[1])
    with refusing(path, line=r"(:\d+)?" if name == "webshop" else r":\d+"):
        cases = load_benchmark(Setup(benchmark=name, data=str(path))).cases()
        assert all(isinstance(case, Case) for case in sound(cases, path))


@example(records=replaced(RUN, (1, "outcome", "risk"), None))
@example(records=replaced(RUN, (1, "gold", "weight"), 0))
@example(records=replaced(RUN, (1, "gold"), {}))
@settings(max_examples=settings().max_examples // 4)
@given(records=damaged(RUN))
def test_a_run_is_reported_or_refused(written, records):
    with pytest.MonkeyPatch.context() as patch, refusing(path := written(*records), line=r"(:\d+)?"):
        patch.setattr(summary, "RESAMPLES", 2)
        scored = summary.summarise(read_run(path))
        assert json.dumps(scored.to_dict(), allow_nan=False)
        assert render(sections([scored])).encode()


ALONE = [{"input.jsonl": each} for each in (samples.CHAT, samples.ANTHROPIC, samples.XLAM, samples.SHAREGPT)]


@example(files=replaced(samples.BFCL, ("possible_answer/input.jsonl", "ground_truth", 0, "get_rain"), DEEP))
@given(files=damaged(*ALONE, samples.BFCL, samples.SGD))
def test_a_source_gives_tasks_that_can_be_used_or_a_place(written, files):
    for name, record in files.items():
        written(record, name=name)
    path = written(files.get("input.jsonl"))
    for task in sound(read_input(path), path, line=r"(:\d+)?"):
        assert isinstance(task, Dropped) or (Hider(task, None).hide(Random(0)) or task).request


@given(record=damaged(samples.CHAT | samples.PAIR), paired=st.booleans())
def test_training_gets_rows_or_a_place(written, record, paired):
    with refusing(path := written(record)):
        [row] = read_rows(str(path), paired=paired)
        assert all(row.sides)
