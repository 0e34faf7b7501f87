"""Good calls that must pass, and what is said when a doubt does stop one."""

import json
import unicodedata

import pytest

import askfirst
from askfirst import Clarifier, ParameterRule, Settings, ToolRule
from tests.chat import assistant, call, result, system, tool, user

COUNT = {"type": "integer", "description": "How many"}
LIST_PAYMENTS = tool("list_payments", "List recent payments", ("limit", "page"), limit=COUNT, page=COUNT)
REFUND = tool("refund_payment", "Refund a payment", payment_id="ID of the payment")
DELETE = tool("delete_account", "Delete the account")


def decide(tools, *turns, clarifier=askfirst):
    return clarifier.check([user(turn) if isinstance(turn, str) else turn for turn in turns], tools)


@pytest.mark.parametrize(
    ("words", "definition", "arguments"),
    [
        ("Refund my lunch.", LIST_PAYMENTS, {"limit": 50, "page": 2}),
        ("Refund my lunch.", tool("transfer_to_human_agents", "Hand over", summary="Summary"), {"summary": "Refund"}),
        ("Refund my lunch.", tool("update_plan", "Plan", status="Status"), {"status": "in_progress"}),
        ("Write up a report.", tool("write_file", "Write a file", path="Path"), {"path": "/srv/out/report.md"}),
        ("What's in the news?", tool("fetch", "Fetch a page", url="URL"), {"url": "https://www.bbc.com/news"}),
        ("How is Alphabet doing?", tool("get_quote", "Get a quote", symbol="Ticker"), {"symbol": "GOOGL"}),
        ("What's on?", tool("list_events", "List events", calendarId="Calendar"), {"calendarId": "primary"}),
        ("Check on po_88Kd21 in a bit.", tool("wait", "Wait", seconds=COUNT), {"seconds": 120}),
    ],
)
def test_steps_and_choices_of_the_agents_own_proceed(words, definition, arguments):
    decision = decide([definition, REFUND, DELETE], words, call(definition["function"]["name"], **arguments))
    assert decision.action == "proceed"


def test_a_look_up_is_still_stopped_for_a_fact_that_only_the_user_has():
    weather = tool("get_weather", "Get the weather", city="City")
    assert decide([weather, REFUND], "What's the weather like?", call("get_weather", city="Leeds")).action == "ask"


def test_an_id_that_a_tool_can_find_is_never_asked_of_the_user():
    turns = ("Refund my lunch.", call("refund_payment", payment_id="pay_7713"))
    assert decide([REFUND, LIST_PAYMENTS], *turns).action == "retry"
    assert decide([REFUND, LIST_PAYMENTS], turns[0], call("refund_payment")).action == "retry"
    assert decide([REFUND], *turns).action == "ask"


@pytest.mark.parametrize(
    ("source", "action"), [("user", "ask"), ("context", "ask"), ("system", "retry"), ("free", "proceed")]
)
@pytest.mark.parametrize("tools", [[REFUND], [REFUND, LIST_PAYMENTS]])
def test_the_settings_say_who_supplies_a_value(tools, source, action):
    rule = ToolRule(parameters={"payment_id": ParameterRule(source=source)})
    turns = ("Refund my lunch.", call("refund_payment", payment_id="pay_7713"))
    assert decide(tools, *turns, clarifier=Clarifier(Settings(tools={"refund_payment": rule}))).action == action


@pytest.mark.parametrize(("seats", "action"), [(7, "proceed"), (2, "retry")])
def test_two_more_than_five_is_seven(seats, action):
    tools = [tool("get_plan", "Get the plan"), tool("update_seats", "Set the number of seats", seats=COUNT)]
    turns = ("We need two more seats.", call("get_plan"), result({"seats": 5}), call("update_seats", seats=seats))
    assert decide(tools, *turns).action == action


def test_feedback_on_a_doubt_only_says_what_could_not_be_traced():
    hotels = tool("find_hotels", "Find hotels", ("district",), city="City", district="District")
    ticket = tool("rename_workspace", "Rename the workspace", name="Name")
    strict = Clarifier(Settings(threshold=0.002))
    decisions = [
        decide([hotels], "Hotels in Turin.", call("find_hotels", city="Turin", district="Centro"), clarifier=strict),
        decide([ticket, DELETE], "Delete Acme's account.", call("rename_workspace", name="Acme"), clarifier=strict),
    ]
    for decision in decisions:
        heading, line = decision.feedback.splitlines()
        assert "Fix" not in heading
        assert ": it could not be traced to " in line
        assert not any(words in line for words in ("leave", "instead", "delete_account"))


def test_a_made_up_tool_is_never_pointed_to_one_with_higher_stakes():
    decision = decide([DELETE], "My account is suspended.", call("select_account"))
    assert (decision.action, decision.feedback) == ("decline", None)


CUSTOMER = tool("suspend_customer", "Suspend a customer", customer_id="ID of the customer")


def asked_about(rows):
    listing = result([{"id": f"c_{n}71", "name": "Ann Lee", **row} for n, row in enumerate(rows)])
    return decide([CUSTOMER], "Suspend Ann Lee.", call("find"), listing, call("suspend_customer", customer_id="c_071"))


