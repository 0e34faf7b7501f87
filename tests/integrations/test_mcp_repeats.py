"""A duplicated write does not run twice, and one that is wanted again does."""

import asyncio
import json

import anyio
import pytest
from mcp import types
from mcp.server import Server

from askfirst import Clarifier, Settings, ToolRule
from tests.integrations.mcp_rig import User, connect, text

pytestmark = pytest.mark.anyio

PLATE, OTHER = {"plate": "KL-4821"}, {"plate": "TR-7730"}
YES, NO = {"go_ahead": True}, {"go_ahead": False}
NOT_AGAIN = "did not run again"


class Office:
    """Its tools all take a plate and number their results. They finish while `is_open` is set."""

    NAMES = ("renew_permit", "pay_fine", "cancel_payment", "get_permit", "update_owner")

    def __init__(self, **annotations):
        self.annotations, self.ran, self.failures = types.ToolAnnotations(**annotations), [], 0
        self.begun, self.is_open = asyncio.Event(), asyncio.Event()
        self.is_open.set()
        self.server = Server("office", on_list_tools=self.list_tools, on_call_tool=self.call_tool)

    async def list_tools(self, context, params):
        schema = {"type": "object", "properties": {"plate": {"type": "string"}}, "required": ["plate"]}
        tools = [types.Tool(name=name, input_schema=schema, annotations=self.annotations) for name in self.NAMES]
        shell = {"type": "object", "properties": {"command": {"type": "string"}}}
        return types.ListToolsResult(tools=[*tools, types.Tool(name="bash", input_schema=shell)])

    async def call_tool(self, context, params):
        self.ran.append(params.name)
        number = len(self.ran)
        self.begun.set()
        await self.is_open.wait()
        content = [types.TextContent(type="text", text=f"Receipt {number}.")]
        return types.CallToolResult(content=content, is_error=number <= self.failures)


def said(*turns):
    return {"askfirst/messages": [{"role": "user", "content": turn} for turn in turns]}


async def test_a_retry_gets_the_first_result(mode):
    office = Office()
    async with connect(office.server, mode) as client:
        first, second = [await client.call_tool("renew_permit", PLATE) for _ in range(2)]
    assert (office.ran, text(first), second.is_error) == (["renew_permit"], "Receipt 1.", False)
    assert text(second).startswith("Receipt 1.\n")
    assert NOT_AGAIN in text(second)


async def test_two_calls_at_once_share_one_run_and_need_no_form(mode):
    office, user = Office(), User()
    office.is_open.clear()
    async with connect(office.server, mode, user) as client:
        calls = asyncio.gather(*(client.call_tool("renew_permit", PLATE) for _ in range(3)))
        await office.begun.wait()
        office.is_open.set()
        results = await calls
    assert (office.ran, user.forms) == (["renew_permit"], [])
    assert sorted(NOT_AGAIN in text(result) for result in results) == [False, True, True]


@pytest.mark.parametrize(("reply", "runs"), [(YES, 2), (NO, 1), ("decline", 1), ("cancel", 1)])
async def test_the_user_says_whether_it_is_wanted_again(mode, reply, runs):
    office, user = Office(), User(reply)
    async with connect(office.server, mode, user) as client:
        await client.call_tool("renew_permit", PLATE)
        result = await client.call_tool("renew_permit", PLATE)
    question = "Please confirm: shall I renew the permit (plate: KL-4821)?"
    assert [form.message for form in user.forms] == [f"This was done a moment ago, and would be done again. {question}"]
    assert (len(office.ran), result.content[0].text, result.is_error) == (runs, f"Receipt {runs}.", False)


@pytest.mark.parametrize("has_forms", [False, True])
async def test_a_call_that_the_host_gave_up_on_may_have_run(mode, has_forms):
    office, user = Office(), User(NO)
    office.is_open.clear()
    async with connect(office.server, mode, user if has_forms else None) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "pay_fine", PLATE)
            await office.begun.wait()
            tasks.cancel_scope.cancel()
        office.is_open.set()
        result = await client.call_tool("pay_fine", PLATE)
    assert (office.ran, result.is_error, len(user.forms)) == (["pay_fine"], True, has_forms)
    assert "may have taken effect" in text(result)


@pytest.mark.parametrize("again", [PLATE, OTHER], ids=["the same answer", "another answer"])
async def test_a_replayed_state_does_not_run_again_even_after_the_window(again):
    office = Office()
    async with connect(office.server, "auto", User(), repeat_window=0) as client:
        state = (await client.session.call_tool("renew_permit", allow_input_required=True)).request_state
        for content in (PLATE, again):
            answers = {"askfirst": types.ElicitResult(action="accept", content=content)}
            result = await client.call_tool("renew_permit", input_responses=answers, request_state=state)
    assert office.ran == ["renew_permit"]
    assert json.dumps(PLATE) in text(result)


