"""What cannot be read excuses only what it could have supplied, and size hides nothing within the limits."""

import random

import pytest

import askfirst
from askfirst import Clarifier, Settings
from askfirst.core.limits import MAX_VALUES
from tests.chat import assistant, call, result, tool, user

AMOUNT = {"type": "number", "description": "Amount"}
PAY = tool("pay_invoice", "Pay an invoice", iban="IBAN", amount=AMOUNT)
PAYMENT = call("pay_invoice", iban="DE02120300000000202051", amount=84.6)
IDS = {"type": "array", "items": {"type": "string"}}
TAG = tool("tag_items", "Tag items", ("label",), ids=IDS, label="Label")
REFUND = tool("refund_order", "Refund an order", order_id="ID of the order", amount=AMOUNT)


def with_image(text):
    return user([{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": "data:,"}}])


@pytest.mark.parametrize("since", [[], [assistant("From your main account?"), user("Yes.")]])
def test_a_value_that_may_be_in_an_image_is_unverified_and_not_checked(since):
    decision = askfirst.check([with_image("Pay this invoice."), *since, PAYMENT], [PAY])
    assert (decision.action, decision.checked) == ("proceed", False)
    assert {finding.rule for finding in decision.findings} == {"unverified"}


def test_an_image_from_an_earlier_task_excuses_nothing():
    messages = [with_image("What bird is this?"), assistant("A wren."), user("Pay the plumber's invoice."), PAYMENT]
    assert askfirst.check(messages, [PAY]).action == "ask"


def test_an_image_does_not_excuse_a_value_that_the_user_gave_otherwise():
    assert askfirst.check([with_image("Pay 50 euros of this invoice."), PAYMENT], [PAY]).action == "retry"


@pytest.mark.parametrize(("output", "action"), [("42", "ask"), ("DE02120300000000202051 84.60", "proceed")])
def test_the_result_of_a_providers_own_tool_is_evidence_and_no_excuse(output, action):
    blocks = [
        {"type": "server_tool_use", "id": "s1", "name": "code_execution", "input": {}},
        {"type": "code_execution_tool_result", "tool_use_id": "s1", "content": {"stdout": output}},
        {"type": "text", "text": "Done."},
    ]
    decision = askfirst.check([user("Run it."), assistant(blocks), user("Pay the invoice."), PAYMENT], [PAY])
    assert (decision.action, decision.checked) == (action, True)


def test_the_last_of_many_values_is_traced():
    ids = [f"IT-{n}" for n in range(1000, 1400)]
    decision = askfirst.check([user(f"Tag {' '.join(ids)}"), call("tag_items", ids=[*ids, "ZX-90210"])], [TAG])
    assert [finding.path for finding in decision.findings if finding.action != "proceed"] == ["ids[400]"]


def test_a_correction_is_found_among_many_values():
    ids = [f"IT-{n}" for n in range(1000, 1100)]
    turns = [
        user(f"Tag {' '.join(ids)} with the label Autumn."),
        assistant("Autumn, right?"),
        user("No, make it Winter."),
    ]
    assert askfirst.check([*turns, call("tag_items", ids=ids, label="Autumn")], [TAG]).action == "retry"
    assert askfirst.check([*turns, call("tag_items", ids=ids, label="Winter")], [TAG]).action == "proceed"


@pytest.mark.parametrize("on_error", ["proceed", "decline"])
def test_past_the_limit_the_decision_is_unchecked_and_follows_on_error(on_error):
    messages = [user("Tag them."), call("tag_items", ids=["a"] * (MAX_VALUES + 1))]
    decision = Clarifier(Settings(on_error=on_error)).check(messages, [TAG])
    assert (decision.action, decision.checked) == (on_error, False)
    assert f"{MAX_VALUES:,}" in decision.reason


def test_a_missing_argument_is_found_even_past_the_limit():
    needs_label = tool("tag_items", "Tag items", ids=IDS, label="Label")
    messages = [user("Tag them."), call("tag_items", ids=["a"] * (MAX_VALUES + 1))]
    assert askfirst.check(messages, [needs_label]).missing == ("label",)


@pytest.fixture(scope="module")
def orders():
    draw = random.Random(0)
    names = ("".join(draw.choices("bdfgklmnprstvz", k=3) + draw.choices(["ander", "ova", "etti"])) for _ in range(5000))
    return [
        {"order_id": f"OR-{70000 + n}", "customer": f"Kim {name.title()}", "amount": draw.randrange(500, 99999) / 100}
        for n, name in enumerate(list(dict.fromkeys(names))[:1000])
    ]


def as_csv(rows):
    return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])


@pytest.mark.parametrize("written", [list, as_csv])
@pytest.mark.parametrize("at", [0, 201, 500, 998])
def test_every_row_of_a_long_result_is_read(orders, written, at):
    def refund(row):
        start = [user(f"Refund {orders[at]['customer']}'s order."), call("list_orders"), result(written(orders))]
        return askfirst.check([*start, call("refund_order", order_id=row["order_id"], amount=row["amount"])], [REFUND])

    assert refund(orders[at]).risk == 0
    assert refund(orders[at + 1]).action == "retry"


@pytest.mark.parametrize("role", ["user", "tool"])
def test_an_amount_and_a_date_are_found_in_the_middle_of_a_long_contract(role):
    clauses = "The parties agree to act in good faith. " * 2000
    contract = f"{clauses}A deposit of $4,250.75 is due on 14 June 2027. {clauses}"
    schedule = tool("schedule_deposit", "Schedule a deposit", amount=AMOUNT, date="Date, YYYY-MM-DD")
    given = [user(contract)] if role == "user" else [call("read_contract"), result(contract)]
    messages = [user("Schedule the deposit."), *given, call("schedule_deposit", amount=4250.75, date="2027-06-14")]
    cited = [finding.evidence[0] for finding in askfirst.check(messages, [schedule]).findings]
    assert [contract[each.start : each.end] for each in cited] == ["4,250.75", "14 June 2027"]


SHIP = tool("ship", "Ship the parcel", method={"type": "string", "enum": ["post", "locker"]})
SHIP["function"]["parameters"] |= {
    "if": {"properties": {"method": {"const": "locker"}}},
    "then": {"properties": {"locker_id": {"type": "string"}}, "required": ["locker_id"]},
    "else": {"properties": {"street": {"type": "string"}}},
}


@pytest.mark.parametrize(
    ("words", "arguments", "action"),
    [
        ("Ship it to locker LK-14.", {"method": "locker", "locker_id": "LK-14"}, "proceed"),
        ("Ship it by post to Mill Lane.", {"method": "post", "street": "Mill Lane"}, "proceed"),
        ("Ship it to a locker.", {"method": "locker"}, "ask"),
        ("Ship it by post.", {"method": "post", "speed": "post"}, "retry"),
    ],
)
def test_properties_under_if_and_then_are_known(words, arguments, action):
    assert askfirst.check([user(words), call("ship", **arguments)], [SHIP]).action == action


@pytest.mark.parametrize(("words", "action"), [("Clear my nickname.", "proceed"), ("Set my nickname.", "ask")])
def test_an_empty_string_may_be_meant(words, action):
    nickname = tool("set_nickname", "Set the nickname", nickname="Nickname")
    assert askfirst.check([user(words), call("set_nickname", nickname="")], [nickname]).action == action
