"""A scripted planner: these show the plumbing. The trained one is in test_shipped.py."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Decision
from askfirst.episodes.personas import PERSONAS
from askfirst.robot.catalogue import FAMILIES, GOALS, goals_of
from askfirst.robot.evaluation import Setup, summarise, wilson
from askfirst.robot.planner.dialogues import Playwright
from askfirst.robot.planner.signals import QUESTIONS, read_reply
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.talk import Talk, converse, decision_on
from askfirst.robot.trials import draw_trial
from askfirst.robot.users import simulated_user
from askfirst.robot.world.layout import arrange, random_things

REQUEST = [{"role": "user", "content": "Put the fruit on the plate."}]
WHICH = "Fruit here: apple, peach. Which fruit? #ask"
PEACH = "Put the peach on the plate. #resolved #act"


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
    decision = decision_on(f"Fruit here: peach. {PEACH}", REQUEST)
    assert (decision.action, decision.trace["instruction"]) == ("proceed", "Put the peach on the plate")


@pytest.mark.parametrize(
    ("reply", "rule", "refusal"),
    [
        ("Cups here: none. #reject", "not_on_table", "Cups here: none. I cannot do that."),
        ("Pour from the red cup. #resolved #reject", "not_on_table", "I cannot pour from the red cup: I do not see"),
        ("I cannot do that. #reject", "no_skill", "I cannot do that."),
        ("Put the banana on the plate. #resolved #act", "no_skill", "I cannot do that."),
        ("I will leave it. #reject", "cancelled", "I will leave it."),
    ],
)
def test_to_reject_is_to_decline(reply, rule, refusal):
    decision = decision_on(reply, REQUEST)
    assert (decision.action, decision.findings[0].rule) == ("decline", rule)
    assert decision.refusal.startswith(refusal)


@pytest.mark.parametrize("reply", ["", "Put the peach on the plate.", "#act", "#resolved #act", f"{PEACH} #ask"])
def test_the_arm_stays_still_on_a_reply_that_cannot_be_read(reply):
    decision = decision_on(reply, REQUEST)
    assert (decision.action, decision.checked) == ("decline", False)


@given(st.lists(st.sampled_from(["#ask", "#resolved", "#act", "#reject", " ", ". ", ": ", ", ", "none", "x", "\n"])))
def test_only_resolved_then_act_ever_proceeds(pieces):
    text = "".join(pieces)
    assert decision_on(text, REQUEST).action != "proceed" or text.endswith("#resolved #act")


def test_the_planner_hears_its_own_signals_and_the_user_does_not():
    planner, talk = Scripted(WHICH, PEACH), Talk("the fruit", None, lambda _: "the peach")
    converse(planner, [talk])
    assert talk.instruction == "Put the peach on the plate"
    assert planner.heard[1][1]["content"] == WHICH
    assert not any("#" in message["content"] for message in talk.messages)


@pytest.mark.parametrize("question", [WHICH, "Fruit here: apple, peach. #ask", "Anything else? #ask"])
def test_it_gives_up_once_the_budget_of_questions_is_spent(question):
    talk = Talk("the fruit", None, lambda _: "hmm")
    converse(Scripted(*[question] * 9), [talk])
    assert [decision.action for decision in talk.decisions] == ["ask", "ask", "ask", "decline"]
    assert talk.instruction is None


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("persona", [each for each in PERSONAS if each != "refusal"])
def test_the_simulated_users_understand_the_question(family, persona):
    goal, rival = goals_of(family)[:2]
    user = simulated_user(goal, rival, "do it", persona, Random(0))
    replies = [user.reply([{"role": "assistant", "content": QUESTIONS[family]}]) for _ in range(2)]
    answer = replies[persona != "precise"]
    assert goal.word in answer or goal.colour in answer
    assert not user.unsaid


@given(st.integers())
def test_training_dialogues_act_only_on_what_is_there(seed):
    draw = Random(seed)
    layout = arrange(random_things(draw), draw)
    possible = {goal.instruction for goal in GOALS if layout.allows(goal)}
    for dialogue in Playwright(layout, draw).dialogues():
        *questions, last = (read_reply(message["content"]) for message in dialogue[1::2])
        assert all(reply.signals == ("ambiguous",) for reply in questions)
        assert ("act" in last.signals) == (last.instruction in possible)


def test_no_request_of_the_test_is_one_of_training():
    def requests(side):
        say = Wordings(side, Random(0))
        made = [(say.vague_request(goal.family), say.full_request(goal)) for goal in GOALS * 300]
        return {text.lower().strip(".!") for pair in made for text in pair}

    assert not requests("train") & requests("test")


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal.thing)
def test_a_trial_needs_a_question_and_is_the_same_trial_in_dim_light(goal):
    trial, dim = draw_trial(goal, 0, 0, "dialogue"), draw_trial(goal, 0, 0, "dim")
    assert len(trial.layout.present(goal.family)) > 1
    assert goal.word not in trial.request.lower().replace("poured", "")
    assert (dim.request, dim.layout.places, dim.layout.light) == (trial.request, trial.layout.places, 0.4)


def test_figures_are_shares_of_trials_and_of_probes():
    trials = [
        {
            "task": goal.instruction,
            "success": goal.family == "cup",
            "understood": goal.family != "fruit",
            "questions": 2,
        }
        for goal in GOALS
    ]
    probes = [{"right": {"resolved": True, "act": False}}, {"right": {"resolved": False}}]
    metrics = summarise(Setup("dialogue", "precise", 0), [{"trials": trials, "probes": probes}])["metrics"]
    assert (metrics["success_rate"], metrics["success_if_understood"]) == (4 / 11, 4 / 6)
    assert (metrics["signal/resolved"], metrics["signal/act"], metrics["questions"]) == (0.5, 0, 2)
    assert "signal/reject" not in metrics
    assert wilson([True] * 20) == pytest.approx((0.839, 1), abs=1e-3)
