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

from askfirst.robot.catalogue import DISTRACTORS, GOALS, THINGS
from askfirst.robot.world import arm, optics
from askfirst.robot.world.expert import expert_action
from askfirst.robot.world.layout import arrange, things_for

APPLE, RED_CUP, BLUE_BLOCK = GOALS[0], GOALS[5], GOALS[9]
each_task = pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal.thing)


def set_up(world, goal, seed=0):
    draw = Random(seed)
    layout = arrange(things_for(goal, draw, rivals=2), draw)
    world.reset(options={"goal": goal, "layout": layout})
    return layout


def demonstrate(world):
    while not world.meets(world.goal) and world.steps < 100:
        world.move(expert_action(world))


@each_task
def test_the_expert_does_the_task_and_no_other(world, goal):
    for seed in range(2):
        layout = set_up(world, goal, seed)
        assert not world.meets(goal)
        demonstrate(world)
        assert [each for each in GOALS if layout.allows(each) and world.meets(each)] == [goal]


@pytest.mark.parametrize("goal", [APPLE, RED_CUP, BLUE_BLOCK], ids=lambda goal: goal.thing)
def test_the_same_motion_with_open_fingers_moves_nothing(world, goal):
    set_up(world, goal)
    motion = []
    while not world.meets(goal):
        motion.append(expert_action(world))
        world.move(motion[-1])
    layout = set_up(world, goal)
    for pose in motion:
        world.move(pose * (1, 1, 1, 1, 0))
    assert not world.meets(goal)
    assert math.dist(world.place_of(goal.thing)[:2], layout.places[goal.thing][:2]) < 0.02


def test_a_fruit_that_is_still_held_is_not_on_the_plate(world):
    set_up(world, APPLE)
    for _ in range(80):
        action = expert_action(world)
        world.move(np.append(action[:4], 1) if world.fingers_on("apple") == 2 else action)
    assert math.dist(world.place_of("apple")[:2], world.place_of("plate")[:2]) < 0.02
    assert not world.meets(APPLE)


@pytest.mark.filterwarnings("ignore")
def test_it_keeps_to_the_gymnasium_interface(world):
    check_env(world, skip_close_check=True)


def test_the_calibration_agrees_with_the_picture(world):
    layout = set_up(world, BLUE_BLOCK)
    spot = world.spots()[THINGS.index("blue block")]
    across, down = ((spot + 1) * 128).astype(int)
    red, green, blue = world.render()[down, across].astype(int)
    assert blue > 2 * max(red, green)
    x, y, scale = optics.TO_TABLE @ (*spot, 1)
    assert math.dist((x / scale, y / scale), layout.places["blue block"][:2]) < 0.003


def test_dim_light_darkens_the_picture_until_the_next_reset(world):
    layout = set_up(world, APPLE)
    dim, _ = world.reset(options={"layout": replace(layout, light=0.4)})
    bright, _ = world.reset(options={"layout": replace(layout, light=1.0)})
    assert dim["image"].mean() < 0.5 * bright["image"].mean()


@given(st.tuples(*(st.floats(low, high) for low, high in zip(arm.LOWEST + 0.01, arm.HIGHEST - 0.01, strict=True))))
def test_joints_and_poses_convert_both_ways(pose):
    assert arm.pose_of(arm.joints_for(np.array(pose))) == pytest.approx(pose, abs=1e-6)


@given(st.integers(), st.sampled_from(GOALS))
def test_layouts_allow_their_goal_and_keep_things_apart(seed, goal):
    draw = Random(seed)
    layout = arrange(things_for(goal, draw, rivals=1), draw)
    assert layout.allows(goal)
    assert all(math.dist(one[:2], other[:2]) > 0.1 for one, other in combinations(layout.places.values(), 2))


def test_the_fullest_table_still_has_room_for_the_distractors():
    assert len(arrange([*GOALS[:3], *GOALS[5:8], *GOALS[9:]], Random(0), DISTRACTORS).places) == 13


def test_a_machine_that_cannot_draw_is_told_what_to_install():
    code = "from askfirst.robot.world.env import Tabletop; Tabletop()"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"MUJOCO_GL": "crayon"}, capture_output=True, text=True
    )
    assert "InputError: MuJoCo cannot draw with MUJOCO_GL=crayon; install OSMesa" in done.stderr
