"""Globs, rules that are switched off, and names that match nothing."""

import re
from importlib.resources import files

import pytest
from pydantic import BaseModel

from askfirst import Clarifier, InputError, ParameterRule, Settings, ToolRule
from askfirst.checker import exact, hints
from askfirst.clarifier.clarifier import first_look, load
from askfirst.clarifier.threshold import stamp
from askfirst.core.rules import IGNORABLE, SUPPORTING
from askfirst.formats.messages import read_conversation
from tests.chat import assistant, call, calls, tool, user

DATE = {"type": "string", "format": "date"}
TOOLS = [
    tool("book_visit", "Book a visit", day=DATE),
    tool("move_visit", "Move the visit", day=DATE),
    tool("renew_permit", "Renew a parking permit", plate="Licence plate"),
    tool("delete_account", "Delete the account"),
]
TOMORROW = [user("Book a visit for tomorrow."), call("book_visit", day="2027-03-11")]
INVENTED = [user("Renew my parking permit."), call("renew_permit", plate="ZX-9075")]
FREE = ParameterRule(source="free")


def clarifier(rules, **more):
    return Clarifier(Settings(encoder=False, tools=rules), **more)


@pytest.mark.parametrize(
    ("name", "effect"),
    [("orders.get", "read"), ("crm.get", "write"), ("orders.drop", "final"), ("orders.list_all", "read"), ("x", None)],
)
def test_the_closest_name_wins_in_any_order(name, effect):
    effects = {"orders.*": "final", "orders.list_*": "read", "get": "write", "orders.get": "read"}
    rules = [(key, ToolRule(effect=each)) for key, each in effects.items()]
    assert [Settings(tools=dict(each)).tool(name).effect for each in (rules, rules[::-1])] == [effect] * 2


def test_a_tools_own_table_keeps_what_a_glob_sets_unless_it_says_otherwise():
    wide = ToolRule(confirm=True, skip=True, ignore=("stale",), parameters={"iban": ParameterRule(source="user")})
    own = ToolRule(ignore=("no_clock",), parameters={"iban": ParameterRule(label="IBAN")})
    settings = Settings(tools={"pay_*": wide, "pay_bill": own, "pay_fee": ToolRule(confirm=False)})
    both = {"iban": ParameterRule(source="user", label="IBAN")}
    assert settings.tool("pay_bill") == ToolRule(confirm=True, ignore=("no_clock", "stale"), parameters=both)
    assert not settings.tool("pay_fee").confirm
    assert settings.tool("pay_rent") == wide


def test_a_glob_reaches_the_question():
    rule = ToolRule(parameters={"plate": ParameterRule(label="registration")})
    assert "registration" in clarifier({"renew_*": rule}).check(INVENTED, TOOLS).question


def test_a_rule_is_off_for_its_tool_alone():
    checker = clarifier({"book_visit": ToolRule(ignore=["no_clock"])})
    decision = checker.check(TOMORROW, TOOLS)
    assert (decision.action, decision.checked, decision.risk) == ("proceed", True, 0)
    assert "the settings switch this rule off" in decision.findings[0].detail
    assert (
        checker.check([user("Move it to tomorrow."), call("move_visit", day="2027-03-11")], TOOLS).action != "proceed"
    )
    assert checker.check([user("Book a visit."), TOMORROW[1]], TOOLS).action == "ask"


@pytest.mark.parametrize(
    ("rule", "proposal"),
    [("unknown_tool", call("renew_parking_permit", plate="ZX-9075")), ("schema", call("renew_permit", plate=9075123))],
)
def test_the_values_are_still_checked_past_a_rule_that_is_off(rule, proposal):
    decision = clarifier({"*": ToolRule(ignore=(rule,))}).check([INVENTED[0], proposal], TOOLS)
    assert [each.rule for each in decision.findings if each.action != "proceed"] == ["unsupported"]


