"""What the Pydantic AI capability does beyond the shared scenarios."""

import asyncio
import json

import pydantic
import pytest
from openai import AsyncOpenAI
from pydantic_ai import Agent, BinaryContent, NativeOutput, PromptedOutput, ToolOutput
from pydantic_ai.messages import (
    CompactionPart,
    ModelRequest,
    ModelResponse,
    NativeToolCallPart,
    NativeToolReturnPart,
    TextPart,
    ToolCallPart,
)
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.usage import RequestUsage

from askfirst import Clarifier, Settings, ToolRule
from askfirst.integrations import CallsWithheldError
from askfirst.integrations.pydantic_ai import AskFirst
from tests.integrations.clients import connect
from tests.integrations.drivers.pydantic_ai import build, run, run_stream, run_stream_events
from tests.integrations.scenarios import COMPLETE, DONE, INVENTED, QUESTION, RIGHT, TRANSPOSED, UNAIDED, VAGUE, calling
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


@pytest.mark.parametrize("say", [run, run_stream, run_stream_events])
@pytest.mark.parametrize(("last", "requests"), [(RIGHT, 4), (TRANSPOSED, 3)], ids=["corrected", "given up"])
def test_retries_add_to_the_runs_tokens_and_not_to_the_size_of_the_context(stage, say, last, requests):
    stage.model.script = [calling(TRANSPOSED), calling(TRANSPOSED), calling(last), Say(DONE)]
    result, _ = play(stage, say, COMPLETE)
    reply = result.all_messages()[1]
    assert (reply.usage.input_tokens, reply.usage.cache_read_tokens, reply.usage.output_tokens) == (10, 2, 15)
    assert [(each.usage.input_tokens, each.usage.output_tokens) for each in reply.failed_attempts] == [(10, 0)] * 2
    if say is not run_stream:  # whose view of the usage leaves out its last reply's failed attempts
        assert (result.usage.input_tokens, result.usage.output_tokens) == (10 * requests, 5 * requests)


def test_a_retry_costs_the_run_what_its_attempts_cost(stage):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    parts = [ToolCallPart(*TRANSPOSED), ToolCallPart(*RIGHT), TextPart(DONE)]
    replies = (ModelResponse([part], usage=RequestUsage(**usage), provider_name="openai") for part in parts)
    model = FunctionModel(lambda *_: next(replies), model_name="gpt-4o")
    result = asyncio.run(Agent(model, tools=stage.tools, capabilities=[AskFirst(UNAIDED)]).run(COMPLETE))
    assert result.usage.cost == 3 * result.response.usage.cost > 0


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


OUTPUTS = {
    "tool": lambda renew: renew,
    "among others": lambda renew: [renew, Receipt],
    "named": lambda renew: ToolOutput(renew, name="extend_permit"),
    "native": NativeOutput,
    "prompted": PromptedOutput,
    "a native union": lambda renew: NativeOutput([renew, Receipt]),
}


def as_output(form, call):
    """The reply by which a model makes the call, for that form of output."""
    names = {"tool": "final_result", "among others": "final_result_renew_permit", "named": "extend_permit"}
    if form in names:
        return calling((names[form], call[1]))
    data = {"result": {"kind": call[0], "data": call[1]}} if "union" in form else call[1]
    return Say(f"```json\n{json.dumps(data)}\n```" if form == "prompted" else json.dumps(data))


async def stream_output(agent, turn, history):
    """The framework calls an output function on each partial output too."""
    async with agent.run_stream(turn, message_history=history) as result:
        return result, [output async for output in result.stream_output(debounce_by=None)][-1]


@pytest.mark.parametrize("say", [run, stream_output])
@pytest.mark.parametrize("form", OUTPUTS)
def test_an_output_function_is_checked_before_it_runs(stage, form, say):
    renew, stage.tools = stage.tools[0], stage.tools[1:]
    stage.model.script = [as_output(form, call) for call in (INVENTED, TRANSPOSED, RIGHT)]
    with pytest.raises(CallsWithheldError, match=QUESTION):
        play(stage, say, VAGUE, output_type=OUTPUTS[form](renew))
    assert stage.ran == []
    assert play(stage, say, COMPLETE, output_type=OUTPUTS[form](renew))[1] == "Renewed."
    assert {each["plate"] for _, each in stage.ran} == {"KL-4821"}


