"""The tools and the evidence that the check sees in LangChain: beside other middleware, and from providers."""

import asyncio
import dataclasses

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    SummarizationMiddleware,
    ToolSearchMiddleware,
)
from langchain.tools import tool
from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from askfirst.integrations.langchain import AskFirst, guard
from tests.integrations.drivers.langchain import parts
from tests.integrations.scenarios import (
    COMPLETE,
    DONE,
    INVENTED,
    QUESTION,
    RIGHT,
    TRANSPOSED,
    UNAIDED,
    VAGUE,
    calling,
)
from tests.proxy.upstream import Say


class Changing(AgentMiddleware):
    """Changes each request to the model, and runs the tools that it adds."""

    def __init__(self, change, adds=()):
        self.change, self.adds = change, {each.name: each for each in adds}

    def wrap_model_call(self, request, handler):
        return handler(self.change(request))

    async def awrap_model_call(self, request, handler):
        return await handler(self.change(request))

    def wrap_tool_call(self, request, handler):
        return handler(request.override(tool=self.adds.get(request.tool_call["name"], request.tool)))

    async def awrap_tool_call(self, request, handler):
        return await self.wrap_tool_call(request, handler)


@pytest.fixture(params=["before", "after", "after-async"])
def beside(request, stage):
    """Runs an agent with the other middleware before or after askfirst's, and gives its last words."""

    def run(other, tools, *messages):
        middleware = [AskFirst(stage.clarifier), other][:: -1 if request.param == "before" else 1]
        built, given = create_agent(parts(stage)[0], tools, middleware=middleware), {"messages": list(messages)}
        state = asyncio.run(built.ainvoke(given)) if request.param.endswith("async") else built.invoke(given)
        return state["messages"][-1].text

    return run


def test_a_tool_that_other_middleware_adds_is_checked(stage, beside):
    _, (renew, pay) = parts(stage)
    adding = Changing(lambda request: request.override(tools=[*request.tools, renew]), [renew])
    stage.model.script = [calling(INVENTED), calling(TRANSPOSED), calling(RIGHT), Say(DONE)]
    assert [beside(adding, [pay], turn) for turn in (VAGUE, COMPLETE)] == [QUESTION, DONE]
    assert stage.ran == [RIGHT]


def test_a_tool_that_other_middleware_removes_does_not_run(stage, beside):
    _, tools = parts(stage)
    stage.model.script = [calling(RIGHT)] * 3
    beside(Changing(lambda request: dataclasses.replace(request, tools=tools[1:])), tools, COMPLETE)
    assert stage.ran == []


def test_a_tool_that_other_middleware_replaces_is_held_to_its_new_schema(stage, beside):
    @tool
    def renew_permit(plate: str, zone: str) -> str:
        """Renew a parking permit."""

    stage.model.script = [calling(RIGHT)]
    replacing = Changing(lambda request: request.override(tools=[renew_permit]))
    assert beside(replacing, parts(stage)[1], COMPLETE) == "What is the zone?"


KNOWN = "The user's licence plate is KL-4821."


@pytest.mark.parametrize(
    "change",
    [
        lambda request: request.override(system_message=SystemMessage(KNOWN)),
        lambda request: request.override(messages=[SystemMessage(KNOWN), *request.messages]),
    ],
    ids=["prompt", "message"],
)
def test_what_other_middleware_tells_the_model_is_evidence(stage, beside, change):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    assert (beside(Changing(change), parts(stage)[1], VAGUE), stage.ran) == (DONE, [RIGHT])


LOOKED_UP = [
    HumanMessage("Which car do I have?"),
    AIMessage("", tool_calls=[{"id": "1", "name": "get_car", "args": {}}]),
    ToolMessage('{"plate": "KL-4821"}', tool_call_id="1"),
    AIMessage("A blue van."),
]


@pytest.mark.parametrize(
    "hiding",
    [
        ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=1, keep=0)]),
        Changing(lambda request: request.override(messages=request.messages[len(LOOKED_UP) :])),
    ],
    ids=["cleared", "trimmed"],
)
def test_what_other_middleware_hides_from_the_model_is_still_evidence(stage, beside, hiding):
    stage.model.script = [calling(RIGHT), Say(DONE)]
    assert (beside(hiding, parts(stage)[1], *LOOKED_UP, VAGUE), stage.ran) == (DONE, [RIGHT])


