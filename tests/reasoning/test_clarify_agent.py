"""ClarifyAgent's logic, with a scripted model. Its quality on a real one is in the benchmarks."""

import pytest

from askfirst import Decision
from tests.chat import assistant, calls, user
from tests.proxy.permit import INVENTED, TOOLS, VAGUE

OPENING = [user("How do I get to the bank?")]
ASKED = [*OPENING, assistant("Which bank do you mean?")]
WHICH = "Do you mean the river bank or a branch?"


def slot(name, state, latest="", earlier=""):
    return {"name": name, "state": state, "latest": latest, "earlier": earlier}


def reading(persona, *slots, **more):
    return {"slots": list(slots), "persona": persona, **more}


def test_an_open_slot_is_asked_for_in_two_calls_and_each_module_is_shown(model):
    model.says(reading("vague", slot("which bank", "unfilled")), WHICH)
    decision = model.clarifier("clarify-agent").check(OPENING)
    assert (decision.action, decision.missing, decision.question) == ("ask", ("which bank",), WHICH)
    assert list(decision.trace) == ["perceiver", "forecaster", "tracker", "planner", "output"]
    assert (decision.usage.calls, decision.usage.prompt_tokens, decision.trace["tracker"]["is_complete"]) == (
        2,
        20,
        False,
    )
    assert Decision.from_dict(decision.to_dict()) == decision


def test_a_repair_takes_the_place_of_the_second_call(model):
    model.says("Hmm.", reading("vague", slot("bank", "unfilled")))
    decision = model.clarifier("clarify-agent").check(OPENING)
    assert (decision.question, decision.usage.calls) == ("What is the bank?", 2)
    assert "cannot be used" in model.prompts[1]


@pytest.mark.parametrize("persona", ["precise", "Refusal"])
@pytest.mark.parametrize("policy", ["clarify-agent", "clarify-agent-full"])
def test_a_precise_or_refusing_user_is_not_badgered(model, policy, persona):
    open_slot = {"slots": [slot("mode of travel", "unfilled")]}
    passes = [open_slot, {"persona": persona}, open_slot, {"move": "ask"}, "Walk north."]
    model.says(*(passes if policy.endswith("full") else [{**open_slot, "persona": persona}]))
    decision = model.clarifier(policy).check([*ASKED, user("The branch on Mill Street.")])
    assert (decision.action, decision.trace["planner"]) == ("proceed", {"move": "answer", "held_back": True})


@pytest.mark.parametrize("persona", ["Partial-Vague", "off focus", "contradictory", "factually_wrong"])
def test_an_unclear_reply_is_asked_again(model, persona):
    model.says(reading(persona, slot("bank", "filled", "that one")), WHICH)
    assert model.clarifier("clarify-agent").check([*ASKED, user("Oh, that one.")]).question == WHICH


def test_the_budget_binds_in_open_talk(model):
    model.says(reading("vague", slot("bank", "unfilled")), WHICH)
    assert model.clarifier("clarify-agent", max_questions=1).check([*ASKED, user("You know.")]).action == "decline"


def test_with_tools_the_slots_are_the_schemas_and_an_invented_value_fills_none(model):
    model.says(
        reading(
            "precise", slot("plate", "filled", "ZX-9075"), slot("Months", "filled", "six"), slot("colour", "unfilled")
        ),
        "No idea.",
    )
    decision = model.clarifier("clarify-agent").check([*VAGUE, calls(INVENTED)], TOOLS)
    assert (decision.missing, decision.question) == (("plate",), "What is the plate?")


def test_with_no_call_the_model_names_the_tool(model):
    model.says(reading("precise", slot("months", "filled", "six months"), tool="renew_permit"), "Which plate?")
    assert model.clarifier("clarify-agent").check(VAGUE, TOOLS).missing == ("plate",)


TWO_TURNS = [*VAGUE, assistant("What is the plate?"), user("KL-4821, for two months.")]
CARRIED = reading(
    "precise", slot("plate", "filled", "KL-4821"), slot("months", "filled", earlier="six"), tool="renew_permit"
)
CLASHING = reading(
    "contradictory", slot("plate", "filled", "KL-4821"), slot("months", "conflict", "two", "six"), tool="renew_permit"
)


@pytest.mark.parametrize(
    ("perceived", "without", "action"),
    [
        (CARRIED, (), "proceed"),
        (CARRIED, ("tracker",), "ask"),
        (CLASHING, (), "ask"),
        (CLASHING, ("conflict",), "proceed"),
    ],
)
def test_the_tracker_carries_values_and_holds_conflicts_unless_removed(model, perceived, without, action):
    model.says(perceived, "")
    assert model.clarifier("clarify-agent", without=without).check(TWO_TURNS, TOOLS).action == action
    assert ('"conflict"' in model.prompts[0]) == ("conflict" not in without)


def test_a_conflict_names_both_values(model):
    model.says(CLASHING, "")
    assert '"six" and "two"' in model.clarifier("clarify-agent").check(TWO_TURNS, TOOLS).question


@pytest.mark.parametrize(
    ("without", "reply"),
    [
        (("perceiver",), {"persona": "vague"}),
        (("forecaster",), {"slots": [slot("bank", "unfilled")]}),
        (("perceiver", "forecaster"), {"move": "ask"}),
    ],
)
def test_a_removed_module_is_neither_asked_nor_shown(model, without, reply):
    model.says(reply, WHICH)
    decision = model.clarifier("clarify-agent", without=without).check([*ASKED, user("You know.")])
    assert (decision.action, decision.trace.keys() & set(without)) == ("ask", set())
    assert list(model.seen[0].json["response_format"]["json_schema"]["schema"]["properties"]) == list(reply)


def test_the_full_form_makes_five_passes(model):
    slots = {"slots": [slot("bank", "unfilled")]}
    model.says(slots, {"persona": "vague"}, slots, {"move": "ask"}, WHICH)
    decision = model.clarifier("clarify-agent-full").check(OPENING)
    assert (decision.question, decision.usage.calls) == (WHICH, 5)
    tracker = model.seen[2].json["response_format"]["json_schema"]["schema"]
    assert tracker["properties"]["slots"]["maxItems"] == 3


def test_slot_lists_are_bounded_where_the_server_does_not_hold_the_model_to_its_schema(model):
    endless = {"slots": [slot(f"detail {number // 2}", "unfilled") for number in range(40)]}
    model.says(endless, {"persona": "vague"}, endless, {"move": "ask"}, WHICH)
    assert model.clarifier("clarify-agent-full").check(OPENING).missing == ("detail 0", "detail 1", "detail 2")
    assert "detail 3" not in "".join(model.prompts)


def test_the_bound_costs_no_slot_that_a_tool_requires(model):
    listed = [*(slot(f"detail {number}", "unfilled") for number in range(5)), *CARRIED["slots"]]
    model.says(CARRIED | {"slots": listed})
    assert model.clarifier("clarify-agent").check(TWO_TURNS, TOOLS).action == "proceed"
