"""Every scenario through every integration, with the real framework and a scripted model."""

import asyncio
import inspect
from dataclasses import replace

import pytest

from askfirst.core.conversation import FEEDBACK_PREFIX
from tests.integrations.drivers import all_drivers
from tests.integrations.scenarios import SCENARIOS, Stage


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize("driver", all_drivers(), ids=lambda driver: driver.name)
def test_scenario(driver, name, model):
    scenario = replace(SCENARIOS[name], **driver.differences.get(name, {}))
    if scenario.answers and driver.name.startswith("mcp"):
        pytest.skip("the gateway does not hold the agent's model")
    model.script, model.answers = list(scenario.replies), list(scenario.answers)
    stage = Stage(model, scenario.turns)

    played = driver.play(stage)

    assert (asyncio.run(played) if inspect.iscoroutine(played) else played) == scenario.heard
    assert sorted(stage.ran, key=str) == sorted(scenario.ran, key=str)
    assert (model.script, model.answers) == ([], [])
    if scenario.feedback:
        assert scenario.feedback in model.seen[1].body.decode().partition(FEEDBACK_PREFIX)[2]
