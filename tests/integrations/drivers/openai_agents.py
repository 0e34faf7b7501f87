from functools import partial

from agents import Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, Runner, function_tool
from openai import AsyncOpenAI

from askfirst.integrations.openai_agents import guard
from tests.integrations.clients import connect
from tests.integrations.drivers import Driver


def build(stage, client, kind=OpenAIResponsesModel, **options):
    tools = [function_tool(tool) for tool in stage.tools]
    return Agent("Parking", model=guard(kind("m", client), stage.clarifier), tools=tools, **options)


async def whole(agent, items, **stored):
    result = await Runner.run(agent, items, **stored)
    return result, result.final_output


async def streamed(agent, items, **stored):
    result = Runner.run_streamed(agent, items, **stored)
    events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
    return result, "".join(event.delta for event in events if event.type == "response.output_text.delta")


async def play(kind, run, stage):
    history, heard = [], []
    async with connect(AsyncOpenAI, stage.model) as client:
        agent = build(stage, client, kind)
        for turn in stage.turns:
            result, text = await run(agent, [*history, {"role": "user", "content": turn}])
            assert result.final_output == text
            history = result.to_input_list()
            heard.append(text)
    return heard


DRIVERS = [
    Driver(f"openai-agents-{name}-{run.__name__}", partial(play, kind, run))
    for name, kind in [("responses", OpenAIResponsesModel), ("chat", OpenAIChatCompletionsModel)]
    for run in (whole, streamed)
]
