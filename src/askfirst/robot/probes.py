"""Tests the planner's first reply: one wording is tried on scenes that call for different ones."""

from dataclasses import replace
from random import Random

from askfirst.llm.model import Json
from askfirst.robot.catalogue import CUPS, Goal
from askfirst.robot.planner.answers import respond
from askfirst.robot.planner.signals import CANNOT, REJECT, read_reply
from askfirst.robot.planner.wordings import Wordings, strangers
from askfirst.robot.robot import Robot
from askfirst.robot.talk import Talk, converse
from askfirst.robot.trials import wishes_for
from askfirst.robot.world.env import Tabletop
from askfirst.robot.world.layout import arrange, random_things

_SCENES, _TASKS = 3, 5


def probe_round(robot: Robot, world: Tabletop, number: int, seed: int) -> list[Json]:
    """Some tasks on every scene, and three requests that no scene allows."""
    draw = Random(f"probe {seed} {number}")
    say, goals = Wordings("test", draw), draw.sample(robot.tasks, _TASKS)
    layouts = [arrange(random_things(draw), draw) for _ in range(_SCENES)]
    wishes = [draw.choice(wishes_for(goal, robot.tasks)) for goal in goals]
    stranger = replace(goals[0], thing=draw.choice(strangers(goals[0].thing.kind)))
    unskilled = Goal(draw.choice(CUPS), goals[1].place)
    probes = [
        *((scene, wish, request) for wish in wishes for request in [say.request(wish)] for scene in range(_SCENES)),
        (0, stranger, say.request(stranger)),
        (1, unskilled, say.request(unskilled)),
        (2, None, say.unrelated_request(goals[2].thing)),
    ]
    seen = robot.planner.see([world.reset(options={"layout": layout})[0]["image"] for layout in layouts])
    talks = [Talk(request, seen[scene], lambda _: None) for scene, _, request in probes]
    converse(robot.planner, talks)
    answers = [respond(wish, layouts[scene]).text if wish else f"{CANNOT} {REJECT}" for scene, wish, _ in probes]
    return [_row(talk, answer) for talk, answer in zip(talks, answers, strict=True)]


def _row(talk: Talk, answer: str) -> Json:
    """To resolve, or to act, is right only with the right instruction."""
    text = talk.decisions[0].trace["reply"]
    given, wanted = read_reply(text), read_reply(answer)
    assert wanted
    is_same = given and given.understanding == wanted.understanding
    right: Json = {
        each: bool(given and each in given.signals and (is_same or each not in ("resolved", "act")))
        for each in wanted.signals
    }
    if wanted.reason:
        right["reason"] = bool(given and given.reason == wanted.reason)
    return {"request": talk.request, "reply": text, "right": right}
