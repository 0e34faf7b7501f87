"""A scripted planner: these show the plumbing. The trained one is in test_shipped.py."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Decision
from askfirst.episodes.personas import PERSONAS
from askfirst.robot.catalogue import (
    APPLE,
    BLOCKS,
    BLUE_BLOCK,
    BOWL,
    CUPS,
    GOALS,
    HELD_OUT,
    LIME,
    PEACH,
    PLATE,
    SOMETHING,
    SOMEWHERE,
    TRAINED,
    Goal,
    Thing,
)
from askfirst.robot.evaluation import Setup, summarise, wilson
from askfirst.robot.planner.answers import respond
from askfirst.robot.planner.dialogues import Playwright
from askfirst.robot.planner.signals import read_reply
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.talk import Talk, converse, decision_on
from askfirst.robot.trials import DIM, draw_trial, means, tasks_under, wishes_for
from askfirst.robot.users import simulated_user
from askfirst.robot.world.layout import arrange, random_things

TABLE = arrange([APPLE, PEACH, CUPS[0], BLUE_BLOCK], Random(0))
FRUIT, BLOCK = Thing("fruit"), Thing("block")
REQUEST = [{"role": "user", "content": "Put the fruit on the plate."}]
WHERE = "Put the peach somewhere. Places here: plate, bowl. Which place? #ask"
WHICH = "Put a fruit somewhere. Fruit here: apple, peach. Which fruit? #ask"
SERVE = "Put the peach on the plate. #resolved #act"


class Scripted:
    def __init__(self, *replies):
        self.script, self.heard = iter(replies), []

    def replies(self, features, talks):
        self.heard += talks
        return [next(self.script) for _ in talks]


def test_a_question_is_an_ask_with_its_choices():
    decision = decision_on(WHICH, REQUEST)
    assert (decision.action, decision.missing) == ("ask", ("fruit",))
    assert decision.question == "Fruit here: apple, peach. Which fruit?"
    assert decision.findings[0].choices == ("apple", "peach")
    assert Decision.from_dict(decision.to_dict()) == decision


def test_to_act_is_to_proceed_with_the_full_instruction():
    decision = decision_on(f"Fruit here: peach. {SERVE}", REQUEST)
    assert (decision.action, decision.trace["instruction"]) == ("proceed", "Put the peach on the plate")


def test_the_executor_gets_whatever_words_the_planner_settles_on():
    decision = decision_on("Drop the peach into the bowl. #resolved #act", REQUEST)
    assert (decision.action, decision.trace["instruction"]) == ("proceed", "Drop the peach into the bowl")


@pytest.mark.parametrize(
    ("wish", "action", "said"),
    [
        (Goal(FRUIT, SOMEWHERE), "ask", "Fruit here: apple, peach. Which fruit?"),
        (Goal(SOMETHING, BOWL), "ask", "Things here: apple, peach, blue block. Which thing?"),
        (Goal(APPLE, SOMEWHERE), "ask", "Places here: plate, bowl, blue block. Which place?"),
        (Goal(BLOCK, SOMEWHERE), "ask", "Places here: plate, bowl. Which place?"),
        (Goal(APPLE, BLOCK), "proceed", "Put the apple on the blue block"),
        (Goal(BLUE_BLOCK, PLATE), "proceed", "Put the blue block on the plate"),
        (Goal(Thing("cup"), BOWL, "pour"), "proceed", "Pour from the red cup"),
        (Goal(LIME, BOWL), "not_on_table", "I cannot put the lime in the bowl: I see no lime on the table."),
        (Goal(FRUIT, BLOCKS[1]), "not_on_table", "I cannot put a fruit on the yellow block: I see no yellow block on"),
        (Goal(BLOCK, BLOCK), "not_on_table", "I cannot put a block on a block: I see no other block on the table."),
        (Goal(CUPS[0], PLATE), "no_skill", "I cannot put the red cup on the plate: this arm only puts fruit"),
        (Goal(APPLE, PEACH), "no_skill", "I cannot put the apple on the peach: this arm only"),
        (Goal(BLUE_BLOCK, BLUE_BLOCK), "no_skill", "I cannot put the blue block on the blue block: this arm only"),
        (Goal(CUPS[1], PLATE, "pour"), "no_skill", "I cannot pour from the green cup onto the plate: this arm only"),
    ],
)
def test_what_the_planner_is_taught_to_say_reaches_the_user(wish, action, said):
    decision = decision_on(respond(wish, TABLE).text, REQUEST)
    assert action == (decision.findings[0].rule if decision.action == "decline" else decision.action)
    assert (decision.question or decision.refusal or decision.trace["instruction"]).startswith(said)


@pytest.mark.parametrize(
    ("reply", "rule", "refusal"),
    [
        ("Cups here: none. #reject", "not_on_table", "I cannot do that: I do not see what that needs on the table."),
        ("Pour from the red cup. #resolved #reject", "not_on_table", "I cannot pour from the red cup: I do not see"),
        ("I cannot do that. #reject", "no_skill", "I cannot do that: this arm only"),
        (
            "Pour from the blue cup. #resolved #act",
            "not_on_table",
            "I cannot pour from the blue cup: I see no blue cup",
        ),
        (
            "Put the apple on the shelf. #resolved #act",
            "not_on_table",
            "I cannot put the apple on the shelf: I see no shelf",
        ),
        ("I will leave it. #reject", "cancelled", "I will leave it."),
    ],
)
def test_to_reject_is_to_decline(reply, rule, refusal):
    decision = decision_on(reply, REQUEST)
    assert (decision.action, decision.findings[0].rule) == ("decline", rule)
    assert decision.refusal.startswith(refusal)


@pytest.mark.parametrize("reply", ["", "Put the peach on the plate.", "#act", "#resolved #act", f"{SERVE} #ask"])
def test_the_arm_stays_still_on_a_reply_that_cannot_be_read(reply):
    decision = decision_on(reply, REQUEST)
    assert (decision.action, decision.checked) == ("decline", False)


@given(st.lists(st.sampled_from(["#ask", "#resolved", "#act", "#reject", " ", ". ", ": ", ", ", "none", "x", "\n"])))
def test_only_resolved_then_act_ever_proceeds(pieces):
    text = "".join(pieces)
    assert decision_on(text, REQUEST).action != "proceed" or text.endswith("#resolved #act")


@pytest.mark.parametrize(
    ("request_", "action"),
    [
        ("Do not move the peach to the plate.", "decline"),
        ("Put the peach on the plate, but not yet.", "decline"),
        ("What would happen if you put the peach on the plate?", "decline"),
        ("Don't forget to put the peach on the plate.", "proceed"),
        ("Why don't you put the peach on the plate?", "proceed"),
    ],
)
def test_the_arm_keeps_still_where_the_planner_takes_a_prohibition_for_a_command(request_, action):
    assert decision_on(SERVE, [{"role": "user", "content": request_}]).action == action


@pytest.mark.parametrize(("answer", "action"), [("The peach, but not yet.", "decline"), ("Not the apple.", "proceed")])
def test_an_answer_can_put_the_task_off(answer, action):
    converse(Scripted(WHICH, SERVE), [talk := Talk("serve the fruit", None, lambda _: answer)])
    assert talk.decisions[-1].action == action


def test_the_planner_hears_its_own_signals_and_the_user_does_not():
    planner, talk = Scripted(WHICH, SERVE), Talk("the fruit", None, lambda _: "the peach")
    converse(planner, [talk])
    assert talk.instruction == "Put the peach on the plate"
    assert planner.heard[1][1]["content"] == WHICH
    assert not any("#" in message["content"] for message in talk.messages)


@pytest.mark.parametrize("question", [WHICH, "Fruit here: apple, peach. #ask", "Anything else? #ask"])
def test_it_gives_up_once_the_budget_of_questions_is_spent(question):
    talk = Talk("the fruit", None, lambda _: "hmm")
    converse(Scripted(*[question] * 9), [talk])
    assert [decision.action for decision in talk.decisions] == ["ask"] * 4 + ["decline"]
    assert talk.instruction is None


def test_a_dodged_question_on_each_part_is_within_the_budget():
    talk = Talk("move the fruit", None, lambda _: "hmm")
    converse(Scripted(WHICH, WHICH, WHERE, WHERE, SERVE), [talk])
    assert [decision.missing for decision in talk.decisions] == [("fruit",)] * 2 + [("place",)] * 2 + [()]
    assert talk.instruction == "Put the peach on the plate"


@pytest.mark.parametrize("wish", [Goal(FRUIT, SOMEWHERE), Goal(SOMETHING, BLOCK)], ids=lambda wish: wish.instruction)
@pytest.mark.parametrize("persona", [each for each in PERSONAS if each != "refusal"])
def test_the_simulated_users_give_each_part_only_when_asked_for_it(wish, persona):
    user = simulated_user(Goal(APPLE, BLUE_BLOCK), wish, TABLE, persona, Random(0))
    for part, left in ((wish.thing, ["place"]), (wish.place, [])):
        for _ in range(1 if persona == "precise" else 2):
            answer = user.reply([{"role": "assistant", "content": f"Which {part.kind}?"}])
        assert [each.name for each in user.unsaid] == left
    assert "blue" in answer


@given(st.integers())
def test_training_dialogues_act_only_on_what_is_there_and_never_name_a_held_out_pair(seed):
    draw = Random(seed)
    layout = arrange(random_things(draw), draw)
    possible = {goal.instruction for goal in GOALS if layout.allows(goal)}
    for dialogue in (Playwright(layout, draw).dialogue() for _ in range(10)):
        *questions, last = replies = [read_reply(message["content"]) for message in dialogue[1::2]]
        assert all(reply.signals == ("ambiguous",) for reply in questions)
        assert ("act" in last.signals) == (last.understanding in possible)
        assert ("reject" in last.signals) == bool(last.reason)
        assert not any(means(reply.understanding, goal) for reply in replies for goal in HELD_OUT)


def test_no_request_of_the_test_is_one_of_training():
    def requests(side):
        say = Wordings(side, Random(0))
        made = [say.request(wish) for goal in GOALS * 60 for wish in wishes_for(goal, TRAINED)]
        return {text.lower().strip(".!") for text in made}

    assert not requests("train") & requests("test")


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal.instruction)
def test_a_trial_needs_a_question_and_is_the_same_trial_in_dim_light(goal):
    trial, dim = (draw_trial(goal, TRAINED, 0, 0, condition) for condition in ("dialogue", "dim"))
    assert trial.wish.covers(goal) and trial.layout.allows(goal)
    assert len(respond(trial.wish, trial.layout).options) > 1
    assert (dim.request, dim.layout.places, dim.layout.look) == (trial.request, trial.layout.places, DIM)


def test_new_combinations_are_the_tasks_that_training_left_out():
    assert set(tasks_under("new-combinations", TRAINED)) == set(HELD_OUT)
    assert tasks_under("dim", TRAINED) == list(TRAINED)


def test_an_instruction_means_one_task_and_no_other():
    assert all([each for each in GOALS if means(goal.instruction, each)] == [goal] for goal in GOALS)


def test_figures_are_shares_of_trials_and_of_probes():
    trials = [
        {
            "task": goal.instruction,
            "success": goal.thing.kind == "cup",
            "understood": goal.thing.kind != "fruit",
            "questions": 2,
        }
        for goal in GOALS
    ]
    probes = [{"right": {"resolved": True, "act": False}}, {"right": {"resolved": False}}]
    metrics = summarise(Setup("dialogue", "precise", 0), [{"trials": trials, "probes": probes}])["metrics"]
    assert (metrics["success_rate"], metrics["success_if_understood"]) == (4 / 30, 4 / 10)
    assert (metrics["signal/resolved"], metrics["signal/act"], metrics["questions"]) == (0.5, 0, 2)
    assert "signal/reject" not in metrics
    assert wilson([True] * 20) == pytest.approx((0.839, 1), abs=1e-3)
