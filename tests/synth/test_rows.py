import json
import re
from collections import Counter
from itertools import dropwhile, pairwise, product
from random import Random

import pytest

from askfirst.core.conversation import Call
from askfirst.synth import chat
from askfirst.synth.decisions import probes_for
from askfirst.synth.dpo import PAIRINGS, make_pair
from askfirst.synth.exchanges import ALREADY_SAID, one_by_one, with_evasion
from askfirst.synth.guesses import guess, with_uses
from askfirst.synth.jobs import read_jobs
from askfirst.synth.recipe import Made, Recipe
from askfirst.synth.sft import make_dialogue
from askfirst.synth.slots import Slot
from askfirst.synth.states import state_path
from askfirst.synth.toolsets import swapped, with_at_most
from benchmarks.synth import giveaways, requests_in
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
        elif "with a user who never answers" in each.tags:
            assert "tool_calls" not in last and ": missing" in last["content"]
        else:
            assert calls_in(last) == [(call.name, call.arguments) for call in job.task.calls]
        questions = [message["content"] for message in earlier if message["role"] == "assistant"]
        assert all(re.fullmatch(r"[^?]*: missing[^?]*\. [A-Z][^.?]*\?", text) for text in questions)
        assert bool(questions) == each.tags[0].startswith("values missing")


def test_hedges_do_not_tell_which_requests_lack_a_value(jobs):
    rows = [make_dialogue(job, Recipe(errors=0)).row for job in jobs]
    figures = giveaways(requests_in(rows))
    assert figures["hedged_if_lacking"] < 0.15 and figures["auc_hedges"] < 0.6
    # The check sees a marker where there is one.
    marked = [(text + " of a certain kind" * lacks, lacks, name) for text, lacks, name in requests_in(rows)]
    assert giveaways(marked)["auc_hedges"] > 0.95


def test_a_user_who_dodges_is_asked_once_more_with_a_reason():
    slots = [Slot(((0, name),), name, "x", is_hidden=True) for name in ("city", "day")]
    dodged = [with_evasion(one_by_one(slots), Random(seed)) for seed in range(40)]
    assert {manner for manner, _ in dodged} == {"evades", "wrongly claims to have answered", "never answers"}
    for manner, exchanges in dodged:
        evasion, again = next(pair for pair in pairwise(exchanges) if not pair[0].given)
        assert len(exchanges) == 3 and again.asked == evasion.asked and again.reason and not evasion.reason
        assert (evasion.reply in ALREADY_SAID) == manner.startswith("wrongly")
        assert bool(again.given) == (manner != "never answers")


def test_mistakes_come_in_their_mix_are_masked_and_change_nothing_else(jobs):
    kinds = Counter()
    for job, seed in product(jobs, range(3)):
        clean, flawed = (make_dialogue(job, Recipe(seed=seed, errors=share)) for share in (0, 0.3))
        if flawed.tags == clean.tags:
            assert flawed == clean
            continue
        kinds[kind := flawed.tags[-1].removeprefix("with an error: ")] += 1
        messages, right = flawed.row["messages"], clean.row["messages"]
        [at] = [index for index, message in enumerate(messages) if message.keys() & {"weight", "mask"}]
        if "mask" in messages[at]:
            fix, [(start, end)], text = at, messages[at]["mask"], messages[at]["content"]
            wrong, correction = text[start:end], text[end + 1 :]
            assert right[at]["content"].startswith(text[:start].strip())
        else:
            assert kind in ("redundant", "clearly stated")
            fix, wrong, correction = at + 2, messages[at]["content"], messages[at + 2]["content"]
        assert messages[:at] + messages[fix + 1 :] == right[:at] + right[at + 1 :]
        assert messages[fix].get("tool_calls") == right[at].get("tool_calls")
        assert correction.startswith("Sorry") and right[at]["content"].endswith(correction.partition(". ")[2])
        assert "<unknown_" in wrong if kind == "incomplete" else wrong.endswith("?")
    assert len(kinds) == 5 and 0.2 < kinds.total() / (3 * len(jobs)) < 0.4
    assert kinds["irrelevant"] / kinds.total() < 0.2 < kinds["redundant"] / kinds.total()


