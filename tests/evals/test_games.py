import json
import shutil
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst.checker.lang.text import stems
from askfirst.evals.benchmarks import alfworld, webshop
from tests.conftest import unavailable

KITCHEN = """(define (problem kitchen) (:domain alfred)
(:objects agent1 - agent Mug_bar_1 - object MugType - otype DeskType ShelfType - rtype
  Desk_bar_1 Shelf_bar_1 - receptacle door by_desk by_shelf - location)
(:init (atLocation agent1 door) (objectType Mug_bar_1 MugType) (pickupable Mug_bar_1)
  (receptacleType Desk_bar_1 DeskType) (receptacleType Shelf_bar_1 ShelfType)
  (canContain DeskType MugType) (canContain ShelfType MugType)
  (receptacleAtLocation Desk_bar_1 by_desk) (receptacleAtLocation Shelf_bar_1 by_shelf)
  (inReceptacle Mug_bar_1 Desk_bar_1) (objectAtLocation Mug_bar_1 by_desk))
(:goal (and (inReceptacle Mug_bar_1 Shelf_bar_1))))"""
SOLUTION = ("go to desk 1", "take mug 1 from desk 1", "go to shelf 1", "move mug 1 to shelf 1")

# WebShop's documented interface, and nothing of its code.
SHOP = """
from types import SimpleNamespace

GOAL = {
    "instruction_text": "Find me waterproof hiking boots with color: red, and price lower than 50.00 dollars",
    "attributes": ["waterproof"],
    "goal_options": {"color": "red"},
}

class WebAgentTextEnv:
    def __init__(self, observation_mode, server=None):
        print("Loaded 2 goals.")
        self.server = server or SimpleNamespace(goals=[GOAL, GOAL])

    def reset(self, session):
        self.page = "WebShop [SEP] Instruction: [SEP] " + self.server.goals[session]["instruction_text"]
        self.clickables, self.reward = ["search"], 0.5
        return self.page, None

    def get_available_actions(self):
        return {"has_search_bar": self.clickables == ["search"], "clickables": self.clickables}

    def step(self, action):
        self.clickables, self.reward = ["red", "buy now"], 1.0 if action == "click[red]" else self.reward
        return self.page, self.reward * (action == "click[buy now]"), action == "click[buy now]", None
"""


def step(action, u=0.1, confidence=0.7):
    return f"<think>So.</think><u_request>{u}</u_request><action>{action}</action><confidence>{confidence}</confidence>"


def write_games(count, **game):
    for number in range(count):
        folder = Path("games/valid_unseen/pick") / f"trial_{number}"
        folder.mkdir(parents=True)
        (folder / "game.tw-pddl").write_text(json.dumps({"grammar": '"Your task is to: put a mug in shelf."', **game}))


def by_vagueness(model, vague, clear):
    """Follows one script or the other, by what the game's first prompt shows."""

    def begin(seen):
        model.says(*(clear if b"waterproof" in seen.body or b"put a mug in shelf" in seen.body else vague))
        model.script.append(begin)
        return model.script.pop(0)

    model.script = [begin]


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("shop/web_agent_site").mkdir(parents=True)
    Path("shop/web_agent_site/envs.py").write_text(SHOP)
    yield "shop"
    for name in ("web_agent_site", "web_agent_site.envs"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("task", "vague"),
    [
        ("put some vase on safe", {"put something on safe", "put some vase somewhere"}),
        ("put a hot cup in cabinet", {"put something in cabinet", "put a cup somewhere"}),
        ("cool some pan and put it in sink", {"put something in sink", "put some pan somewhere"}),
        ("find two pens and put them in box", {"put two things in box", "put two pens somewhere"}),
        ("look at book under the lamp", {"look at something under the lamp", "look at the book under something"}),
        ("dance", {None}),
    ],
)
def test_alfworld_hides_the_object_or_the_place(task, vague):
    assert {alfworld.underspecified(task, Random(seed)) for seed in range(9)} == vague


