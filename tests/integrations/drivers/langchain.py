from functools import partial

from langchain.agents import create_agent
from langchain.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from openai import OpenAI

from askfirst.integrations.langchain import AskFirst, guard
from tests.integrations.chat_model import ChatModel
from tests.integrations.clients import connect
from tests.integrations.drivers import Driver
from tests.integrations.scenarios import QUESTION

THREAD = {"configurable": {"thread_id": "1"}}


def parts(stage):
    tools = [tool(function, parse_docstring=True) for function in stage.tools]
    return ChatModel(client=connect(OpenAI, stage.model)), tools


def agent(stage, interrupt=False, **options):
    middleware = [AskFirst(stage.clarifier, interrupt=interrupt)]
    return create_agent(*parts(stage), middleware=middleware, checkpointer=InMemorySaver(), **options)


def interrupting(stage):
    return agent(stage, interrupt=True)


def graph(stage):
    model, tools = parts(stage)
    node = (lambda state: state["messages"]) | guard(model, tools, stage.clarifier) | (lambda m: {"messages": [m]})
    builder = StateGraph(MessagesState).add_node("model", node).add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return builder.compile(checkpointer=InMemorySaver())


async def play(build, is_async, stage):
    built, pauses, heard = build(stage), None, []
    for turn in stage.turns:
        given = Command(resume=turn) if pauses else {"messages": [turn]}
        state = await built.ainvoke(given, THREAD) if is_async else built.invoke(given, THREAD)
        pauses = state.get("__interrupt__")
        heard.append(pauses[0].value if pauses else state["messages"][-1].text)
        assert bool(pauses) == (build is interrupting and heard[-1] in (QUESTION, "Which car?"))
    return heard


DRIVERS = [
    Driver(f"langchain-{build.__name__}{'-async' * is_async}", partial(play, build, is_async))
    for build in (agent, interrupting, graph)
    for is_async in (False, True)
]
