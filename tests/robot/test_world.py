import math
import os
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from random import Random

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from askfirst.robot.catalogue import (
    APPLE,
    BLOCKS,
    BLUE_BLOCK,
    BOWL,
    CUPS,
    DISTRACTORS,
    FRUITS,
    GOALS,
    HELD_OUT,
    PLATE,
    TRAINED,
    YELLOW_BLOCK,
    Goal,
)
from askfirst.robot.executor.demonstrations import spots_in_hindsight
from askfirst.robot.trials import DIM
from askfirst.robot.world import arm, optics
from askfirst.robot.world.camera import exposed
from askfirst.robot.world.expert import expert_action
from askfirst.robot.world.layout import arrange, arrange_for_training, random_things
from askfirst.robot.world.looks import LIGHT, Look

SERVE, POUR, STACK = Goal(APPLE, PLATE), Goal(CUPS[0], BOWL, "pour"), Goal(BLUE_BLOCK, YELLOW_BLOCK)


def for_each(*goals):
    return pytest.mark.parametrize("goal", goals, ids=lambda goal: goal.instruction)


def set_up(world, goal):
    draw = Random(goal.instruction)
    layout = arrange(random_things(draw, goal.thing, goal.place), draw)
    world.reset(options={"layout": layout})
    return layout


def demonstrate(world, goal):
    """The poses, and the action taken at each."""
    steps = []
    while not world.meets(goal) and world.steps < 100:
        steps.append((arm.pose_of(world.joints), expert_action(world, goal)))
        world.move(steps[-1][1])
    return map(np.array, zip(*steps, strict=True))


def test_a_fifth_of_the_pairs_is_held_out_but_none_of_their_parts():
    assert len(HELD_OUT) >= len(GOALS) / 5
    assert {*HELD_OUT, *TRAINED} == {*GOALS} and not {*HELD_OUT} & {*TRAINED}
    assert {goal.thing for goal in HELD_OUT} <= {goal.thing for goal in TRAINED}
    assert {goal.place for goal in HELD_OUT} <= {goal.place for goal in TRAINED}


@for_each(*GOALS)
def test_the_expert_does_the_task_and_no_other(world, goal):
    set_up(world, goal)
    assert world.achieved() is None
    demonstrate(world, goal)
    assert list(filter(world.meets, world.goals)) == [goal]


@for_each(SERVE, POUR, STACK)
def test_the_same_motion_with_open_fingers_moves_nothing(world, goal):
    set_up(world, goal)
    _, motion = demonstrate(world, goal)
    layout = set_up(world, goal)
    for pose in motion:
        world.move(pose * (1, 1, 1, 1, 0))
    assert not world.meets(goal)
    assert math.dist(world.place_of(goal.thing.name)[:2], layout.places[goal.thing.name][:2]) < 0.02


def test_a_fruit_that_is_still_held_is_not_on_the_plate(world):
    set_up(world, SERVE)
    for _ in range(80):
        action = expert_action(world, SERVE)
        world.move(np.append(action[:4], 1) if world.fingers_on("apple") == 2 else action)
    assert math.dist(world.place_of("apple")[:2], world.place_of("plate")[:2]) < 0.02
    assert not world.meets(SERVE)


@for_each(SERVE, STACK, Goal(APPLE, BOWL))
def test_the_arms_own_motion_tells_where_the_thing_and_the_place_were(world, goal):
    layout = set_up(world, goal)
    first = spots_in_hindsight(*demonstrate(world, goal))[0]
    for spot, part in zip(first, (goal.thing, goal.place), strict=True):
        x, y, scale = optics.TO_TABLE @ (*spot, 1)
        assert math.dist((x / scale, y / scale), layout.places[part.name][:2]) < 0.004


@pytest.mark.filterwarnings("ignore")
def test_it_keeps_to_the_gymnasium_interface(world):
    check_env(world, skip_close_check=True)


def test_the_calibration_agrees_with_the_picture(world):
    layout = set_up(world, STACK)
    (spot,) = optics.spots_of(np.array([[*layout.places["blue block"][:2], optics.MIDDLE]]))
    across, down = ((spot + 1) * 128).astype(int)
    red, green, blue = world.render()[down, across].astype(int)
    assert blue > 2 * max(red, green)


def test_dim_light_darkens_the_picture_and_exposure_makes_up_for_it(world):
    layout = set_up(world, SERVE)
    dim, usual = (world.reset(options={"layout": replace(layout, look=look)})[0]["image"] for look in (DIM, Look()))
    assert DIM.light < min(LIGHT)
    assert dim.mean() < 0.5 * usual.mean()
    assert np.abs(exposed(dim).astype(int) - exposed(usual)).mean() < 3


def test_a_look_of_training_lasts_only_until_the_next_reset(world):
    plain, varied = arrange([APPLE], Random(0)), arrange_for_training([APPLE], Random(0))
    before, between, after = (world.reset(options={"layout": each})[0]["image"] for each in (plain, varied, plain))
    assert (before == after).all()
    assert (before != between).any(axis=-1).mean() > 0.9


@given(st.tuples(*(st.floats(low, high) for low, high in zip(arm.LOWEST + 0.01, arm.HIGHEST - 0.01, strict=True))))
def test_joints_and_poses_convert_both_ways(pose):
    assert arm.pose_of(arm.joints_for(np.array(pose))) == pytest.approx(pose, abs=1e-6)


@given(st.integers(), st.sampled_from(GOALS))
def test_layouts_allow_their_goal_and_keep_things_apart(seed, goal):
    draw = Random(seed)
    layout = arrange_for_training(random_things(draw, goal.thing, goal.place), draw)
    assert not set(DISTRACTORS) & set(layout.places)
    assert layout.allows(goal)
    assert all(math.dist(one[:2], other[:2]) > 0.1 for one, other in combinations(layout.places.values(), 2))


def test_the_fullest_table_still_has_room_for_the_distractors():
    assert len(arrange([*FRUITS[:3], *CUPS[:3], *BLOCKS], Random(0), DISTRACTORS).places) == 13


def test_a_machine_that_cannot_draw_is_told_what_to_install():
    code = "from askfirst.robot.world.env import Tabletop; Tabletop()"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"MUJOCO_GL": "crayon"}, capture_output=True, text=True
    )
    assert "InputError: MuJoCo cannot draw with MUJOCO_GL=crayon; install OSMesa" in done.stderr