@pytest.mark.parametrize(
    ("goal", "attributes", "vague"),
    [
        ("Find me easy-clean, anti slip bath mats with memory foam", ["easy clean", "anti slip"], "Find me bath mats"),
        ("i need a sturdy oak stool that folds", ["sturdy"], "i need an oak stool"),
        (
            "Find me red hats, and price lower than 9.00 dollars",
            ["red"],
            "Find me hats, and price lower than 9.00 dollars",
        ),
        ("i want green tea", ["green tea"], None),
        ("i want socks", ["woollen"], None),
    ],
)
def test_webshop_keeps_the_product_and_the_price(goal, attributes, vague):
    assert webshop.underspecified(goal, attributes) == vague


@given(st.text(max_size=60), st.lists(st.text(max_size=8), max_size=3))
def test_an_underspecified_goal_says_strictly_less(goal, attributes):
    vague = webshop.underspecified(goal, attributes)
    assert vague is None or stems(vague) < stems(goal)


@pytest.mark.parametrize("packing", [None, "zip", "xztar"])
def test_with_no_model_half_the_tasks_are_vague_and_none_is_played(run, packing):
    write_games(6)
    path = shutil.make_archive("games", packing, "games") if packing else "games"
    found = run("alfworld", "--data", path, "--policy", "always-ask")
    assert found["metrics"] == {"f1": 0.6667, "precision": 0.5, "recall": 1, "accuracy": 0.5}


def test_the_real_engine_plays_a_game_and_asking_reveals_the_task(run, model):
    if not find_spec("alfworld"):
        unavailable("the alfworld package")
    domain, grammar = (files("alfworld").joinpath("data", name).read_text() for name in ("alfred.pddl", "alfred.twl2"))
    write_games(
        2, pddl_domain=domain, pddl_problem=KITCHEN, grammar=grammar.replace("UNKNOWN GOAL", "put a mug in shelf")
    )
    # The model does not choose to ask, but its own rating is over the threshold.
    by_vagueness(model, vague=[step("look", u=0.9), *map(step, SOLUTION)], clear=map(step, SOLUTION))
    found = run("alfworld", "--data", "games", "--policy", "uncertainty", on=model)
    assert (found["failed"], found["metrics"]["f1"], found["metrics"]["success"], len(model.seen)) == (0, 1, 1, 9)
    assert found["metrics"]["brier"] == pytest.approx(0.09)


@pytest.mark.parametrize(("policy", "carried"), [("uncertainty", 2), ("uam", 1), ("react-ue", 0)])
def test_the_shop_is_played_through_its_interface(run, model, shop, policy, carried):
    search, buy = step("search[boots]"), step("click[buy now]")
    by_vagueness(model, vague=[search, step("request_clarification"), step("click[red]"), buy], clear=[search, buy])
    found = run("webshop", "--data", shop, "--policy", policy, on=model)
    assert (found["metrics"]["f1"], found["metrics"]["success"]) == (1, 0.5)
    # The goal stands on every page, and is scrubbed from them until the agent asks.
    assert sum("waterproof" not in prompt for prompt in model.prompts) == 2
    assert sum(name in model.prompts[-1] for name in ('"confidence"', '"u_request"')) == carried


def test_another_policy_judges_the_task_before_the_model_plays(run, model, shop):
    model.says(*[step("click[red]"), step("click[buy now]")] * 2)
    metrics = run("webshop", "--data", shop, "--policy", "never-ask", "--max-turns", 2, on=model)["metrics"]
    assert (metrics["recall"], metrics["success"]) == (0, 1)


def test_a_model_that_fails_at_tags_is_held_to_a_schema(run, model, shop):
    model.says(*["Hm.", {"action": "click[buy now]", "confidence": 0.5}] * 2)
    assert run("webshop", "--data", shop, "--policy", "uam", on=model)["failed"] == 0
    assert ["response_format" in seen.json for seen in model.seen] == [False, True] * 2


def test_an_unreadable_step_ends_the_episode_which_still_counts(run, model, shop):
    model.says(*["Hm."] * 4)
    found = run("webshop", "--data", shop, "--policy", "uam", on=model, status=1)
    assert (found["n"], found["failed"], found["metrics"]["accuracy"], found["metrics"]["success"]) == (2, 2, 0, 0)
