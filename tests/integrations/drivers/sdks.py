"""A plain tool loop on each API of the two SDKs: sync and async, whole and streamed."""

import inspect
import json
from functools import partial

from anthropic import Anthropic, AsyncAnthropic, beta_tool
from openai import AsyncOpenAI, OpenAI

from askfirst.formats.tools import read_tools
from askfirst.integrations import anthropic, openai
from tests.integrations.clients import connect
from tests.integrations.drivers import Driver


async def value(result):
    return await result if inspect.isawaitable(result) else result


async def send(resource, final, streams, **request):
    if not streams:
        return await value(resource.create(model="m", **request))
    manager = resource.stream(model="m", **request)
    if hasattr(manager, "__aenter__"):
        async with manager as stream:
            return await getattr(stream, final)()
    with manager as stream:
        return getattr(stream, final)()


async def chat(client, streams, history, tools, run):
    tools = [{"type": "function", "function": vars(tool)} for tool in tools]
    reply = await send(client.chat.completions, "get_final_completion", streams, messages=history, tools=tools)
    message = reply.choices[0].message
    history.append(message)
    for call in message.tool_calls or ():
        result = run(call.function.name, json.loads(call.function.arguments))
        history.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return message.content


async def responses(client, streams, history, tools, run):
    tools = [{"type": "function", **vars(tool)} for tool in tools]
    reply = await send(client.responses, "get_final_response", streams, input=history, tools=tools)
    history += reply.output
    for call in (item for item in reply.output if item.type == "function_call"):
        result = run(call.name, json.loads(call.arguments))
        history.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
    return reply.output_text


async def messages(client, streams, history, tools, run):
    tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in tools]
    reply = await send(client.messages, "get_final_message", streams, messages=history, tools=tools, max_tokens=64)
    history.append({"role": "assistant", "content": reply.content})
    calls = [block for block in reply.content if block.type == "tool_use"]
    if calls:
        results = [{"type": "tool_result", "tool_use_id": c.id, "content": run(c.name, c.input)} for c in calls]
        history.append({"role": "user", "content": results})
    return "".join(block.text for block in reply.content if block.type == "text")


async def play(guard, sdk, step, streams, stage):
    def run(name, arguments):
        return next(tool for tool in stage.tools if tool.__name__ == name)(**arguments)

    client, history, heard = guard(connect(sdk, stage.model), stage.clarifier), [], []
    for turn in stage.turns:
        history.append({"role": "user", "content": turn})
        while not (text := await step(client, streams, history, read_tools(stage.tools), run)):
            pass
        heard.append(text)
    await value(client.close())
    return heard


def tool_runner(stage):
    history, heard = [], []
    with anthropic.guard(connect(Anthropic, stage.model), stage.clarifier) as client:
        for turn in stage.turns:
            history.append({"role": "user", "content": turn})
            tools = [beta_tool(tool) for tool in stage.tools]
            reply = client.beta.messages.tool_runner(model="m", max_tokens=64, messages=history, tools=tools)
            heard.append(reply.until_done().content[0].text)
            history.append({"role": "assistant", "content": heard[-1]})
    return heard


DRIVERS = [
    Driver(f"{sdk.__name__}-{step.__name__}{'-streamed' * streams}", partial(play, module.guard, sdk, step, streams))
    for module, sdks, steps in [
        (openai, (OpenAI, AsyncOpenAI), (chat, responses)),
        (anthropic, (Anthropic, AsyncAnthropic), (messages,)),
    ]
    for sdk in sdks
    for step in steps
    for streams in (False, True)
] + [Driver("Anthropic-tool-runner", tool_runner)]
