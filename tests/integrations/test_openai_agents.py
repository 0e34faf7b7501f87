"""What the Agents SDK's wrapper does beyond the shared scenarios."""

import asyncio
import json

import pydantic
import pytest
from agents import Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, tool_namespace
from openai import AsyncOpenAI

from askfirst.integrations import CallsWithheldError, decision_of
from tests.integrations.clients import connect
from tests.integrations.drivers.openai_agents import build, streamed, whole
from tests.integrations.scenarios import COMPLETE, DONE, INVENTED, QUESTION, RIGHT, TRANSPOSED, VAGUE, calling
from tests.proxy.provider import Provider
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
    usage = result.raw_responses[0].usage
    assert (stage.ran, usage.input_tokens, usage.output_tokens) == ([RIGHT], 10, 10)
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


@both_ways
@pytest.mark.parametrize("place", ["previous_response_id", "conversation_id"])
def test_a_conversation_at_the_provider_is_checked(stage, place, run):
    async def talk(agent, turns):
        heard, stored = [], {"conversation_id": "conv_1"} if place == "conversation_id" else {}
        for turn in turns:
            result, _ = await run(agent, turn, **stored)
            heard.append(result.final_output)
            stored = {place: stored.get("conversation_id") or result.last_response_id}
        return heard

    stage.model.provider = provider = Provider()
    stage.model.script = [calling(INVENTED), calling(TRANSPOSED), calling(RIGHT), Say(DONE)]
    assert play(stage, talk, [VAGUE, "It is KL-4821."]) == [QUESTION, DONE]
    assert (stage.ran, provider.refused) == ([RIGHT], [])


def test_a_tool_in_a_namespace_is_checked_against_its_own_schema(stage):
    async def in_namespace(agent, turn):
        agent.tools = tool_namespace(name="parking", description="Parking services", tools=agent.tools)
        return await whole(agent, turn)

    arguments = json.dumps(INVENTED[1])
    call = {
        "type": "function_call",
        "call_id": "c",
        "namespace": "parking",
        "name": INVENTED[0],
        "arguments": arguments,
    }
    stage.model.script = [Say(first=[call])]
    result, text = play(stage, in_namespace, VAGUE)
    assert (text, decision_of(result.raw_responses[0]).findings[0].tool) == (QUESTION, "parking.renew_permit")
