import gzip
import json
import shutil
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from askfirst.checker.lang.text import stems
from askfirst.core.errors import InputError
from askfirst.evals.benchmarks import alfworld, webshop
from askfirst.evals.games.catalogue import read_wishes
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
    monkeypatch.setitem(sys.modules, "selenium", None)
    (envs := Path("shop/web_agent_site/envs")).mkdir(parents=True)
    (envs / "__init__.py").write_text("import selenium")
    (envs / "web_agent_text_env.py").write_text(SHOP)
    yield "shop"
    sys.modules.pop("web_agent_text_env", None)


def write_catalogue(*products, encoding="utf-8"):
    about = {"instruction": "Find me waterproof men's boots", "instruction_attributes": ["waterproof"]}
    Path("items_shuffle_1000.json.gz").write_bytes(gzip.compress(json.dumps(products, indent=1).encode(encoding)))
    (path := Path("items_ins_v2_1000.json")).write_text(json.dumps({"B1": about, "B2": {}}), encoding)
    return path


def boots(pricing="$975.00", asin="B1", **options):
    listed = {name: values and [{"value": value} for value in values] for name, values in options.items()}
    return {"asin": asin, "pricing": pricing, "customization_options": listed or ""}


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_catalogue_makes_a_goal_for_each_choice_of_options(encoding):
    offered = boots(Size=["S", "8/9"], Color=[" Red "], Style=None)
    path = write_catalogue(offered, boots(Size=["seen before"]), boots(asin="B2"), encoding=encoding)
    wishes = read_wishes(path, seed=0)
    assert sorted(wish.text for wish in wishes) == [
        f"Find me waterproof men's boots with color: red, and size: {size}, and price lower than 990.00 dollars"
        for size in ("8 | 9", "s")
    ]
    assert {webshop.underspecified(wish.text, wish.attributes) for wish in wishes} == {
        "Find me men's boots, and price lower than 990.00 dollars"
    }


@pytest.mark.parametrize(
    ("pricing", "ceilings"),
    [
        ("$20.00", {"40.00", "50.00", "60.00"}),
        ("$1.00 - $19.00", {"20.00", "30.00", "40.00", "50.00"}),
        ("", {"120.00", "130.00", "140.00"}),
        ("$1,200.00", {""}),
    ],
)
def test_a_goals_price_is_a_round_figure_a_little_above_the_products(pricing, ceilings):
    path = write_catalogue(boots(pricing))
    texts = (read_wishes(path, seed)[0].text for seed in range(60))
    assert {text.partition("lower than ")[2].removesuffix(" dollars") for text in texts} == ceilings


@settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("$0.9,- e", max_size=12) | st.none(), st.lists(st.text(max_size=4), max_size=3))
def test_any_product_gives_a_goal_for_each_size_or_an_error_with_its_place(pricing, sizes):
    try:
        assert len(read_wishes(write_catalogue(boots(pricing, Size=sizes)), seed=0)) == len(sizes)
    except InputError as error:
        assert str(error).startswith("items_shuffle_1000.json.gz:2: ")


def test_without_the_shop_its_goals_are_judged_and_a_product_is_one_cluster(run):
    write_catalogue(boots(Size=["7", "8"], Color=["red", "tan"]))
    found = run("webshop", "--data", ".", "--policy", "always-ask")
    assert (found["n"], found["metrics"]["precision"], found["intervals"]["precision"]) == (4, 0.5, [0.5, 0.5])


@pytest.mark.parametrize(
    ("product", "error"),
    [
        (None, "items_ins_v2_1000.json: the goals' options and prices are in items_shuffle_1000.json"),
        (boots("$a lot"), "items_shuffle_1000.json.gz:2: not WebShop's catalogue: pricing"),
        (boots(**dict.fromkeys("abcdef", "0123456789")), "more than the limit of 200,000 goals"),
    ],
)
def test_a_catalogue_that_cannot_be_used_is_refused(run, product, error):
    path = write_catalogue(product)
    if product is None:
        Path("items_shuffle_1000.json.gz").unlink()
    run("webshop", "--data", path, status=2)
    assert error in run.printed.err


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
    assert '"think": "So."' in model.prompts[-1]


@pytest.mark.parametrize(("policy", "recall"), [("uncertainty", 1), ("uncertainty-prompt-only", 0)])
def test_a_high_rating_overrides_the_command_only_where_it_is_enforced(run, model, shop, policy, recall):
    model.says(*[step("click[buy now]", u=0.9)] * 2)
    assert run("webshop", "--data", shop, "--policy", policy, "--max-turns", 1, on=model)["metrics"]["recall"] == recall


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
