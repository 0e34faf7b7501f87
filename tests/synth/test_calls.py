import json
from dataclasses import replace

import pytest

from askfirst.cli import main
from askfirst.core.conversation import Call
from askfirst.formats.sgd import read_dialogue
from askfirst.synth import chat
from askfirst.synth.calls import cases_with
from askfirst.synth.spoken import spoken_in_sgd
from tests.synth.making import task, tool

ROUTE = {"from_city": "Oslo", "to_city": "Bergen"}


def calls_in(case):
    functions = (call["function"] for call in case["messages"][-1]["tool_calls"])
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


def twins(fault, request):
    """The wrong calls that a few seeds give."""
    return [calls_in(cases[1]) for seed in range(12) if (cases := cases_with(fault, request, seed))]


def test_a_value_goes_to_a_parameter_of_its_own_kind():
    made = twins("wrong_slot", task("A sleeper from Oslo to Bergen", "find_train", ROUTE | {"carriage": "sleeper"}))
    assert {tuple(arguments.values()) for [(_, arguments)] in made} == {
        ("Bergen", "Oslo", "sleeper"),
        ("Oslo", "Oslo", "sleeper"),
        ("Bergen", "Bergen", "sleeper"),
    }


@pytest.mark.parametrize(
    "unfair",
    [
        task("A rug of 5 m by 3 m", "order_rug", {"length": 5, "width": 3}),
        task("Add 5 to 3", "add", {"num1": 5, "num2": 3}),
        task("A rug 5 m long", "order_rug", {"length": 5, "width": 3}),
        task("Rain in Oslo, then in Bergen", "get_rain", {"city": "Oslo"}, {"city": "Bergen"}),
        task("2 rooms for 9 nights", "book", {"rooms": 2, "nights": 9}, rooms={"maximum": 4}, nights={"minimum": 3}),
    ],
)
def test_no_swap_is_made_that_may_be_right_or_that_the_schema_gives_away(unfair):
    assert not twins("wrong_slot", unfair)


def test_a_correction_is_added_and_the_twin_ignores_it():
    right, wrong = cases_with("stale_value", task("Book 4 seats", "book", {"seats": 4}), 0)
    [(_, corrected)] = calls_in(right)
    assert calls_in(wrong) == [("book", {"seats": 4})] and right["messages"][:-1] == wrong["messages"][:-1]
    assert corrected["seats"] != 4 and str(corrected["seats"]) in right["messages"][-2]["content"]


@pytest.mark.parametrize(("later", "stale"), [("Tromsø", ["Oslo"] * 12), ("Oslo", [])])
@pytest.mark.parametrize("is_new_task", [False, True])
def test_sgd_gives_its_own_changes_of_mind(later, stale, is_new_task):
    def turn(speaker, utterance, *acts, **more):
        actions = [{"act": act, "slot": slot, "values": [value]} for act, slot, value in acts]
        return {"speaker": speaker, "utterance": utterance, "frames": [{"service": "B", "actions": actions, **more}]}

    opening = ("INFORM_INTENT", "intent", "Find")
    turns = [
        turn("USER", "A bus to Oslo.", opening, ("INFORM", "city", "Oslo")),
        turn("SYSTEM", "Anything more?"),
        turn("USER", f"To {later}.", ("INFORM", "city", later), *[opening] * is_new_task),
        turn("SYSTEM", "None.", service_call={"method": "Find", "parameters": {"city": later}}, service_results=[]),
    ]
    service = {
        "service_name": "B",
        "slots": [{"name": "city", "description": "City", "is_categorical": False}],
        "intents": [{"name": "Find", "description": "Find a bus", "required_slots": ["city"], "optional_slots": {}}],
    }
    [spoken] = spoken_in_sgd(read_dialogue({"dialogue_id": "1", "services": ["B"], "turns": turns}, {"B": service}))
    assert [message["content"] for message in spoken.opening[1:]] == [each["utterance"] for each in turns[:3]]
    assert [arguments["city"] for [(_, arguments)] in twins("stale_value", spoken)] == ([] if is_new_task else stale)


@pytest.mark.parametrize(("offer", "wrong"), [("Elm Inn or Oak Inn?", {"Elm Inn"}), ("Oak?", {"Elm Inn", "Ash Inn"})])
def test_the_wrong_row_is_one_that_was_offered_if_any_was(offer, wrong):
    rows = [{"name": f"{tree} Inn", "town": "Hull"} for tree in ("Elm", "Oak", "Ash")]
    context = (
        chat.user("Hotels in Hull?"),
        chat.assistant("", [Call("find_hotels", {}, "c")]),
        chat.result("c", json.dumps({"hotels": rows})),
        chat.assistant(offer),
    )
    made = twins("wrong_row", task("The Oak.", "book", {"hotel": "Oak Inn", "town": "Hull"}, context=context))
    assert {arguments["hotel"] for [(_, arguments)] in made} == wrong
    assert not twins("wrong_row", task("Rain there?", "get_rain", {"town": "Hull"}, context=context))


@pytest.mark.parametrize(
    ("other", "is_made"),
    [
        (tool("cancel_permit", {"permit_id": ""}), True),
        (tool("get_permit", {"permit_id": ""}), False),
        (tool("renew_parking_permit", {"permit_id": ""}), False),
        (tool("move_permit", {"permit_id": "", "street": ""}), False),
        (tool("water_lawn", {"permit_id": ""}), False),
    ],
)
def test_a_near_miss_is_on_the_subject_and_can_be_filled_but_does_not_help(other, is_made):
    request = task("Renew permit P-17", "renew_permit", {"permit_id": "P-17"})
    made = twins("near_miss_tool", replace(request, tools=[*request.tools, other]))
    assert made[:1] == [[("cancel_permit", {"permit_id": "P-17"})]] * is_made


def test_the_command_writes_whole_pairs_that_eval_reads(tmp_path, many, capsys):
    def run(name, *flags):
        assert main(["synth", "calls", str(many), "-o", str(tmp_path / name), *flags]) == 0
        return [json.loads(line) for line in (tmp_path / name).read_text("utf-8").splitlines()]

    whole = run("whole.jsonl")
    assert run("part.jsonl", "--limit", "3") == whole[:4]
    assert run("part.jsonl") == whole != run("other.jsonl", "--seed", "1")
    assert len({case["id"] for case in whole}) == len(whole)
    for right, wrong in zip(whole[::2], whole[1::2], strict=True):
        assert (right["label"], wrong["label"]) == ({"action": "proceed"}, {"action": "retry"})
        assert right["group"] == wrong["group"] and calls_in(right) != calls_in(wrong)
    run("few.jsonl", "--limit", "4")
    assert (
        main(["eval", "calls", "--data", str(tmp_path / "few.jsonl"), "--no-encoder", "-o", str(tmp_path / "r")]) == 0
    )
    assert "bad_stopped" in capsys.readouterr().out.replace(" ", "_").lower()


def test_a_right_call_is_kept_whatever_the_checker_thinks_of_it(tmp_path):
    request = task("2 adults for 5 nights in the Big Apple", "book", {"adults": 2, "nights": 5, "city": "New York"})
    record = {"messages": [*request.opening, chat.assistant("", request.calls)], "tools": request.tools}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    assert main(["synth", "calls", str(tmp_path / "in.jsonl"), "-o", str(tmp_path / "out.jsonl")]) == 0
