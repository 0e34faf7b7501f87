"""End-to-end trials: a new layout, a new wording, a dialogue, and the motion."""

from dataclasses import dataclass, replace
from random import Random

from torch import Tensor

from askfirst.llm.model import Json
from askfirst.robot.catalogue import DISTRACTORS, GOALS, Goal
from askfirst.robot.planner.wordings import Wordings
from askfirst.robot.recipe import Condition
from askfirst.robot.robot import Robot
from askfirst.robot.talk import Talk, converse
from askfirst.robot.users import simulated_user
from askfirst.robot.world.env import Observation, Tabletop
from askfirst.robot.world.layout import Layout, arrange, things_for

DIM = 0.4
"""Of the usual light. Training sees 0.75 to 1.1."""


@dataclass(frozen=True)
class Trial:
    goal: Goal
    layout: Layout
    request: str
    rival: Goal
    seed: int


def draw_trial(goal: Goal, number: int, seed: int, condition: Condition) -> Trial:
    """There is always another of the goal's family on the table, so the vague request needs a question."""
    draw = Random(f"trial {seed} {number} {goal.thing}")
    things, say, own_seed = things_for(goal, draw, draw.choice((1, 2))), Wordings("test", draw), draw.getrandbits(32)
    vague, full = say.vague_request(goal.family), say.full_request(goal)
    layout = arrange(things, draw, DISTRACTORS if condition == "distractors" else ())
    layout = replace(layout, light=DIM) if condition == "dim" else layout
    return Trial(goal, layout, full if condition == "resolved" else vague, things[1], own_seed)


def run_round(robot: Robot, world: Tabletop, number: int, seed: int, condition: Condition, persona: str) -> list[Json]:
    """One trial of each task."""
    trials = [draw_trial(goal, number, seed, condition) for goal in GOALS]
    seen = robot.planner.see([_set_up(world, trial)["image"] for trial in trials])
    talks = [_talk(trial, features, condition, persona) for trial, features in zip(trials, seen, strict=True)]
    converse(robot.planner, talks)
    return [_act(robot, world, trial, talk, persona) for trial, talk in zip(trials, talks, strict=True)]


def _set_up(world: Tabletop, trial: Trial) -> Observation:
    return world.reset(options={"goal": trial.goal, "layout": trial.layout})[0]


def _talk(trial: Trial, features: Tensor, condition: Condition, persona: str) -> Talk:
    if condition != "no-dialogue":
        user = simulated_user(trial.goal, trial.rival, trial.request, persona, Random(trial.seed))
        return Talk(trial.request, features, user.reply)

    def first_choice(_: object) -> str | None:
        """With nobody to answer, the robot takes the first thing that it listed."""
        return next(iter(talk.decisions[-1].findings[0].choices), None)

    talk = Talk(trial.request, features, first_choice)
    return talk


def _act(robot: Robot, world: Tabletop, trial: Trial, talk: Talk, persona: str) -> Json:
    if persona == "refusal":
        # The choice was left to the robot, so whichever it made among what is there is the one to judge.
        choices = {goal.instruction: goal for goal in trial.layout.present(trial.goal.family)}
        judged = choices.get(talk.instruction or "", trial.goal)
    else:
        judged = trial.goal
    _set_up(world, replace(trial, goal=judged))
    steps = sum(1 for _ in robot.carry_out(world, talk.instruction, trial.seed)) if talk.instruction else 0
    return {
        "task": trial.goal.instruction,
        "success": world.meets(judged),
        "understood": talk.instruction == judged.instruction,
        "questions": sum(decision.action == "ask" for decision in talk.decisions),
        "steps": steps,
        "on_table": list(trial.layout.places),
        "messages": talk.messages,
    }
