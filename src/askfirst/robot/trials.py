"""End-to-end trials: a new layout, a new wording, a dialogue, and the motion."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from torch import Tensor

from askfirst.llm.model import Json
from askfirst.robot.catalogue import DISTRACTORS, GOALS, SOMETHING, SOMEWHERE, Goal, Thing, things_of
from askfirst.robot.planner.answers import respond
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.recipe import Condition
from askfirst.robot.robot import Robot
from askfirst.robot.talk import Talk, converse
from askfirst.robot.users import simulated_user
from askfirst.robot.world.env import Observation, Tabletop
from askfirst.robot.world.layout import Layout, arrange, random_things
from askfirst.robot.world.looks import Look

DIM = Look(light=0.4)
"""Darker than any scene of training."""


@dataclass(frozen=True)
class Trial:
    goal: Goal
    wish: Goal
    """What the request says of it."""
    request: str
    layout: Layout
    seed: int


def tasks_under(condition: Condition, trained: Sequence[Goal]) -> list[Goal]:
    return [goal for goal in GOALS if (goal in trained) != (condition == "new-combinations")]


def wishes_for(goal: Goal, trained: Sequence[Goal]) -> list[Goal]:
    """The ways to ask for it. A part is left wholly open only where the robot was trained on a choice there."""
    things, places = [goal.thing, Thing(goal.thing.kind)], [goal.place]
    if goal.action == "put":
        if len({each.thing.kind for each in trained if each.action == "put" and each.place == goal.place}) > 1:
            things.append(SOMETHING)
        if goal.place.kind == "block":
            places.append(Thing("block"))
        if sum(each.thing == goal.thing for each in trained) > 1:
            places.append(SOMEWHERE)
    return [Goal(thing, place, goal.action) for thing in things for place in places]


def draw_trial(goal: Goal, trained: Sequence[Goal], number: int, seed: int, condition: Condition) -> Trial:
    """There is always another of the thing's kind on the table, and the vague request always needs a question."""
    draw = Random(f"trial {seed} {number} {goal.instruction}")
    rival = draw.choice([each for each in things_of(goal.thing.kind) if each != goal.thing])
    things = random_things(draw, goal.thing, goal.place, rival)
    plain, say, own_seed = arrange(things, draw), Wordings("test", draw), draw.getrandbits(32)
    wish = draw.choice([each for each in wishes_for(goal, trained) if respond(each, plain).options])
    wish = goal if condition in ("resolved", "own-words") else wish
    trial = Trial(goal, wish, say.request(wish), plain, own_seed)
    if condition == "distractors":
        return replace(trial, layout=arrange(things, draw, DISTRACTORS))
    return replace(trial, layout=replace(plain, look=DIM)) if condition == "dim" else trial


def run_round(robot: Robot, world: Tabletop, number: int, seed: int, condition: Condition, persona: str) -> list[Json]:
    """One trial of each task."""
    trials = [draw_trial(goal, robot.tasks, number, seed, condition) for goal in tasks_under(condition, robot.tasks)]
    if condition == "own-words":
        return [_act(robot, world, trial, trial.request) | {"request": trial.request} for trial in trials]
    seen = robot.planner.see([_set_up(world, trial)["image"] for trial in trials])
    talks = [_talk(trial, features, condition, persona) for trial, features in zip(trials, seen, strict=True)]
    converse(robot.planner, talks)
    return [_act_on(robot, world, trial, talk, persona) for trial, talk in zip(trials, talks, strict=True)]


def means(instruction: str | None, goal: Goal) -> bool:
    """For scoring alone: whether these words name the goal's action, thing and place, in that order."""
    parts = (goal.action, goal.thing.name, *([goal.place.name] if goal.action == "put" else []))
    return bool(re.search(".+".join(rf"\b{each}\b" for each in parts), instruction or "", re.IGNORECASE))


def _set_up(world: Tabletop, trial: Trial) -> Observation:
    return world.reset(options={"goal": trial.goal, "layout": trial.layout})[0]


def _talk(trial: Trial, features: Tensor, condition: Condition, persona: str) -> Talk:
    if condition != "no-dialogue":
        user = simulated_user(trial.goal, trial.wish, trial.layout, persona, Random(trial.seed))
        return Talk(trial.request, features, user.reply)

    def first_choice(_: object) -> str | None:
        """With nobody to answer, the robot takes the first that it listed."""
        return next(iter(talk.decisions[-1].findings[0].choices), None)

    talk = Talk(trial.request, features, first_choice)
    return talk


def _act_on(robot: Robot, world: Tabletop, trial: Trial, talk: Talk, persona: str) -> Json:
    # Where the choice was left to the robot, whichever it made among what is there is the one to judge.
    free = [goal for goal in GOALS if persona == "refusal" and trial.wish.covers(goal) and trial.layout.allows(goal)]
    judged = next((goal for goal in free if means(talk.instruction, goal)), trial.goal)
    return _act(robot, world, replace(trial, goal=judged), talk.instruction) | {
        "task": trial.goal.instruction,
        "understood": means(talk.instruction, judged),
        "questions": sum(decision.action == "ask" for decision in talk.decisions),
        "messages": talk.messages,
    }


def _act(robot: Robot, world: Tabletop, trial: Trial, instruction: str | None) -> Json:
    _set_up(world, trial)
    steps = sum(1 for _ in robot.carry_out(world, instruction, trial.seed)) if instruction else 0
    return {
        "task": trial.goal.instruction,
        "success": world.meets(trial.goal),
        "steps": steps,
        "on_table": list(trial.layout.places),
    }
