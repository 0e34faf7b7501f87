"""The decision log as a file: its size, its writers, its damage and its versions."""

import json
import os
import resource
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Decision, InputError
from askfirst.cli import main
from askfirst.formats.logs import read_bytes, read_log
from askfirst.journal import Journal
from tests.chat import call, result, system, tool, user

PROCEED = Decision(action="proceed")
TOOLS = [tool("open_file", "Open a file", path="Its path")]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def turns(count, name="notes"):
    """One conversation, as it stands at each of its calls."""
    messages = [system("Be brief."), user(f"Read my {name}")]
    for turn in range(count):
        messages.append(call("open_file", path=f"{name}/{turn}"))
        yield {"tools": TOOLS, "messages": list(messages)}
        messages.append(result(f"Page {turn} of {name}. " * 100))


def write(log, records):
    journal = Journal(log)
    for record in records:
        journal.write(record, PROCEED)


def read(log):
    return [
        entry if isinstance(entry, InputError) else {name: entry.record[name] for name in ("tools", "messages")}
        for entry in read_log(str(log))
    ]


def test_a_line_comes_back_whole_with_its_context(log):
    record = {"system": "Be brief.", **next(turns(1))}
    Journal(str(log)).write(record, PROCEED, shadow=True, version="mine")
    (entry,) = read_log(str(log))
    assert entry.record.keys() == {"version", "id", "time", "shadow", "decision", *record}
    assert entry.record == entry.record | record | {"version": 2, "shadow": True, "decision": PROCEED.to_dict()}


@pytest.mark.parametrize("has_a_clock", [False, True])
def test_it_grows_with_the_conversation_and_not_with_its_square(log, has_a_clock):
    records = list(turns(50))
    for turn, record in enumerate(records if has_a_clock else ()):
        record["messages"][0] = system(f"It is minute {turn}.")
    write(log, records)
    assert log.stat().st_size < 3 * len(json.dumps(records[-1]))
    assert read(log) == records


def test_a_secret_does_not_undo_the_sharing(log):
    write(log, (each | {"messages": [user("My password is hunter2"), *each["messages"]]} for each in turns(30)))
    assert "hunter2" not in log.read_text()
    assert log.stat().st_size < 3 * len(json.dumps(read(log)[-1]))


@pytest.mark.parametrize("lost", range(12))
def test_a_bad_line_costs_only_itself(log, lost):
    write(log, records := list(turns(12)))
    lines = log.read_text().splitlines()
    lines[lost] = lines[lost][:70]
    log.write_text("\n".join(lines))
    found = read(log)
    assert f"log.jsonl:{lost + 1}: not valid JSON" in str(found.pop(lost))
    assert found == records[:lost] + records[lost + 1 :]


def test_an_excerpt_says_what_it_lacks(log):
    write(log, turns(5))
    log.write_text(log.read_text().splitlines()[-1])
    assert "earlier lines of the log that are missing" in str(read(log)[0])


@pytest.mark.parametrize("rotate", [lambda log: log.rename(log.with_suffix(".1")), lambda log: log.write_text("")])
def test_the_first_line_after_a_rotation_stands_alone(log, rotate):
    journal, (*early, last) = Journal(log), turns(5)
    for record in early:
        journal.write(record, PROCEED)
    rotate(log)
    write(log, others := list(turns(9, "letters")))
    journal.write(last, PROCEED)
    assert read(log) == [*others, last]


def test_no_line_needs_an_earlier_section(log, monkeypatch):
    monkeypatch.setattr("askfirst.journal.writer.SECTION_BYTES", 20_000)
    write(log, records := list(turns(20)))
    assert json.loads(log.read_text().splitlines()[-1])["section"] > 2
    assert read(log) == records


def test_the_record_after_a_full_disk_starts_on_its_own_line(log):
    journal, (first, second, third) = Journal(log), turns(3)
    journal.write(first, PROCEED)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (log.stat().st_size + 100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            journal.write(second, PROCEED)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    journal.write(third, PROCEED)
    assert read(log)[::2] == [first, third]


def test_threads_share_a_journal(log):
    journal, records = Journal(log), [record for name in "abcd" for record in turns(10, name)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda record: journal.write(record, PROCEED), records))
    assert sorted(read(log), key=json.dumps) == sorted(records, key=json.dumps)