def test_rows_can_do_without_the_plan(jobs):
    text = json.dumps([make_dialogue(job, Recipe(with_plan=False)).row for job in jobs[:16]])
    assert "Plan:" not in text and ": missing" not in text


def test_every_pairing_occurs_follows_its_states_and_rejects_nothing_right(jobs):
    made = [make_pair(job, Recipe(seed=seed)) for job in jobs for seed in (0, 1)]
    for pairing in PAIRINGS:
        for level, count in (("easy", pairing.easy), ("hard", pairing.hard)):
            tag = f"type {pairing.query}, {level}, against: {pairing.rejected}"
            rows = [each.row for each in made if isinstance(each, Made) and each.tags == [tag]]
            assert bool(rows) == bool(count), tag
            for row in rows:
                shared = list(dropwhile(lambda message: message["role"] != "assistant", row["prompt"]))
                assert bool(shared) == (pairing.rejected == "call after some questions")
                assert re.fullmatch(("134", "12+34", "11")[pairing.query - 1], state_path(shared + row["chosen"]))
                assert re.fullmatch(pairing.path, state_path(shared + row["rejected"]))
                assert row["chosen"][0] != row["rejected"][0]
                if "tool_calls" in row["chosen"][-1] and "tool_calls" in row["rejected"][-1]:
                    assert calls_in(row["chosen"][-1]) != calls_in(row["rejected"][-1])


def test_a_pair_goes_past_the_call_only_with_the_inputs_own_ending(tmp_path):
    called = chat.assistant("", [Call("find_dentist", {"city": "Leeds"}, "c")])
    messages = [chat.user(DENTIST.request), called, chat.result("c", '{"name": "Dr Oak"}'), chat.assistant("Dr Oak.")]

    def last_turns(messages, **recipe):
        (tmp_path / "in.jsonl").write_text(json.dumps({"messages": messages, "tools": DENTIST.tools}))
        [job] = read_jobs([tmp_path / "in.jsonl"], 0, None, None)
        return make_pair(job, Recipe(**recipe)).row["chosen"][-2:]

    assert last_turns(messages) == [chat.result("call_1", '{"name": "Dr Oak"}'), chat.assistant("Dr Oak.")]
    assert "tool_calls" in last_turns(messages, stop_at_call=True)[-1]
    assert "tool_calls" in last_turns(messages[:3])[-1]


@pytest.mark.parametrize(
    ("name", "schema", "right", "expected"),
    [
        ("city", {}, "Oslo", {"Leeds"}),  # as another tool was given it
        ("city", {}, "Leeds", {None}),
        ("country", {}, "Peru", {None}),  # and never a stray word of the request
        ("country", {"description": "Such as 'Chile'"}, "Peru", {"Chile"}),
        ("size", {"enum": ["S", "M", "L"]}, "M", {"S", "L"}),
        ("day", {}, "2027-03-31", {"2027-04-01", "2027-04-02", "2027-04-07"}),
        ("year", {}, 1999, {1998, 1997, 1994}),
        ("price", {}, 1200, {500}),  # 1000 was said
    ],
)
def test_an_invented_value_is_plausible_and_new_or_there_is_none(name, schema, right, expected):
    offered, uses = tool("other", {name: right}, **{name: schema}), with_uses({}, [DENTIST])
    assert {guess(offered, name, uses, Random(seed), right, "Convert 1000 units.") for seed in range(20)} == expected


@pytest.mark.parametrize("second", [chat.assistant("And when?"), chat.result("call_1", "{}")])
def test_an_impossible_step_is_refused(second):
    with pytest.raises(ValueError, match="cannot follow the states 12"):
        state_path([chat.assistant("Where?"), second])


def test_nobody_speaks_twice_in_a_row(jobs):
    rows = [make_dialogue(job, Recipe(errors=1)).row for job in jobs[:40]]
    assert not any(a["role"] == b["role"] for row in rows for a, b in pairwise(row["messages"]))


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