def test_feedback_on_an_output_in_text_is_not_the_users_word(stage):
    stage.model.script = [as_output("native", TRANSPOSED)] * 3
    with pytest.raises(CallsWithheldError, match="couldn't get that right"):
        play(stage, run, COMPLETE, output_type=NativeOutput(stage.tools.pop(0)))


def test_an_output_function_given_for_one_run_is_checked_and_text_takes_the_question(stage):
    async def say(agent, turn, _):
        return await agent.run(turn, output_type=[renew, str])

    renew = stage.tools.pop(0)
    stage.model.script = [as_output("tool", INVENTED)]
    assert (play(stage, say, VAGUE).output, stage.ran) == (QUESTION, [])


def test_settings_know_an_output_function_by_its_own_name(stage):
    stage.clarifier = Clarifier(Settings(encoder=False, tools={"renew_permit": ToolRule(skip=True)}))
    stage.model.script = [as_output("tool", INVENTED)]
    assert play(stage, run, VAGUE, output_type=stage.tools.pop(0))[1] == "Renewed."


@pytest.mark.parametrize(
    ("form", "reply"),
    [
        ("among others", calling(("final_result_Receipt", {"code": "ZX-9075"}))),
        ("a native union", as_output("a native union", ("Receipt", {"code": "ZX-9075"}))),
    ],
)
def test_a_plain_type_beside_an_output_function_is_not_judged(stage, form, reply):
    stage.model.script = [reply]
    assert play(stage, run, VAGUE, output_type=OUTPUTS[form](stage.tools.pop(0)))[1] == Receipt(code="ZX-9075")


def test_an_agent_that_an_output_function_hands_over_to_is_held_to_the_users_words(stage):
    async def say(inner, turn, _):
        async def hand_over(task: str) -> str:
            """Renews parking permits."""
            return (await inner.run(task)).output

        return await Agent(inner.model, output_type=hand_over, capabilities=[AskFirst(stage.clarifier)]).run(turn)

    task = calling(("final_result", {"task": "Renew the permit for kl 4821."}))
    stage.model.script = [task, calling(("renew_permit", {"plate": "kl 4821"}))]
    assert (play(stage, say, VAGUE).output, stage.ran) == (QUESTION, [])


def replying(stage, parts, history=(), call=RIGHT):
    replies = iter([[*parts, ToolCallPart(*call)], [TextPart(DONE)]])
    model = FunctionModel(lambda *_: ModelResponse(next(replies)))
    agent = Agent(model, tools=stage.tools, capabilities=[AskFirst(UNAIDED, max_retries=0)])
    return asyncio.run(agent.run(VAGUE, message_history=list(history)))


def looked_up(found):
    return [NativeToolCallPart("get_car", {}, "n1"), NativeToolReturnPart("get_car", found, "n1")]


@pytest.mark.parametrize("is_earlier", [False, True], ids=["in the same reply", "earlier"])
@pytest.mark.parametrize("found", [RIGHT[1], [{"encrypted_content": "gAAAA"}]], ids=["readable", "encrypted"])
def test_the_result_of_a_providers_own_tool_is_evidence(stage, found, is_earlier):
    if is_earlier:
        asked = ModelResponse([*looked_up(found), TextPart("What shall I do for that car?")])
        replying(stage, [], [ModelRequest.user_text_prompt("Find my car."), asked])
    else:
        replying(stage, looked_up(found))
    assert stage.ran == [RIGHT]


def test_a_readable_result_of_a_providers_tool_excuses_no_invention(stage):
    replying(stage, looked_up(RIGHT[1]), call=INVENTED)
    assert stage.ran == []


@pytest.mark.parametrize(
    "compacted",
    [
        ModelRequest([CompactionPart("The user has named a car.")]),
        ModelResponse([CompactionPart("The user has named a car.", provider_name="function")]),
        ModelResponse([CompactionPart(encrypted_content="gAAAA", provider_name="function")]),
    ],
    ids=["the application's", "the provider's", "encrypted"],
)
def test_after_compaction_a_value_with_no_source_is_no_invention(stage, compacted):
    replying(stage, [], [compacted])
    assert stage.ran == [RIGHT]


def test_a_question_keeps_the_replys_compaction(stage):
    compaction = CompactionPart("The user wants a permit renewed.", provider_name="function")
    assert replying(stage, [compaction], call=INVENTED).response.parts == [compaction, TextPart(QUESTION)]