@pytest.mark.parametrize("field", ["password", "api_token", "national_id", "staff_notes", "email", "username", "misc"])
def test_a_question_shows_no_field_that_is_not_plainly_fit_to_show(field):
    decision = asked_about([{field: "hunter-22x"}, {field: "kitten-91q"}])
    assert decision.action == "ask"
    assert "hunter" not in decision.question and "kitten" not in json.dumps(decision.to_dict())


def test_a_question_tells_rows_apart_by_a_field_that_is():
    decision = asked_about([{"password": "hunter-22x", "city": "Leeds"}, {"password": "kitten-91q", "city": "Cork"}])
    assert decision.question == "Which customer do you mean: Ann Lee (Leeds) or Ann Lee (Cork)?"


@pytest.mark.parametrize("mark", ["\x1b[2J", "\n", "\u202e", "\x85", "\u2028"])
def test_no_control_character_reaches_a_question_or_feedback(mark):
    paint = tool("paint", "Paint the door", colour={"type": "string", "enum": [f"red{mark}", "blue"]})
    question = decide([paint], "Paint the door.", call("paint")).question
    (_, fault) = decide([paint], "Paint it blue.", call("paint", colour="blue", **{f"x{mark}": 1})).feedback.split("\n")
    assert not any(unicodedata.category(each) in ("Cc", "Cf", "Zl") for each in question + fault)


@pytest.mark.parametrize(
    ("words", "arguments", "missing"),
    [
        ("Book a table for 7 people.", {"guests": 7, "time": "19:00"}, ("time",)),
        ("Book a table for 7.", {"guests": 7, "time": "19:00"}, ("time",)),
        ("Book a table at 7.", {"guests": 7, "time": "19:00"}, ("guests",)),
        ("Book a table for 7 at 7.", {"guests": 7, "time": "19:00"}, ()),
    ],
)
def test_one_number_is_not_both_the_party_and_the_hour(words, arguments, missing):
    table = tool("book_table", "Book a table", guests={"type": "integer"}, time="Time, HH:MM")
    assert decide([table], words, call("book_table", **arguments)).missing == missing


@pytest.mark.parametrize("order", ["W5056519", "W5995614"])
def test_one_order_of_two_is_not_made_stale_by_the_other(order):
    cancel = tool("cancel_order", "Cancel an order", order_id="ID")
    turns = ("I ordered twice.", assistant("Cancel W5056519?"), "Cancel orders W5056519 and W5995614, made by mistake.")
    assert decide([cancel], *turns, call("cancel_order", order_id=order)).action == "proceed"


@pytest.mark.parametrize(("name", "is_stopped"), [("apply_discount", False), ("cancel_plan", True)])
def test_dont_cancel_calls_off_only_the_cancelling(name, is_stopped):
    tools = [tool("apply_discount", "Apply the retention discount"), tool("cancel_plan", "Cancel the plan")]
    turns = ("Cancel my plan.", assistant("I can offer 20% off. Still cancel?"), "don't cancel, I'll take the discount")
    assert (decide(tools, *turns, call(name)).action != "proceed") == is_stopped


def test_only_exact_rules_give_a_risk_of_0_or_1():
    tools = [tool("send_note", "Send a note", to="Name", body="Text", copies=COUNT, room="Room")]
    turns = (system("Be brief."), "Send Ann a note.", call("send_note", to="Ann", body="Hi", room="Aurora"))
    risks = {finding.rule: finding.risk for finding in decide(tools, *turns).findings}
    assert (risks.pop("stated"), risks.pop("left_out")) == (0, 1)
    assert risks.keys() == {"composed", "unsupported"}
    assert all(0 < risk < 1 for risk in risks.values())


@pytest.mark.parametrize(("start", "action"), [("2027-02-10", "proceed"), ("2027-06-10", "ask")])
def test_a_look_up_may_choose_how_far_back_to_look_but_not_a_day_to_come(start, action):
    listing = tool("list_bookings", "List bookings", start="First day, YYYY-MM-DD")
    turns = (system("Today is 2027-03-10."), "Show me the bookings.", call("list_bookings", start=start))
    assert decide([listing, REFUND], *turns).action == action


def test_the_ending_of_a_card_is_no_amount():
    pay = tool("pay_bill", "Pay the bill", amount={"type": "number", "description": "Amount"})
    assert decide([pay], "Pay the bill with my card ending in 4412.", call("pay_bill", amount=4412)).action != "proceed"


@pytest.mark.parametrize(
    ("words", "action"),
    [
        ("Tickets for screen 2", "proceed"),
        ("Book tickets in row 5, please.", "proceed"),
        ("Entradas para la sala 2", "proceed"),
        ("Tickets for 2, please.", "retry"),
        ("I need tickets for around 2", "retry"),
        ("The number of tickets is exactly 2", "retry"),
    ],
)
def test_a_number_that_labels_another_thing_overrides_no_default(words, action):
    booking = tool("book_tickets", "Book cinema tickets", ("tickets",), tickets={**COUNT, "default": 1})
    assert decide([booking], words, call("book_tickets", tickets=1)).action == action
