"""What a review lists, proposes and writes."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from askfirst import Clarifier, Decision, Finding, InputError, Settings
from askfirst.cli import main
from askfirst.core.conversation import Conversation, Message
from askfirst.formats.labels import read_proposals
from askfirst.formats.settings import read_settings
from askfirst.journal import Journal
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.review import index
from askfirst.proxy.review.changes import Change, applied, written_into
from askfirst.proxy.review.listing import Filters
from askfirst.proxy.review.review import Review
from askfirst.proxy.review.shelf import Shelf
from tests.chat import assistant, call, result, user
from tests.forms.runs import LOGS
from tests.review.logs import CHECKER, NOT_CHECKED, TOOLS, good, invented_ticket, logged, talk, usual_zone, write

FILE = Path("askfirst.toml")
FREE_ZONE = Change("renew_permit", parameter="zone")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load():
    return Clarifier(replace(read_settings(FILE) if FILE.exists() else Settings(), encoder=False))


def opened(*records, settings_file=FILE):
    review = Review(write("log", records) if records else Path("log"), load, settings_file)
    review.index.wait()
    return review


def overview(review, **filters):
    return review.overview(Filters(**filters), 0, 50)


def lines(review, **filters):
    return [row["line"] for row in overview(review, **filters)["rows"]]


def stop(review, at):
    row = overview(review)["rows"][at]
    return review.stop(row["number"], row["digest"])


def mark(review, *marks):
    for row, each in zip(overview(review)["rows"], marks, strict=False):
        review.mark(row["digest"], each)
    return review


@pytest.mark.parametrize("form", [logged, dict])
def test_stops_are_counted_and_filtered_in_either_kind_of_log(form, monkeypatch):
    monkeypatch.setattr(index, "_JUDGED_AT_ONCE", 2)
    swapped = talk("Pay fine TK-48213.", "pay_fine", ticket="TK-48231")
    review = mark(opened(*map(form, (good(1), usual_zone(1), invented_ticket(1), swapped, good(2)))), "wrong")
    found = overview(review, tool="pay_fine")
    assert (found["stage"], found["tally"]["calls"], found["tally"]["stopped"]) == ("done", 5, 3)
    assert found["counts"]["tool"] == {"pay_fine": 2, "renew_permit": 1}
    assert found["counts"]["action"] == {"ask": 1, "retry": 1}
    assert (found["counts"]["mark"], found["counts"]["overall"]) == ({"open": 2}, {"wrong": 1, "open": 2})
    assert [lines(review, action="ask"), lines(review, rule="mistyped"), lines(review, mark="wrong")] == [
        [2, 3],
        [4],
        [2],
    ]
    assert lines(opened(), mark="open") == [3, 4]
    page = review.overview(Filters(), 1, 1)
    assert ([row["line"] for row in page["rows"]], page["has_more"]) == ([3], True)


def test_every_call_of_a_transcript_is_judged_once_however_often_it_is_repeated():
    first = invented_ticket(1)
    finished = first | {"messages": [*first["messages"], result("Paid."), *usual_zone(1)["messages"], assistant("Ok.")]}
    found = overview(opened(first, finished))
    assert (found["tally"]["calls"], [row["tools"] for row in found["rows"]]) == (2, [("pay_fine",), ("renew_permit",)])


def test_a_bad_line_costs_only_itself_and_what_was_not_checked_is_no_stop():
    damaged = logged(invented_ticket(2))
    damaged["decision"]["findings"][0]["risk"] = "high"
    failed = replace(NOT_CHECKED, action="decline")
    unchecked = [logged({"messages": [user("Book it.")]}, NOT_CHECKED), logged(invented_ticket(3), failed)]
    found = overview(opened('{"messages": [', damaged, *unchecked, logged(invented_ticket(1))))
    assert [row["line"] for row in found["rows"]] == [5]
    assert [found["tally"][name] for name in ("stopped", "unchecked", "unreadable")] == [1, 2, 2]
    assert [fault.split(": ")[0] for fault in found["faults"]] == ["log:1", "log:2"]


def test_the_logged_decision_is_shown_with_todays_where_that_differs():
    then = CHECKER.check(**invented_ticket(1))
    records = logged(invented_ticket(1)), logged(good(1), then), logged(usual_zone(1), Decision(action="proceed"))
    review = opened(*records)
    shown = [stop(review, at) for at in range(3)]
    assert [(each["action"], each["today"] and each["today"]["action"]) for each in shown] == [
        ("ask", None),
        ("ask", "proceed"),
        ("proceed", "ask"),
    ]
    assert (overview(review)["tally"]["stopped"], lines(review, action="today")) == (2, [3])
    assert lines(opened(settings_file=None)) == [1, 2]


@pytest.mark.parametrize("damaged", [None, 0, 1, 2])
def test_a_log_of_version_2_is_reviewed_and_a_damaged_line_costs_no_other(damaged):
    journal, messages = Journal("log"), []
    for n in range(3):
        messages += invented_ticket(n)["messages"]
        journal.write({"messages": messages, "tools": TOOLS}, CHECKER.check(**invented_ticket(n)))
        messages.append(result("The office is closed."))
    written = Path("log").read_text().splitlines()
    review = opened(*(line[:-40] if at == damaged else line for at, line in enumerate(written)))
    assert lines(review) == [at + 1 for at in range(3) if at != damaged]
    assert [message["role"] for message in stop(review, -1)["transcript"]][:3] == ["user", "assistant", "tool"]
    mark(review, "wrong", "right")
    write("log", written)
    assert [each.label.action for each in read_proposals("log") if each.label] == ["proceed", "stop"]


@pytest.mark.parametrize("form", LOGS)
def test_each_call_of_any_form_of_log_is_listed_once_and_its_mark_is_read(form):
    FILE.write_text("tools.find.confirm = true\n")
    review = mark(opened(*LOGS[form]), "right", "wrong")
    assert (overview(review)["tally"]["calls"], overview(review)["faults"]) == (2, [])
    assert stop(review, 0)["transcript"][-1]["calls"][0]["name"] == "find"
    assert [each.label.action for each in read_proposals("log")] == ["stop", "proceed"]


def test_a_worker_that_is_behind_reads_the_log_again():
    behind = opened(logged(usual_zone(1)))
    row = overview(opened(logged(usual_zone(1)), logged(invented_ticket(1))))["rows"][1]
    assert overview(behind)["is_outdated"]
    with pytest.raises(ProxyError, match="still being read"):
        behind.stop(row["number"], row["digest"])
    behind.index.wait()
    assert behind.stop(row["number"], row["digest"])["line"] == 2


def test_conversations_that_share_a_beginning_are_kept_once():
    shelf, turns = Shelf(), [Message("user", f"{n} " * 2000, position=n) for n in range(100)]
    places = [shelf.put(Conversation(tuple(map(replace, turns[:end])))) for end in range(1, 101)]
    assert shelf.get(places[41])[0].messages == tuple(turns[:42])
    assert places[-1] < 1.2 * sum(len(turn.text) for turn in turns)


def test_a_preview_is_what_writing_then_does():
    FILE.write_text(ours := "# Ours\nmax_questions = 2\n")
    guessed_plate = talk("Renew my permit in zone ZN-61.", "renew_permit", plate="ZX-9075", zone="ZN-61")
    records = usual_zone(1), usual_zone(2), guessed_plate, usual_zone(3), invented_ticket(1), *map(good, range(12))
    review = mark(opened(*records), "wrong", "wrong", "right")
    assert review.proposals()["changes"] == [vars(FREE_ZONE) | {"wrong": 2, "right": 0}]
    preview = review.preview([FREE_ZONE])
    effects = {name: (each["before"], each["after"]) for name, each in preview["effects"].items()}
    before, after = effects.pop("twins")
    assert effects == {"wrong": (2, 0), "right": (1, 1), "open": (1, 0)}
    assert 0 < after < before
    assert FILE.read_text() == ours
    review.write([FREE_ZONE], preview["seal"])
    assert FILE.read_text() == ours + "".join(f"{line[1:]}\n" for line in preview["diff"] if line[0] == "+")
    assert (stop(review, 0)["today"]["action"], review.proposals()["gone"]) == ("proceed", 2)
    assert lines(opened()) == [3, 5]


def test_a_setting_that_loses_a_right_stop_says_so():
    (change,) = mark(opened(usual_zone(1), usual_zone(2)), "wrong", "right").proposals()["changes"]
    assert (change["wrong"], change["right"]) == (1, 1)


def test_a_rule_is_switched_off_where_the_value_was_given():
    review = mark(opened(talk("Pay fine TK-48213.", "pay_fine", ticket="TK-48231")), "wrong")
    assert [(each["tool"], each["rule"]) for each in review.proposals()["changes"]] == [("pay_fine", "mistyped")]


def test_a_second_looks_stop_can_be_switched_off_though_it_is_not_replayed():
    finding = Finding(call=0, tool="renew_permit", rule="second_look", action="decline", state="conflict")
    review = mark(opened(logged(good(1), Decision(action="decline", findings=(finding,)))), "wrong")
    assert [each["rule"] for each in review.proposals()["changes"]] == ["second_look"]


@pytest.mark.parametrize(
    ("settings", "record"),
    [
        ('tools.renew_permit.parameters.zone.source = "user"', usual_zone(1)),
        ("tools.renew_permit.confirm = true", good(1)),
        ("", {"messages": [user("Pay my fine."), call("*", ticket_id="TK-90731")]}),
    ],
)
def test_nothing_is_proposed_against_the_teams_own_settings_or_for_a_tool_named_like_a_glob(settings, record):
    FILE.write_text(settings)
    found = mark(opened(record), "wrong").proposals()
    assert (found["changes"], found["beyond"]) == ([], 1)


def test_nothing_is_written_unseen_or_by_the_proxy():
    review = mark(opened(usual_zone(1)), "wrong")
    seal = review.preview([FREE_ZONE])["seal"]
    FILE.write_text("max_questions = 1\n")
    with pytest.raises(InputError, match="has changed since the preview"):
        review.write([FREE_ZONE], seal)
    with pytest.raises(ProxyError, match="does not change its own settings"):
        opened(settings_file=None).write([FREE_ZONE], seal)
    assert FILE.read_text() == "max_questions = 1\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# a\n[tools.pay]\nconfirm = true # b\n\n# c\n[tools.other]\nskip = true",
        '[tools.pay]\nignore = [\n  "stale", # a\n]\n[tools.pay.parameters]\n"to.iban" = { label = "IBAN" } # b\n',
        'tools.pay.confirm = true # a\ntools.pay.parameters."to.iban".label = "IBAN"\n',
        "tools = { pay = { confirm = true } } # a\n",
        '[tools]\npay = { ignore = ["stale"] } # a\n',
        '[tools.pay.parameters.x]\nsource = "user"\n[wording.en] # a\n[tools."p*"]\nconfirm = true\n',
    ],
)
def test_any_layout_takes_the_changes_and_keeps_its_comments(text):
    changes = [Change("pay", rule="mistyped"), Change("pay", parameter="to.iban"), Change('a."b"', rule="stale")]
    FILE.write_text(text)
    before = read_settings(FILE)
    FILE.write_text(edited := written_into(text, changes))
    assert read_settings(FILE) == applied(before, changes)
    assert edited.count("#") == text.count("#")
    assert ("# c\n[tools.other]" in edited) == ("# c" in text)
    assert tomllib.loads(written_into(edited, changes)) == tomllib.loads(edited)


def test_the_review_lists_just_what_calibrate_waits_for(capsys):
    def calibrated():
        status = main(["calibrate", "log", "--no-encoder", "--max-needless", "0.1", "--json"])
        return status, json.loads(capsys.readouterr().out)

    let_through = logged(invented_ticket(2), Decision(action="proceed"))
    review = opened(*map(logged, map(good, range(20))), logged(invented_ticket(1)), let_through)
    status, found = calibrated()
    assert (status, found["unreviewed_calls"], len(lines(review)), FILE.exists()) == (1, 2, 2, False)
    mark(review, "right", "right")
    status, found = calibrated()
    assert (status, found["bad_calls"], found["after"]["bad_stopped"], found["twins"]) == (0, 2, 1, 20)


@pytest.mark.parametrize(("log", "cause"), [("-", "needs a file"), (".", "needs a file"), ("gone", "No such file")])
def test_what_cannot_be_reviewed_is_refused_at_once(log, cause, capsys):
    assert main(["review", log]) == 2
    assert cause in capsys.readouterr().err
