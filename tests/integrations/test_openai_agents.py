"""What the Agents SDK's wrapper does beyond the shared scenarios."""

import asyncio

import pydantic
import pytest
from agents import Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, Runner
from openai import AsyncOpenAI

from askfirst.integrations import CallsWithheldError
from tests.integrations.clients import connect
from tests.integrations.drivers.openai_agents import build, streamed, whole
from tests.integrations.scenarios import COMPLETE, DONE, INVENTED, QUESTION, RIGHT, TRANSPOSED, VAGUE, calling
from tests.proxy.upstream import Say

both_ways = pytest.mark.parametrize("run", [whole, streamed])
both_apis = pytest.mark.parametrize("kind", [OpenAIResponsesModel, OpenAIChatCompletionsModel])


class Receipt(pydantic.BaseModel):
    code: str


def play(stage, run, turn, **options):
    async def main():
        async with connect(AsyncOpenAI, stage.model) as client:
            return await run(build(stage, client, **options), turn)

    return asyncio.run(main())


def test_the_instructions_are_evidence(stage):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    play(stage, whole, VAGUE, instructions="The user's licence plate is KL-4821.")
    assert stage.ran == [RIGHT]


@both_ways
@both_apis
def test_a_retry_is_counted_and_stays_out_of_the_history(stage, run, kind):
    stage.model.script = [calling(TRANSPOSED, text="One moment."), calling(RIGHT), Say(DONE)]
    result, _ = play(stage, run, COMPLETE, kind=kind)
    assert (stage.ran, result.context_wrapper.usage.input_tokens) == ([RIGHT], 30)
    assert "KL-4812" not in str(result.to_input_list())


@both_apis
def test_a_question_follows_streamed_text(stage, kind):
    stage.model.script = [calling(INVENTED, text="One moment.")]
    result, text = play(stage, streamed, VAGUE, kind=kind)
    assert (text, result.final_output.strip(), stage.ran) == (f"One moment.\n\n{QUESTION}", QUESTION, [])


@both_ways
def test_a_handoff_is_not_judged(stage, run):
    async def hand_off(agent, turn):
        agent.handoffs = [Agent("Billing", model=agent.model)]
        return await run(agent, turn)

    stage.model.script = [calling(("transfer_to_billing", {})), Say(DONE)]
    assert play(stage, hand_off, VAGUE)[0].last_agent.name == "Billing"


@both_ways
def test_a_question_that_cannot_be_the_output_is_raised(stage, run):
    stage.model.script = [calling(INVENTED)]
    with pytest.raises(CallsWithheldError, match=QUESTION):
        play(stage, run, VAGUE, output_type=Receipt)


def test_a_conversation_at_the_provider_passes_with_a_warning(stage, caplog):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    play(stage, lambda agent, turn: Runner.run(agent, turn, previous_response_id="resp_0"), "Go ahead.")
    assert stage.ran == [RIGHT]
    assert "not checked: part of the conversation is stored" in caplog.text
