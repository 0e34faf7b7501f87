"""An agent that runs as another's tool is held to what the real user said."""

import asyncio

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain.tools import tool
from openai import AsyncOpenAI

import askfirst
from askfirst.integrations import langchain, openai_agents
from askfirst.integrations.pydantic_ai import AskFirst
from tests import chat
from tests.integrations.clients import connect
from tests.integrations.drivers import langchain as langchain_driver
from tests.integrations.drivers import openai_agents as agents_driver
from tests.integrations.drivers import pydantic_ai as pydantic_driver
from tests.integrations.scenarios import DONE, QUESTION, calling
from tests.proxy.upstream import Say

PLATE = "kl 4821"
"""In lower case, the outer check does not take it for a code."""
ABOUT = "Renews parking permits."


async def with_pydantic_ai(stage, words, prompt):
    async with connect(AsyncOpenAI, stage.model) as client:
        inner = pydantic_driver.build(stage, client)

        async def parking(task: str) -> str:
            """Renews parking permits."""
            return (await inner.run(f"Please do this: {task}")).output

        capabilities = [AskFirst(stage.clarifier)]
        await pydantic_ai.Agent(inner.model, instructions=prompt, tools=[parking], capabilities=capabilities).run(words)


async def with_langchain(stage, words, prompt):
    model, tools = langchain_driver.parts(stage)
    inner = create_agent(model, tools, middleware=[langchain.AskFirst(stage.clarifier)])

    @tool(description=ABOUT)
    def parking(task: str) -> str:
        return inner.invoke({"messages": [task]})["messages"][-1].text

    outer = create_agent(model, [parking], system_prompt=prompt, middleware=[langchain.AskFirst(stage.clarifier)])
    outer.invoke({"messages": [words]})


async def with_openai_agents(stage, words, prompt, run=agents_driver.whole):
    async with connect(AsyncOpenAI, stage.model) as client:
        model = openai_agents.guard(agents.OpenAIResponsesModel("m", client), stage.clarifier)
        inner = agents_driver.build(stage, client).as_tool("parking", ABOUT)
        await run(agents.Agent("Desk", instructions=prompt, model=model, tools=[inner]), words)


async def with_openai_agents_streamed(stage, words, prompt):
    await with_openai_agents(stage, words, prompt, agents_driver.streamed)


@pytest.mark.parametrize("play", [with_pydantic_ai, with_langchain, with_openai_agents, with_openai_agents_streamed])
@pytest.mark.parametrize(
    ("words", "prompt", "runs"),
    [
        ("Renew my parking permit.", "Be brief.", False),
        (f"Renew the parking permit for {PLATE}.", "Be brief.", True),
        ("Renew my parking permit.", f"The user's licence plate is {PLATE}.", True),
    ],
    ids=["invented", "from the user", "from the outer prompt"],
)
@pytest.mark.parametrize("text", [f"Renew the permit.\r\nPlate:\t{PLATE}", '{"renew":"kl4821"}'], ids=["words", "JSON"])
def test_the_inner_call_is_traced_to_the_outer_conversation(stage, play, words, prompt, runs, text):
    task = ("parking", {"input" if "openai" in play.__name__ else "task": text})
    stage.model.script = [calling(task), calling(("renew_permit", {"plate": PLATE})), *[Say(DONE)] * (1 + runs)]
    asyncio.run(play(stage, words, prompt))
    assert (bool(stage.ran), stage.model.script) == (runs, [])
    assert (QUESTION.encode() in stage.model.seen[-1].body) != runs
    assert runs or words.encode() in stage.model.looks[-1].body


@pytest.mark.parametrize(("words", "action"), [("Renew my permit.", "retry"), ("Renew ZX-9075's permit.", "proceed")])
def test_with_no_framework_a_code_invented_for_another_agent_goes_back(words, action):
    messages = [chat.user(words), chat.call("parking", input="Renew the permit for ZX-9075.")]
    decision = askfirst.check(messages, [chat.tool("parking", ABOUT, input="The task")])
    assert decision.action == action
