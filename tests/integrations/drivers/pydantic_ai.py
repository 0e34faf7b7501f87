from functools import partial

from openai import AsyncOpenAI
from pydantic_ai import Agent, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from askfirst.integrations.pydantic_ai import AskFirst
from tests.integrations.clients import connect
from tests.integrations.drivers import Driver


def build(stage, client, **options):
    model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=client))
    return Agent(model, tools=stage.tools, capabilities=[AskFirst(stage.clarifier)], **options)


async def run(agent, turn, history):
    result = await agent.run(turn, message_history=history)
    return result, result.output


async def run_stream(agent, turn, history):
    async with agent.run_stream(turn, message_history=history) as result:
        return result, "".join([text async for text in result.stream_text(delta=True, debounce_by=None)])


async def run_stream_events(agent, turn, history):
    text = ""
    async with agent.run_stream_events(turn, message_history=history) as events:
        async for event in events:
            match event:
                case PartStartEvent(part=TextPart(content=more)):
                    text += more
                case PartDeltaEvent(delta=TextPartDelta(content_delta=more)):
                    text += more
    return event.result, text


async def play(say, stage):
    history, heard = [], []
    async with connect(AsyncOpenAI, stage.model) as client:
        agent = build(stage, client)
        for turn in stage.turns:
            result, text = await say(agent, turn, history)
            history = result.all_messages()
            heard.append(text)
    return heard


DRIVERS = [Driver(f"pydantic-ai-{say.__name__}", partial(play, say)) for say in (run, run_stream, run_stream_events)]
