import json
import re
from itertools import pairwise
from random import Random

import pytest

from askfirst.synth import chat
from askfirst.synth.decisions import probes_for
from askfirst.synth.dpo import PAIRINGS, make_pair
from askfirst.synth.jobs import read_jobs
from askfirst.synth.recipe import Recipe
from askfirst.synth.sft import make_dialogue
from askfirst.synth.states import state_path
from askfirst.synth.toolsets import swapped, with_at_most
from tests.synth.making import task, tool

DENTIST = task("Find me a dentist in Leeds.", "find_dentist", {"city": "Leeds"})
DICE = tool("roll_dice", {"sides": 6})


@pytest.fixture(scope="module")
def jobs(many):
    return list(read_jobs([many], 0, None, None))


def calls_in(message):
    return [(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in message["tool_calls"]]


def test_dialogues_ask_for_each_hidden_value_and_end_in_the_gold_calls(jobs):
    made = [make_dialogue(job, Recipe(errors=0)) for job in jobs]
    assert len({each.tags[0] for each in made}) == 5
    for job, each in zip(jobs, made, strict=True):
        *earlier, last = each.row["messages"]
        assert len(each.row["tools"]) == len(job.task.tools) and "?" not in last["content"]
        if each.tags == ["no tool fits"]:
            assert "tool_calls" not in last and not any(offered in job.task.tools for offered in each.row["tools"])
            continue
        assert calls_in(last) == [(call.name, call.arguments) for call in job.task.calls]
        questions = [message["content"] for message in earlier if message["role"] == "assistant"]
        assert all(re.fullmatch(r"[^?]*: missing[^?]*\. [A-Z][^.?]*\?", text) for text in questions)
        assert bool(questions) == (each.tags != ["complete"])


def test_all_five_mistakes_are_masked_corrected_and_change_nothing_else(jobs):
    kinds = []
    for job in jobs:
        clean, flawed = (make_dialogue(job, Recipe(errors=share)) for share in (0, 0.3))
        if len(flawed.tags) == 1:
            assert flawed == clean
            continue
        kinds.append(flawed.tags[1])
        messages, right = flawed.row["messages"], clean.row["messages"]
        [at] = [index for index, message in enumerate(messages) if message.get("weight") == 0]
        fix = next(index for index in range(at + 1, len(messages)) if messages[index]["role"] == "assistant")
        assert messages[:at] + messages[fix + 1 :] == right[:at] + right[at + 1 :]
        assert messages[fix]["content"].startswith("Sorry")
        assert messages[fix]["content"].endswith(right[at]["content"].removeprefix("Got it."))
        assert ("<unknown_" in json.dumps(messages[at])) == flawed.tags[1].endswith("incomplete")
    assert len(set(kinds)) == 5 and 0.2 < len(kinds) / len(jobs) < 0.4


def test_rows_can_do_without_the_plan(jobs):
    text = json.dumps([make_dialogue(job, Recipe(with_plan=False)).row for job in jobs[:16]])
    assert "Plan:" not in text and ": missing" not in text


def test_every_pairing_occurs_and_follows_its_states(jobs):
    made = [make_pair(job, Recipe(seed=seed)) for job in jobs for seed in (0, 1)]
    for pairing in PAIRINGS:
        for level, count in (("easy", pairing.easy), ("hard", pairing.hard)):
            tag = f"type {pairing.query}, {level}, against: {pairing.rejected}"
            rows = [each.row for each in made if each.tags == [tag]]
            assert bool(rows) == bool(count), tag
            for row in rows:
                assert re.fullmatch(("1345", "12+345", "11")[pairing.query - 1], state_path(row["chosen"]))
                assert re.fullmatch(pairing.path, state_path(row["rejected"]))
                if pairing.rejected == "call after some questions":
                    assert row["chosen"][:2] == row["rejected"][:2] and len(row["rejected"]) < len(row["chosen"])


def test_a_pair_can_stop_at_the_call(jobs):
    rows = [make_pair(job, Recipe(stop_at_call=True)).row for job in jobs[:16]]
    assert {state_path(row[side])[-1] for row in rows for side in ("chosen", "rejected")} == {"1", "4"}


@pytest.mark.parametrize("second", [chat.assistant("And when?"), chat.result("call_1", "{}")])
def test_an_impossible_step_is_refused(second):
    with pytest.raises(ValueError, match="cannot follow the states 12"):
        state_path([chat.assistant("Where?"), second])


def test_no_two_user_turns_meet(jobs):
    rows = [make_dialogue(job, Recipe(errors=1)).row for job in jobs[:40]]
    assert not any(a["role"] == b["role"] == "user" for row in rows for a, b in pairwise(row["messages"]))


def test_a_tool_that_may_fit_is_not_swapped_in(encoder):
    near = [tool(name, {"text": ""}) for name in ("dentist_reviews", "search_web", "find_orthodontist")]
    assert swapped(DENTIST, near, encoder) is None
    assert swapped(DENTIST, [*near, DICE], encoder).tools == [DICE]


def test_the_cap_on_tools_spares_those_called():
    crowded = task(DENTIST.request, "find_dentist", {"city": "Leeds"})
    crowded.tools.extend([DICE, tool("flip_coin", {})])
    assert with_at_most(crowded, 1, Random(0)).tools == DENTIST.tools
    assert len(with_at_most(crowded, 2, Random(0)).tools) == 2


def test_one_request_gives_three_decisions():
    call, ask, decline = probes_for(DENTIST, [DICE])
    assert (call.expected, call.task) == ("call", DENTIST)
    assert ask.expected == "ask" and "Leeds" not in ask.task.request
    assert (decline.expected, decline.task.tools, decline.task.calls) == ("decline", [DICE], ())