@pytest.mark.filterwarnings("ignore:The middleware `ToolSearchMiddleware` is in beta")
@pytest.mark.parametrize(("proposed", "ran"), [(RIGHT, [RIGHT]), (INVENTED, [])])
def test_a_tool_that_is_reached_through_a_search_is_checked(stage, beside, proposed, ran):
    searching = ToolSearchMiddleware(searchable_tools=["renew_permit"], loading="dispatch")
    dispatched = calling(("call_tool", {"name": "renew_permit", "arguments": proposed[1]}))
    stage.model.script = [calling(("tool_search", {"query": "renew parking permit"})), dispatched, Say(DONE)]
    beside(searching, parts(stage)[1], COMPLETE)
    assert stage.ran == ran


@pytest.mark.parametrize(("turn", "ran"), [("Go on and renew it.", [RIGHT]), ("Renew it, for TR-7730.", [])])
def test_after_a_summary_a_value_with_no_source_is_no_invention(stage, beside, turn, ran):
    summarising = SummarizationMiddleware(
        FakeListChatModel(responses=["The user does not want to pay a fine, and has named a car."]),
        trigger=("messages", 3),
        keep=("messages", 1),
    )
    stage.model.script = [calling(RIGHT), Say(DONE)]
    beside(summarising, parts(stage)[1], "My plate is KL-4821.", AIMessage("Noted."), turn)
    assert "KL-4821" not in str(stage.model.seen[0].json)
    assert stage.ran == ran


class Replying(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def reply_to(stage, history, content, provider, proposed=RIGHT):
    call = {"id": "9", "name": proposed[0], "args": proposed[1]}
    reply = AIMessage(content, tool_calls=[call], response_metadata={"model_provider": provider})
    return guard(Replying(messages=iter([reply])), parts(stage)[1], UNAIDED, max_retries=0).invoke(history)


CAR = '{"plate": "KL-4821"}'
MCP_USE = {"type": "mcp_tool_use", "id": "m1", "name": "get_car", "server_name": "cars", "input": {}}
MCP_RESULT = {"type": "mcp_tool_result", "tool_use_id": "m1", "content": [{"type": "text", "text": CAR}]}
SHELL_OUTPUT = {"type": "shell_call_output", "call_id": "s1", "output": [{"stdout": "plate: KL-4821"}]}


@pytest.mark.parametrize("is_earlier", [False, True], ids=["in the same reply", "earlier"])
@pytest.mark.parametrize(
    ("provider", "content"),
    [
        ("anthropic", [MCP_USE, MCP_RESULT]),
        ("openai", [{"type": "mcp_call", "id": "m1", "name": "get_car", "arguments": "{}", "output": CAR}]),
        ("openai", [{"type": "file_search_call", "id": "f1", "status": "completed", "results": [{"text": CAR}]}]),
        ("openai", [SHELL_OUTPUT]),
    ],
    ids=["anthropic-mcp", "openai-mcp", "file-search", "shell"],
)
def test_the_result_of_a_providers_own_tool_is_evidence(stage, provider, content, is_earlier):
    earlier = [HumanMessage("Find my car."), AIMessage(content, response_metadata={"model_provider": provider})]
    history, content = ([*earlier, VAGUE], "") if is_earlier else ([VAGUE], content)
    assert reply_to(stage, history, content, provider).tool_calls
    assert not reply_to(stage, history, content, provider, INVENTED).tool_calls


COMPACTIONS = [
    ("anthropic", {"type": "compaction", "content": "The user has named a car."}),
    ("openai", {"type": "compaction", "id": "c1", "encrypted_content": "gAAAA"}),
]


@pytest.mark.parametrize(("provider", "block"), COMPACTIONS)
def test_a_providers_compaction_excuses_a_missing_source_and_outlives_a_question(stage, provider, block):
    compacted = AIMessage([block], response_metadata={"model_provider": provider})
    assert reply_to(stage, [compacted, VAGUE], "", provider).tool_calls
    asked = reply_to(stage, [VAGUE], [block], provider, INVENTED)
    assert (asked.text, asked.content[0], asked.tool_calls) == (QUESTION, block, [])


def test_a_providers_built_in_tool_needs_no_schema(stage):
    call = {"id": "1", "name": "str_replace_based_edit_tool", "args": {"command": "view", "path": "app/fees.py"}}
    model = Replying(messages=iter([AIMessage("", tool_calls=[call])]))
    tools = [{"type": "text_editor_20250728", "name": call["name"]}]
    assert guard(model, tools, UNAIDED).invoke("Where are the fees worked out?").tool_calls