def test_a_rule_on_the_whole_batch_is_off_only_if_every_tool_says_so():
    talk = [user("Renew the permit for KJ-4471."), assistant("Shall I renew it?"), user("No, forget it.")]
    checker, renew = (
        clarifier({"renew_permit": ToolRule(ignore=("cancelled",))}),
        ("renew_permit", {"plate": "KJ-4471"}),
    )
    for batch, is_stopped in ((calls(renew), False), (calls(renew, ("delete_account", {})), True)):
        findings = checker.check([*talk, batch], TOOLS).findings
        assert [each.action != "proceed" for each in findings if each.rule == "cancelled"] == [is_stopped]


def test_it_holds_under_another_policy():
    checker = clarifier({"renew_permit": ToolRule(ignore=("left_out",))}, policy="schema")
    assert checker.check([INVENTED[0], call("renew_permit")], TOOLS).action == "proceed"


@pytest.mark.parametrize(
    ("messages", "rule"),
    [
        (TOMORROW, "no_clock"),
        (INVENTED, "unsupported"),
        (INVENTED, "second_look"),
        ([user("What would happen if I deleted my account?"), call("delete_account")], "only_asked"),
    ],
)
def test_a_second_look_is_not_asked_about_what_is_switched_off(messages, rule):
    def subjects(rules):
        look = first_look(clarifier(rules), read_conversation(messages, TOOLS), has_model=True)[1]
        return look.matters if look else []

    assert subjects({})
    assert not subjects({"*": ToolRule(ignore=(rule,))})


def test_switching_a_rule_off_outdates_a_calibration():
    stamps = {stamp("grounded", load(clarifier({"pay": ToolRule(ignore=each)}))) for each in ((), ("stale",))}
    assert len(stamps) == 2


@pytest.mark.parametrize(
    ("ignore", "cause"),
    [
        (["no-clok"], "the nearest is 'no_clock'"),
        (["stated"], "never stops a call"),
        (["unconfirmed"], "set confirm instead"),
        ("no_clock", "must be a list"),
    ],
)
def test_what_cannot_be_ignored(ignore, cause):
    with pytest.raises(InputError, match=cause):
        ToolRule(ignore=ignore)


def test_the_names_of_the_rules_are_those_of_the_checker():
    sources = {
        name: files(room).joinpath(f"{name}.py").read_text("utf-8") for room in (exact, hints) for name in room.__all__
    }
    stopping = {name for name, text in sources.items() if re.search('"(untraced|unsettled|wrong|unwanted)"', text)}
    assert (stopping | {"second_look"}, sources.keys() - stopping) == (IGNORABLE, SUPPORTING)


@pytest.mark.parametrize("written", ["renew_permt", "renewPermit", "renwe_*"])
def test_a_slip_in_a_tools_name_draws_one_warning(caplog, written):
    checker = clarifier({written: ToolRule(confirm=True)})
    for tools in (TOOLS, TOOLS, [tool("renew_permit", "Renew it")]):
        checker.check(INVENTED, tools)
    assert caplog.messages == [f"the settings for {written!r} match no tool; the nearest is 'renew_permit'"]


def test_a_parameter_that_its_tool_lacks_draws_one_warning(caplog):
    checker = clarifier({"renew_permit": ToolRule(parameters={"registration": FREE, "plate": FREE})})
    for _ in range(2):
        checker.check(INVENTED, TOOLS)
    assert caplog.messages == [
        "the settings for 'renew_permit' name a parameter 'registration' that it does not have; the nearest is 'plate'"
    ]


def test_another_agents_tools_draw_no_warning(caplog):
    others = {name: ToolRule(skip=True) for name in ("cancel_visit", "look_visit", "delete_order", "crm.*")}
    clarifier({**others, "*": ToolRule(parameters={"reason": FREE})}).check(INVENTED, TOOLS)
    assert caplog.messages == []


class Part(BaseModel):
    sku: str
    parts: list["Part"] | None = None


class Order(BaseModel):
    items: list[Part]
    extras: dict[str, str]


@pytest.mark.parametrize(
    ("path", "is_there"),
    [("items", True), ("items.sku", True), ("items.parts.sku", True), ("extras.any", True), ("items.skew", False)],
)
def test_paths_are_followed_through_references_and_open_objects(caplog, path, is_there):
    clarifier({"Order": ToolRule(parameters={path: FREE})}).check(INVENTED, [Order])
    assert [each.endswith("'items.sku'") for each in caplog.messages] == ([] if is_there else [True])
