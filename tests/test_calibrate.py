"""`askfirst calibrate`, and the threshold that it writes."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest

from askfirst import Clarifier, Decision, Finding, InputError, Settings, ToolRule
from askfirst.clarifier.threshold import STALE
from askfirst.cli import main
from askfirst.formats.labels import read_proposals
from askfirst.formats.marks import Marks
from askfirst.formats.settings import read_settings
from askfirst.formats.settings_edits import write_threshold
from askfirst.journal import Journal
from askfirst.policies import Assessment
from askfirst.policies.base import about_request
from askfirst.policies.simple import NeverAsk
from askfirst.proxy.review.index import Index
from tests.chat import call, result, system, user
from tests.proxy.serving import serving

ROOT = Path(__file__).parents[1]
FILE = Path("askfirst.toml")
POLICY = "never-ask"


@pytest.fixture(autouse=True)
def _risks_as_given(tmp_path, monkeypatch):
    """The policy takes each call's risk from its arguments, so that no test here depends on the shipped weights."""

    def assess(_, conversation):
        findings = [
            Finding(call=0, tool=each.name, path="x", label="x", action="ask", rule="doubt", **each.arguments)
            for each in conversation.calls
        ]
        return Assessment(tuple(findings) or (about_request("vague", 0.3),))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(NeverAsk, "assess", assess)


def talk(name, *risks, tool="pay", **marks):
    turns = [turn for risk in risks for turn in (call(tool, risk=risk), result("done"))]
    return {"messages": [user(f"I am {name}."), *turns[:-1]], **marks}


def write(*records):
    Path("log").write_text("".join(f"{json.dumps(record)}\n" for record in records))


def good(name, risk, **more):
    return talk(name, risk, label={"action": "proceed"}, **more)


def ninety_nine(*others):
    write(*(good(step, step / 100) for step in range(1, 100)), *others)


@pytest.fixture
def run(capsys):
    def run(*arguments, command="calibrate"):
        status = main([command, "log", "--policy", POLICY, *arguments])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out and "--json" in arguments else out, err

    return run


def action(risk, tool="pay", **settings):
    clarifier = Clarifier(Settings(**settings), policy=POLICY) if settings else Clarifier.from_file(policy=POLICY)
    return clarifier.check(talk("new", risk, tool=tool)["messages"]).action


def test_the_threshold_is_written_and_then_used(run):
    ninety_nine(talk("a", 0.6, label={"action": "stop"}), talk("b", 0.99, label={"action": "ask", "missing": ["x"]}))
    status, found, _ = run("--json")
    assert (status, found["threshold"], found["written"]) == (0, 0.981, "askfirst.toml")
    assert found["before"] == {"threshold": 0.5, "good_stopped": 0.5051, "bad_stopped": 1.0, "twins_stopped": None}
    assert found["after"] == {"threshold": 0.981, "good_stopped": 0.0101, "bad_stopped": 0.5, "twins_stopped": None}
    assert [action(0.98), action(0.981)] == ["proceed", "ask"]
    assert "101 decisions: 99 proceed, 2 ask" in run(command="check")[1]
    assert "101 decisions: 75 proceed, 26 ask" in run("--strictness", "lenient", command="check")[1]


@pytest.mark.parametrize(("settings", "flags"), [("", ""), ("threshold = 0.999\n", " --strictness balanced")])
def test_bad_calls_in_a_shadow_log_do_not_raise_the_threshold(run, settings, flags):
    FILE.write_text(settings)
    write(*(talk(name, 0.1) for name in range(94)), *(talk(name, 0.9) for name in "abcdef"))
    status, out, _ = run()
    assert (status, FILE.read_text()) == (1, settings)
    assert "6 calls would be stopped" in out
    assert f"  askfirst review log --policy never-ask{flags}\n" in out
    stops = list(read_proposals("log"))[94:]
    for each in stops[:-1]:
        Marks("log").add(each.digest, "right")
    assert (run("--json")[1]["unreviewed_calls"], FILE.read_text()) == (1, settings)
    Marks("log").add(stops[-1].digest, "wrong")
    status, found, _ = run("--json")
    assert (status, found["good_calls"], found["threshold"]) == (0, 95, 0.901)


