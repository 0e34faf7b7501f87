"""Settings, overrides, secrets, failures and concurrency."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

from askfirst import Clarifier, Finding, ParameterRule, Settings, ToolRule
from askfirst.clarifier.wording import Wording
from askfirst.policies.grounded import NO_READER, GroundedPolicy
from tests.chat import assistant, call, calls, result, system, tool, user

TRACK = tool("track_order", "Track an order", order_id="Order number")
MEET = tool("schedule_meeting", "Schedule a meeting", start="Start, ISO 8601")
INVENTED = [user("Track my order."), call("track_order", order_id="QH-77310")]
LOOKED_UP = [user("Track my order."), call("last_order"), result({"id": "QH-77310"}), INVENTED[-1]]


def check(messages, *tools, **settings):
    return Clarifier(Settings(encoder=False, **settings)).check(messages, tools)


def order_rule(**rule):
    return {"track_order": ToolRule(parameters={"order_id": ParameterRule(**rule)})}


def decide(messages, definition, rules):
    return Clarifier(Settings(encoder=False, tools=rules)).check(messages, [definition])


def test_a_skipped_tool_is_not_judged():
    decision = decide(INVENTED, TRACK, {"track_order": ToolRule(skip=True)})
    assert (decision.action, [finding.rule for finding in decision.findings]) == ("proceed", ["skipped"])


@pytest.mark.parametrize(
    ("source", "invented", "looked_up"),
    [(None, "ask", "proceed"), ("user", "ask", "ask"), ("context", "ask", "proceed"), ("free", "proceed", "proceed")],
)
def test_a_source_says_who_may_supply_a_value(source, invented, looked_up):
    actions = [decide(messages, TRACK, order_rule(source=source)).action for messages in (INVENTED, LOOKED_UP)]
    assert actions == [invented, looked_up]


def test_text_from_the_user_may_not_be_composed():
    note = tool("leave_note", "Leave a note", text="The note")
    messages = [user("Leave a note."), call("leave_note", text="Back in five minutes")]
    rules = {"leave_note": ToolRule(parameters={"text": ParameterRule(source="user")})}
    assert [decide(messages, note, each).action for each in ({}, rules)] == ["proceed", "ask"]


def test_a_label_is_used_in_the_question():
    assert decide(INVENTED, TRACK, order_rule(label="receipt code")).question == "What is the receipt code?"


def test_a_tool_may_be_stricter_than_the_rest():
    shirt = tool("order_shirt", "Order a shirt", size={"enum": ["small", "medium", "large"]})
    messages = [user("Order a shirt for my niece."), call("order_shirt", size="large")]
    strict = {"order_shirt": ToolRule(strictness="strict")}
    assert check(messages, shirt, strictness="lenient").action == "proceed"
    assert check(messages, shirt, strictness="lenient", tools=strict).action == "ask"


@pytest.mark.parametrize(
    ("prompt", "settings"),
    [
        ("Today is 2027-03-10. The user's time zone is Asia/Tokyo.", {}),
        ("Today is 2027-03-10 (UTC+9).", {"timezone": "Europe/Oslo", "now": date(2020, 1, 1)}),
        ("Be brief.", {"timezone": "Asia/Tokyo", "now": datetime(2027, 3, 9, 20, tzinfo=UTC)}),
    ],
)
@pytest.mark.parametrize(
    ("start", "action"),
    [("2027-03-10T23:00:00Z", "proceed"), ("2027-03-11T08:00:00+09:00", "proceed"), ("2027-03-11T08:00:00Z", "retry")],
)
def test_the_clock_comes_from_the_prompt_or_the_settings(prompt, settings, start, action):
    messages = [system(prompt), user("Schedule a meeting tomorrow at 8am."), call("schedule_meeting", start=start)]
    assert check(messages, MEET, **settings).action == action


@pytest.mark.parametrize(
    "now", [date.min, date.max, datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)], ids=str
)
@pytest.mark.parametrize(
    "start",
    ["0001-01-01", "9999-12-31T23:59:59-12:00", "2027-03-11T10:00Z", "", 10**400, 1e308],
    ids=lambda v: str(v)[:12],
)
def test_the_ends_of_the_calendar_are_checked(now, start):
    text = "Schedule a meeting in 5 business days or next week, 99999999999999 days later at 5pm Tokyo time."
    for zone in ("Asia/Tokyo", "America/Lima"):
        assert check([user(text), call("schedule_meeting", start=start)], MEET, now=now, timezone=zone).checked


@pytest.mark.parametrize("piece", ["5 and 6 pm May 3 ", "7 or 8 ", ".....", "     ", "Bob met Al "])
def test_a_long_repetitive_message_is_checked(piece):
    messages = [user(piece * 3000), call("record", count=7, day="2027-05-03", who="Bob")]
    assert check(messages, tool("record", "Record", count={}, day={}, who={})).checked


def test_thousands_of_items_are_checked():
    tag = tool("tag_items", "Tag items", ids={"type": "array", "items": {"type": "string"}})
    ids = [f"IT-{n}" for n in range(1000, 4000)]
    decision = check([user(f"Tag items {' '.join(ids)}"), call("tag_items", ids=ids)], tag)
    assert (decision.action, decision.checked) == ("proceed", True)
    assert check([user(f"Tag items {' '.join(ids)}"), call("tag_items", ids=[*ids, 5])], tag).action == "retry"


@pytest.mark.parametrize("passed", ["plum-4471-oak", "plum-4417-oak", "made-up-99", 4471, None])
@pytest.mark.parametrize("last_words", ["Go on.", "Forget it, plum-4471-oak is not mine, cancel everything."])
def test_secrets_never_appear_in_a_decision(passed, last_words):
    login = tool("log_in", "Log in", account_id="Account", password="Password", note="A note")
    arguments = {"account_id": "ac-1000-xyz", "password": passed, "note": f"used {passed}"}
    messages = [user("Log in, my password is plum-4471-oak"), assistant("Now?"), user(last_words)]
    written = json.dumps(check([*messages, call("log_in", **arguments)], login).to_dict())
    assert "4471" not in written
    assert not passed or str(passed) not in written


def test_evidence_points_past_accents_and_emoji():
    text = "İyi günler 🙂 — track order qh 77310, ßitte"
    (evidence,) = check([system("Hi"), user(text), INVENTED[-1]], TRACK).findings[-1].evidence
    assert (evidence.message, text[evidence.start : evidence.end]) == (1, "qh 77310")


def test_asking_outranks_retrying():
    batch = calls(("track_order", "{broken"), ("track_order", {"order_id": "QH-77310"}))
    decision = check([user("Track my orders."), batch], TRACK)
    assert (decision.action, decision.missing, decision.feedback) == ("ask", ("order_id",), None)


def test_a_check_without_the_reader_says_so():
    assert check(INVENTED, TRACK).notes == (NO_READER,)


def test_a_check_with_the_reader_has_no_notes():
    assert Clarifier().check(INVENTED, [TRACK]).notes == ()


@pytest.mark.parametrize("on_error", ["proceed", "decline"])
def test_a_failing_policy_gives_an_unchecked_decision(on_error, monkeypatch, caplog):
    def fail(*_):
        raise RuntimeError("private words")

    monkeypatch.setattr(GroundedPolicy, "assess", fail)
    decision = check(INVENTED, TRACK, on_error=on_error)
    assert (decision.action, decision.checked) == (on_error, False)
    assert decision.reason == "the policy failed with RuntimeError"
    assert (decision.refusal is not None) == (on_error == "decline")
    assert "private words" not in caplog.text


@pytest.mark.parametrize(("name", "action"), [("track_order", "proceed"), ("delete_order", "decline")])
def test_by_default_a_failing_policy_stops_only_what_cannot_be_taken_back(name, action, monkeypatch):
    monkeypatch.setattr(GroundedPolicy, "assess", lambda *_: 1 / 0)
    decision = check(
        [user("Do it."), call(name, order_id="QH-77310")], tool(name, f"{name[:-6]} an order", order_id="Order number")
    )
    assert (decision.action, decision.checked) == (action, False)


def test_threads_and_tasks_agree_with_one_by_one():
    clarifier = Clarifier(Settings(encoder=False))
    chats = [[user(f"Track order QH-{77300 + n % 20} by Friday."), INVENTED[-1]] for n in range(60)]

    async def gathered():
        return await asyncio.gather(*(clarifier.acheck(chat, [TRACK]) for chat in chats))

    with ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(lambda chat: clarifier.check(chat, [TRACK]), chats))
    assert threaded == asyncio.run(gathered()) == [clarifier.check(chat, [TRACK]) for chat in chats]
    assert {decision.action for decision in threaded} == {"proceed", "retry"}


@pytest.mark.parametrize(
    ("rule", "label", "choices", "question"),
    [
        ("unsupported", "dietary needs", (), "Could you tell me the dietary needs?"),
        ("unsupported", "size", ("S", "M", "L"), "Which size would you like: S, M or L?"),
        ("withdrawn", "date", (), "What should the date be instead?"),
        ("ambiguous", "room ID", ("Ash", "Elm"), "Which room do you mean: Ash or Elm?"),
        ("ambiguous", "ID of the room to book", ("Ash", "Elm"), "Which room do you mean: Ash or Elm?"),
    ],
)
def test_questions_are_plain(rule, label, choices, question):
    assert Wording(Settings()).question([Finding(rule=rule, label=label, choices=choices)]) == question


@pytest.mark.parametrize("length", [9, 11, 13, 14, 16, 19, 24])
@pytest.mark.parametrize("is_looked_up", [False, True])
@pytest.mark.parametrize("off_by", [0, 1])
def test_a_long_number_must_agree_to_its_last_digit(length, is_looked_up, off_by):
    number = int("738291645012987364510274"[:length])
    close = tool("close_account", "Close an account", account={"type": "integer", "description": "The account"})
    found = [user("Close my account."), call("find_account"), result({"account": number})]
    said = found if is_looked_up else [user(f"Close account {number}.")]
    decision = check([*said, call("close_account", account=number + off_by)], close)
    assert (decision.findings[0].rule in ("stated", "reworded", "tool_result")) == (not off_by)
