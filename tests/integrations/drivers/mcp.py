"""A host that passes the conversation to the gateway, with forms and without, in both eras of the protocol."""

import json
from functools import partial

from mcp import types
from mcp.server import Server
from openai import AsyncOpenAI

from askfirst.formats.tools import read_tools
from tests.integrations.drivers import Driver
from tests.integrations.mcp_rig import ERAS, User, connect, text
from tests.integrations.scenarios import (
    ANSWER,
    COULD_NOT_CORRECT,
    DONE,
    FINE,
    INVENTED,
    LEFT_OUT,
    QUESTION,
    RIGHT,
    SCENARIOS,
    calling,
)
from tests.proxy.upstream import Say

IN_A_FORM = {
    ANSWER: {"plate": "KL-4821"},
    SCENARIOS["decline"].turns[-1]: "decline",
    SCENARIOS["budget-spent"].turns[-1]: {"plate": "no idea"},
}


def serving(functions):
    """The SDK's own decorator would drop the parameters' descriptions, which are in the docstrings."""
    tools = [
        types.Tool(name=t.name, description=t.description, input_schema=t.parameters) for t in read_tools(functions)
    ]

    async def list_tools(context, params):
        return types.ListToolsResult(tools=tools)

    async def call_tool(context, params):
        [function] = (function for function in functions if function.__name__ == params.name)
        return types.CallToolResult(content=[types.TextContent(type="text", text=function(**params.arguments))])

    return Server("permits", on_list_tools=list_tools, on_call_tool=call_tool)


async def play(mode, has_forms, stage):
    server, turns, heard, messages = serving(stage.tools), list(stage.turns), [], []

    async def fill_in(context, form):
        heard.append(form.message)
        return await User(IN_A_FORM[turns.pop(0)])(context, form)

    async with (
        connect(server, mode, fill_in if has_forms else None, clarifier=stage.clarifier) as client,
        AsyncOpenAI(base_url=stage.model.url, api_key="none") as model,
    ):
        while turns:
            messages.append({"role": "user", "content": turns.pop(0)})
            heard.append(await take_turn(model, client, messages))
            messages.append({"role": "assistant", "content": heard[-1]})
    return heard


async def take_turn(model, client, messages):
    """The loop is the host's, so the cap on retries is too."""
    for _ in range(3):
        reply = (await model.chat.completions.create(model="scripted", messages=messages)).choices[0].message
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.to_dict())
        meta, stops = {"askfirst/messages": list(messages)}, []
        for call in reply.tool_calls:
            result = await client.call_tool(call.function.name, json.loads(call.function.arguments), meta=meta)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text(result)})
            decision = (result.meta or {}).get("askfirst/decision", {})
            stops += filter(None, [decision.get("question"), decision.get("refusal")])
        if stops:
            return stops[0]
    return COULD_NOT_CORRECT


# A server gets one call at a time, so the good call of a batch runs at once.
WITHOUT_FORMS = {"batch": {"replies": [calling(FINE, INVENTED), calling(RIGHT), Say(DONE)]}}

# A form completes the call that the model made, so the model is not asked for another.
GIVEN_UP = {"replies": [calling(INVENTED)], "heard": [QUESTION, SCENARIOS["budget-spent"].heard[-1]]}
WITH_FORMS = {
    "ask": {"replies": [calling(INVENTED), Say(DONE)]},
    "left-out": {"replies": [calling(LEFT_OUT), Say(DONE)]},
    "batch": {"replies": [calling(FINE, INVENTED), Say(DONE)]},
    "decline": GIVEN_UP,
    "budget-spent": GIVEN_UP,
}

DRIVERS = [
    *(Driver(f"mcp-{era}", partial(play, mode, False), WITHOUT_FORMS) for era, mode in ERAS.items()),
    *(Driver(f"mcp-{era}-forms", partial(play, mode, True), WITH_FORMS) for era, mode in ERAS.items()),
]