def test_a_log_of_stops_alone_is_sent_to_review(run):
    write(talk("a", 0.9))
    assert run()[0] == 1


def test_what_a_threshold_gives_up_is_shown_on_twins(run, monkeypatch):
    def assess(_, conversation):
        order, said = conversation.calls[0].arguments["order"], conversation.messages[0].text
        risk = 0.8 if "oddly" in said else 0.1 if order in said else 0.7
        return Assessment((Finding(call=0, tool="track", action="ask", rule="doubt", risk=risk),))

    def tracking(number, how="", **label):
        return {"messages": [user(f"Track A-{number} {how}"), call("track", order=f"A-{number}")], **label}

    monkeypatch.setattr(NeverAsk, "assess", assess)
    write(*map(tracking, range(100, 160)), *(tracking(n, "oddly", label={"action": "proceed"}) for n in range(5)))
    out = run("--dry-run")[1]
    assert re.search(r"twins stopped\nbefore +0.500 +7.7% +100.0%\ncalibrated +0.801 +0.0% +0.0%", out)
    assert "It lets through 60 of the 60 twins" in out


@pytest.mark.parametrize(("risk_of_the_bad", "threshold"), [(0.5, 0.5), (0.1, 0.5), (0.3, 0.101)])
def test_the_threshold_goes_below_the_strictness_only_to_catch_more(run, risk_of_the_bad, threshold):
    write(*(talk(name, 0.1) for name in range(60)), talk("bad", risk_of_the_bad, label={"action": "stop"}))
    assert ("That holds down to 0.101" in run("--dry-run")[1]) == (threshold == 0.5)
    found = run("--json")[1]
    assert (found["threshold"], found["lowest_threshold"]) == (threshold, 0.101)
    assert action(0.2) == ("proceed" if threshold == 0.5 else "ask")


def test_a_call_that_the_log_did_not_check_does_not_count(run):
    forced = Decision(action="proceed", checked=False).to_dict()
    write(talk("Ada", 0.1), talk("Bo", 0.9, version=1, decision=forced))
    _, found, _ = run("--json")
    assert (found["good_calls"], found["unreviewed_calls"]) == (1, 0)


def test_a_call_that_the_gateway_logged_without_its_conversation_is_not_replayed(run):
    for messages in (talk("Ada", 0.1)["messages"], [call("pay", risk=0.9)]):
        Journal(Path("log")).write({"messages": messages}, Decision(action="proceed"), api="mcp")
    found = run("--json")[1]
    assert (found["good_calls"], found["unreviewed_calls"]) == (1, 0)
    assert "2 decisions: 1 proceed, 1 not checked" in run(command="check")[1]
    index = Index(Path("log"), Clarifier(policy=POLICY), rejudges=True)
    index.wait()
    assert (index.tally["calls"], index.stops, index.faults) == (2, [], [])


def test_the_proxy_uses_the_threshold_and_warns_of_a_stale_one():
    FILE.write_text('threshold = 1\ncalibrated_for = "grounded:0badc0de"\n')
    with serving("--config", str(FILE.resolve()), "--no-encoder") as proxy:
        record = {"messages": [user("Track my order."), call("track_order", order_id="QH-77310")]}
        decision = httpx2.post(f"{proxy.url}/check", json=record).json()
        assert STALE in proxy.output.read_text()
    assert (decision["action"], decision["notes"][-1]) == ("proceed", STALE)


def test_a_dry_run_writes_nothing(run):
    ninety_nine()
    status, out, _ = run("--dry-run", "--max-needless", "0.1")
    assert (status, FILE.exists()) == (0, False)
    assert "At 0.901, at most 10% of good calls" in out