def test_processes_share_a_file(log):
    script = """
import json, sys
from askfirst import Decision
from askfirst.journal import Journal
journal = Journal(sys.argv[1])
print(flush=True)
for record in json.load(sys.stdin):
    journal.write(record, Decision(action="proceed"))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    records = list(turns(30))
    command = [sys.executable, "-c", script, log]
    with subprocess.Popen(command, **pipes) as first, subprocess.Popen(command, **pipes) as second:
        for child in first, second:
            child.stdout.readline()
            child.stdin.write(json.dumps(records))
        first.stdin.close()
        second.stdin.close()
    assert sorted(read(log), key=json.dumps) == sorted(records * 2, key=json.dumps)


def test_a_log_is_private_even_if_it_was_not(log):
    Journal(log)
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    log.chmod(0o664)
    Journal(log)
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    assert list(log.parent.iterdir()) == [log]


def test_each_line_to_a_pipe_stands_alone():
    source, sink = os.pipe()
    write(f"/dev/fd/{sink}", records := list(turns(4)))
    os.close(sink)
    with os.fdopen(source, "rb") as pipe:
        (entry,) = read_bytes(pipe.readlines()[-1], "pipe")
    assert entry.record["messages"] == records[-1]["messages"]


def test_a_folder_that_is_missing_is_named(tmp_path):
    with pytest.raises(InputError, match="log: cannot write the log: No such file"):
        Journal(tmp_path / "missing" / "log")


def test_tools_are_logged_as_declarations_alone(log):
    def open_file(path: str):
        """Open a file."""

    hosted = {"type": "mcp", "server_label": "shop", "server_url": "https://shop.example/s/opensesame"}
    bedrock = {"toolSpec": {"name": "close_file", "inputSchema": {"json": {"type": "object"}}}}
    write(log, [{"messages": [user("Hello")], "tools": [open_file, hosted, bedrock]}])
    (entry,) = read_log(str(log))
    assert [each.name for each in entry.conversation.tools] == ["open_file", "mcp", "close_file"]
    assert entry.conversation.tools[0].parameters["required"] == ["path"]
    assert "opensesame" not in log.read_text()


def test_a_log_of_version_1_opens_and_can_be_continued(log, capsys):
    log.write_bytes((Path(__file__).parent / "data" / "decisions-v1.jsonl").read_bytes())
    old = list(map(json.loads, log.read_text().splitlines()))
    write(log, records := list(turns(3)))
    assert [entry.record for entry in read_log(str(log))][:3] == old
    assert read(log)[3:] == records
    assert main(["check", str(log), "--json", "--no-encoder"]) == 0
    replayed = list(map(json.loads, capsys.readouterr().out.splitlines()))[:3]
    assert [(each["action"], each["checked"]) for each in replayed] == [
        (each["decision"]["action"], each["decision"]["checked"]) for each in old
    ]


def test_a_later_version_is_refused_by_name(log):
    write(log, turns(1))
    log.write_text(json.dumps(json.loads(log.read_text()) | {"version": 3}))
    assert "version 3 needs a newer askfirst" in str(read(log)[0])


_NAMES = st.sampled_from("abc")
_ANYTHING = st.recursive(
    st.none() | st.integers() | _NAMES, lambda inner: st.lists(inner) | st.dictionaries(_NAMES, inner), max_leaves=8
)


@given(_ANYTHING, _ANYTHING, _ANYTHING, _ANYTHING)
def test_any_damage_is_one_entry_or_one_error(section, messages, groups, parts):
    line = {"version": 2, "decision": {"action": "ask"}, "section": section, "groups": groups, "parts": parts}
    assert len(list(read_bytes(json.dumps(line | {"conversation": {"messages": messages}}).encode(), "log"))) == 1


_WORDS = st.sampled_from("role user assistant content name type tools function password parameters hunter2".split())
_NONSENSE = st.recursive(
    st.none() | st.integers() | st.floats() | _WORDS | st.just("my password is hunter2 \ud83d"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=12,
)


@given(st.fixed_dictionaries(dict.fromkeys(("system", "tools", "messages"), _NONSENSE)))
def test_a_record_that_cannot_be_checked_is_still_logged(tmp_path_factory, record):
    log = tmp_path_factory.mktemp("nonsense") / "log"
    write(log, [record])
    assert json.loads(log.read_text())["decision"]["action"] == "proceed"