async def test_one_yes_is_for_one_more_run():
    office, yes = Office(), {"askfirst": types.ElicitResult(action="accept", content=YES)}
    async with connect(office.server, "auto", User()) as client:
        await client.call_tool("pay_fine", PLATE)
        state = (await client.session.call_tool("pay_fine", PLATE, allow_input_required=True)).request_state
        for _ in range(2):
            await client.call_tool("pay_fine", PLATE, input_responses=yes, request_state=state)
    assert len(office.ran) == 2


@pytest.mark.parametrize(
    ("calls", "annotations", "runs"),
    [
        (["get_permit"] * 2, {}, 2),
        (["renew_permit"] * 2, {"read_only_hint": True}, 2),
        (["pay_fine"] * 2, {"idempotent_hint": True}, 2),
        (["get_permit"] * 2, {"read_only_hint": False}, 1),
        (["renew_permit", "get_permit", "renew_permit"], {}, 2),
        (["renew_permit", "update_owner", "renew_permit"], {}, 3),
        (["renew_permit", "update_owner", "renew_permit"], {"idempotent_hint": False}, 2),
        (["pay_fine", "update_owner", "pay_fine"], {}, 2),
        (["pay_fine", "cancel_payment", "pay_fine"], {}, 3),
    ],
    ids=str,
)
async def test_what_may_be_repeated(calls, annotations, runs):
    office = Office(**annotations)
    async with connect(office.server, "auto") as client:
        for name in calls:
            await client.call_tool(name, PLATE)
    assert len(office.ran) == runs


@pytest.mark.parametrize(("command", "runs"), [("make test", 2), ("git push origin main", 1)])
async def test_a_command_goes_by_what_it_does(command, runs):
    office = Office()
    async with connect(office.server, "auto") as client:
        for _ in range(2):
            await client.call_tool("bash", {"command": command})
    assert len(office.ran) == runs


SKIPPING = Clarifier(Settings(encoder=False, tools={"pay_fine": ToolRule(skip=True)}))


@pytest.mark.parametrize(
    ("second", "failures", "options"),
    [(OTHER, 0, {}), (PLATE, 1, {}), (PLATE, 0, {"repeat_window": 0}), (PLATE, 0, {"clarifier": SKIPPING})],
    ids=["other values", "after an error", "after the window", "a skipped tool"],
)
async def test_what_is_no_duplicate(second, failures, options):
    office = Office()
    office.failures = failures
    async with connect(office.server, "auto", **options) as client:
        await client.call_tool("pay_fine", PLATE)
        assert text(await client.call_tool("pay_fine", second)) == "Receipt 2."


ONCE = "Pay the fine for KL-4821."


@pytest.mark.parametrize(
    ("conversations", "runs"),
    [
        ([said(ONCE)] * 2, 1),
        ([said("Pay the fine for KL-4821 twice.")] * 3, 2),
        ([said(ONCE), *[said(ONCE, "I got another one. Pay the fine again.")] * 2], 2),
    ],
    ids=["once", "twice", "again"],
)
async def test_a_conversation_says_how_often(conversations, runs):
    office = Office()
    async with connect(office.server, "auto") as client:
        for meta in conversations:
            assert not (await client.call_tool("pay_fine", PLATE, meta=meta)).is_error
    assert len(office.ran) == runs


@pytest.mark.parametrize("is_idempotent", [False, True])
async def test_an_idempotent_call_may_repeat_one_in_the_conversation(is_idempotent):
    office, meta = Office(idempotent_hint=is_idempotent), said(ONCE)
    meta["askfirst/messages"] += [
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "pay_fine", "arguments": PLATE}}]},
        {"role": "tool", "tool_call_id": "1", "content": "Paid."},
    ]
    async with connect(office.server, "auto") as client:
        await client.call_tool("pay_fine", PLATE, meta=meta)
    assert len(office.ran) == is_idempotent


@pytest.mark.parametrize(
    ("name", "annotations", "runs"),
    [
        ("cancel_payment", {}, False),
        ("cancel_payment", {"read_only_hint": True}, True),
        ("get_permit", {}, True),
        ("get_permit", {"destructive_hint": True}, False),
    ],
    ids=str,
)
async def test_annotations_outrank_a_tools_name(name, annotations, runs):
    office = Office(**annotations)
    async with connect(office.server, "auto") as client:
        await client.call_tool(name, PLATE, meta=said("What would happen if I cancelled the payment for KL-4821?"))
    assert bool(office.ran) == runs