def test_too_few_conversations_however_many_calls(run):
    write(*(talk(name, *[0.1] * 5) for name in range(48)))
    status, out, _ = run()
    assert (status, FILE.exists()) == (1, False)
    assert "240 good calls in 48 conversations" in out
    assert "Too few conversations: 2% needs at least 49." in out


def test_hard_rules_raise_the_number_needed(run):
    write(good("hard", 1.0), *(talk(name, 0.1) for name in range(59)))
    assert "2% needs at least 294, since hard rules stop 1.7% of the good calls" in run()[1]


def test_hard_rules_over_the_rate_are_named_and_nothing_is_written(run):
    FILE.write_text(before := "threshold = 0.4\n")
    ninety_nine(*(good(name, 1.0, tool="wire") for name in "abc"))
    status, out, _ = run()
    assert (status, FILE.read_text()) == (1, before)
    assert re.search(r"doubt +wire +3 +log:100\n", out)
    assert "Hard rules alone stop 2.9% of the good calls, so no threshold holds 2%." in out


def test_a_tool_keeps_its_own_strictness_and_its_stops_count(run):
    FILE.write_text('[tools.wire]\nstrictness = "strict"\n')
    ninety_nine(good("a", 0.25, tool="wire"), talk("b", 0.24, tool="wire"))
    _, found, _ = run("--json")
    assert found["threshold"] == 0.991
    assert found["hard_rules"] == [{"rule": "doubt", "tool": "wire", "calls": 1, "example": "log:100"}]
    assert [action(0.3), action(0.3, "wire")] == ["proceed", "ask"]


def test_lines_of_one_conversation_are_one_conversation(run):
    growing = [talk("Ada", *[0.1] * length) for length in (3, 1, 2, 3)]
    for hour, record in enumerate(growing):
        record["messages"].insert(0, system(f"It is {hour} o'clock."))
    write(*growing, talk("Bo", 0.1, group="twins"), talk("Cy", 0.1, group="twins"))
    _, found, _ = run("--json")
    assert (found["conversations"], found["good_calls"]) == (2, 5)


def test_the_same_words_with_other_call_ids_are_another_conversation(run):
    write(talk("Ada", 0.1), json.loads(json.dumps(talk("Ada", 0.1)).replace("call_0", "call_9")))
    assert run("--json")[1]["conversations"] == 2


def test_a_label_or_a_line_of_the_proxys_log_is_about_its_last_calls(run):
    write(talk("Ada", 1.0, 0.1, label={"action": "proceed"}))
    Journal(Path("log")).write(talk("Bo", 1.0, 0.1), Decision(action="ask"))
    _, found, _ = run("--json")
    assert (found["good_calls"], found["hard_rules"]) == (2, [])


def test_a_later_label_outranks_the_same_call_in_a_transcript(run):
    write(talk("Ada", 0.1, 0.9), talk("Ada", 0.1, 0.9, label={"action": "ask"}))
    _, report, _ = run("--json")
    assert (report["good_calls"], report["bad_calls"]) == (1, 1)


def test_every_fault_in_the_log_is_listed_and_nothing_is_written(run):
    ninety_nine({"messages": 3}, talk("a", 0.1, label={"action": "ask", "mising": []}), talk("b", 0.1, label="good"))
    status, out, err = run()
    assert (status, out, FILE.exists()) == (2, "", False)
    assert re.findall(r"log:(\d+): ", err) == ["100", "101", "102"]
    assert "label.mising: no such key" in err


@pytest.mark.parametrize(
    ("record", "cause"),
    [({"messages": [user("Hello.")]}, "no good tool calls"), (talk("a", 0.1), "log:1: the policy failed")],
)
def test_what_cannot_be_measured_is_an_error(run, record, cause, monkeypatch):
    monkeypatch.setattr(NeverAsk, "assess", lambda *_: 1 / 0)
    write(record)
    status, _, err = run()
    assert (status, FILE.exists()) == (2, False)
    assert cause in err


