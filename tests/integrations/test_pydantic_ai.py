"""What the Pydantic AI capability does beyond the shared scenarios."""

import asyncio

import pydantic
import pytest
from openai import AsyncOpenAI
from pydantic_ai import BinaryContent, NativeOutput
from pydantic_ai.messages import CompactionPart, ModelRequest

from askfirst.integrations import CallsWithheldError
from tests.integrations.clients import connect
from tests.integrations.drivers.pydantic_ai import build, run, run_stream, run_stream_events
from tests.integrations.scenarios import COMPLETE, DONE, INVENTED, QUESTION, RIGHT, TRANSPOSED, VAGUE, calling
from tests.proxy.upstream import Say


class Receipt(pydantic.BaseModel):
    code: str


def play(stage, say, turn, history=(), **options):
    async def main():
        async with connect(AsyncOpenAI, stage.model) as client:
            return await say(build(stage, client, **options), turn, list(history))

    return asyncio.run(main())


@pytest.mark.parametrize("where", ["instructions", "system_prompt"])
def test_the_prompt_is_evidence(stage, where):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    play(stage, run, VAGUE, **{where: "The user's licence plate is KL-4821."})
    assert stage.ran == [RIGHT]


def test_a_summary_of_earlier_turns_is_evidence(stage):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    play(stage, run, VAGUE, [ModelRequest([CompactionPart("The user's licence plate is KL-4821.")])])
    assert stage.ran == [RIGHT]


def test_a_value_that_may_be_in_a_picture_is_not_asked_for(stage):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    play(stage, run, ["Renew the permit for this car.", BinaryContent(b"picture", media_type="image/png")])
    assert stage.ran == [RIGHT]


@pytest.mark.parametrize("say", [run, run_stream_events])
def test_a_retry_is_counted_and_stays_out_of_the_history(stage, say):
    stage.model.script = [Say(calls=[("renew_permit", '{"plate": "KL')]), calling(RIGHT), Say(DONE)]
    result, _ = play(stage, say, COMPLETE)
    assert (stage.ran, len(result.all_messages()), result.usage.input_tokens) == ([RIGHT], 4, 30)
    assert stage.model.seen[1].json["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("say", [run_stream, run_stream_events])
def test_a_question_follows_streamed_text(stage, say):
    stage.model.script = [calling(INVENTED, text="One moment.")]
    result, text = play(stage, say, VAGUE)
    assert text == result.all_messages()[-1].text == f"One moment.\n\n{QUESTION}"
    assert stage.ran == []


def test_a_corrected_call_follows_streamed_text(stage):
    stage.model.script = [calling(TRANSPOSED, text="One moment."), calling(RIGHT), Say(DONE)]
    result, _ = play(stage, run_stream_events, COMPLETE)
    assert (result.output, stage.ran) == (DONE, [RIGHT])


def test_a_cancelled_stream_keeps_no_held_call(stage):
    async def cancel(agent, turn, _):
        async with agent.run_stream(turn) as result:
            await result.cancel()
        return result.all_messages()[-1]

    stage.model.script = [Say("One moment.", calling(INVENTED).calls, pause_after=5)]
    response = play(stage, cancel, VAGUE)
    assert (response.state, response.tool_calls, stage.ran) == ("interrupted", [], [])


def test_the_output_tool_is_not_judged(stage):
    stage.model.script = [calling(("final_result", {"code": "ZX-9075"}))]
    assert play(stage, run, VAGUE, output_type=Receipt)[1] == Receipt(code="ZX-9075")


@pytest.mark.parametrize("output_type", [Receipt, NativeOutput(Receipt)], ids=["tool", "native"])
def test_a_question_that_cannot_be_the_output_is_raised(stage, output_type):
    stage.model.script = [calling(INVENTED)]
    with pytest.raises(CallsWithheldError, match=QUESTION):
        play(stage, run, VAGUE, output_type=output_type)


def test_an_output_that_allows_text_takes_the_question(stage):
    stage.model.script = [calling(INVENTED)]
    assert play(stage, run, VAGUE, output_type=[Receipt, str])[1] == QUESTION