@pytest.mark.parametrize("rate", ["2", "0", "2%", "nan"])
def test_the_rate_is_a_share(run, rate, capsys):
    with pytest.raises(SystemExit):
        run("--max-needless", rate)
    assert "such as 0.02 for 2%" in capsys.readouterr().err


def test_a_threshold_is_for_calls_and_for_its_own_policy():
    assert action(0.3, threshold=0.2) == "ask"
    assert action(0.3, threshold=0.2, calibrated_for="grounded:0badc0de") == "proceed"
    assert action(0.3, threshold=0.2, tools={"pay": ToolRule(strictness="lenient")}) == "proceed"
    assert Clarifier(Settings(threshold=0.2), policy=POLICY).check([user("Book it.")]).action == "proceed"


def test_a_changed_checker_keeps_the_threshold_and_says_so(run, monkeypatch):
    def notes(added=""):
        FILE.write_text(FILE.read_text() + added)
        decision = Clarifier.from_file(policy=POLICY).check(talk("new", 0.9)["messages"])
        assert decision.action == "proceed"
        return decision.notes

    ninety_nine()
    run()
    assert notes() == notes('[tools.pay.parameters]\nx = { label = "sum" }\n') == ()
    assert notes('y = { source = "user" }\n') == (STALE,)
    run()
    assert notes() == ()
    monkeypatch.setattr(NeverAsk, "thresholds", {"balanced": 0.51})
    assert notes() == (STALE,)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_rest_of_the_file_stays_as_it_was(encoding, newline):
    head, tail = '# Ours\nstrictness = "strict"  # Zoë\'s\n', "\n# Money\n[tools.pay]\nskip = true\n"
    Path("real.toml").write_text(head + tail, encoding, newline=newline)
    Path("real.toml").chmod(0o640)
    FILE.symlink_to("real.toml")
    write_threshold(FILE, 0.5, "grounded:1", "first")
    write_threshold(FILE, 0.25, "grounded:2", "second")
    added = 'threshold = 0.25\ncalibrated_for = "grounded:2" # second\n'
    assert FILE.read_bytes() == (head + added + tail).replace("\n", newline).encode(encoding)
    assert (FILE.is_symlink(), FILE.stat().st_mode & 0o777, len(list(Path().iterdir()))) == (True, 0o640, 2)


@pytest.mark.parametrize(
    "text", ["", "# No end", "[tools.pay]\nskip = true", "tools.pay.skip = true", 'model = """\n[a]"""']
)
def test_any_layout_takes_a_threshold(text):
    FILE.write_text(text)
    before = read_settings(FILE)
    write_threshold(FILE, 0.5, "grounded:1", "remark")
    assert read_settings(FILE) == replace(before, threshold=0.5, calibrated_for="grounded:1")
    assert text in FILE.read_text()


def test_a_file_that_cannot_be_written_is_named_with_the_threshold():
    with pytest.raises(InputError, match=r"nowhere/a.toml: cannot write the threshold of 0.5: No such file"):
        write_threshold(Path("nowhere/a.toml"), 0.5, "grounded:1", "remark")


def test_the_example_in_the_docs_prints_this_but_for_its_figures(capsys):
    def shape(text):
        return re.sub(r" +", " ", re.sub(r"\d+\.\d+", "#", re.sub(r"(?s)hard rule .*?\n\n", "", text)))

    command, shown = re.search(r"(?s)```output\n\$ (.*?)\n(.*?)```", (ROOT / "docs/calibrate.md").read_text()).groups()
    Path("tests").symlink_to(ROOT / "tests")
    assert main(shlex.split(command)[1:]) == 0
    assert shape(capsys.readouterr().out) == shape(shown)
    clarifier = Clarifier.from_file()
    rows = map(json.loads, Path(shlex.split(command)[2]).read_text().splitlines())
    good = [clarifier.check(row["messages"], row["tools"]) for row in rows if row["label"]["action"] == "proceed"]
    assert sum(decision.action != "proceed" for decision in good) + 1 <= 0.1 * (len(good) + 1)
    assert not any(STALE in decision.notes for decision in good)
