"""All that is not a stopped call gets through, over streams and over HTTP."""

import socket
from contextlib import asynccontextmanager
from typing import Annotated

import anyio
import pytest
import uvicorn
from mcp import Client, MCPError, types
from mcp.client._memory import InMemoryTransport
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.shared.message import SessionMessage
from pydantic import BaseModel, Field

from askfirst.integrations.mcp.process import url_server
from tests.integrations.mcp_rig import User, Wait, connect, gateway, text

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]


class Consent(BaseModel):
    agreed: bool


class Permit(BaseModel):
    plate: str
    agreed: bool


def ask_consent():
    return Elicit("Do you agree to the fee?", Consent)


@pytest.fixture
def server():
    server = MCPServer("permits", instructions="Be brief.", log_level="ERROR")

    @server.tool()
    def renew(plate: str, consent: Annotated[Consent, Resolve(ask_consent)]) -> Permit:
        return Permit(plate=plate, agreed=consent.agreed)

    @server.tool()
    async def audit(context: Context) -> str:
        await context.report_progress(1, 2)
        await context.info("halfway")
        await context.notify_tools_changed()
        await context.session.send_tool_list_changed()
        return "Audited."

    @server.tool()
    def whoami(zone: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Zone"})], context: Context) -> str:
        return f"{context.headers['x-team']} {context.headers['mcp-protocol-version']} {zone}"

    @server.resource("permits://fees")
    def fees() -> str:
        return "40 a year"

    @server.prompt()
    def greet(name: str) -> str:
        return f"Hello, {name}."

    return server


async def test_the_host_sees_what_it_would_see_without_the_gateway(server, mode):
    def without_decision(result):
        meta = {key: value for key, value in (result.meta or {}).items() if key != "askfirst/decision"}
        return result.model_copy(update={"meta": meta})

    async def survey(client):
        with pytest.raises(MCPError) as missing:
            await client.read_resource("permits://nothing")
        return [
            (client.protocol_version, client.server_info, client.server_capabilities, client.instructions),
            await client.list_tools(),
            await client.list_resources(),
            await client.read_resource("permits://fees"),
            await client.list_prompts(),
            await client.get_prompt("greet", {"name": "Ana"}),
            without_decision(await client.call_tool("audit")),
            without_decision(await client.call_tool("nothing")),
            missing.value.error,
        ]

    async with Client(InMemoryTransport(server), mode=mode) as direct, connect(server, mode) as guarded:
        assert await survey(guarded) == await survey(direct)


async def test_progress_logs_and_list_changes_reach_the_host(server, mode):
    send, seen = anyio.create_memory_object_stream(20)

    async def progress(done, total, message):
        send.send_nowait(f"{done:.0f} of {total:.0f}")

    async def notice(message):
        send.send_nowait(message.method)

    with send, seen:
        async with connect(server, mode, message_handler=notice, log_level="info") as client:
            if mode == "auto":
                async with client.listen(tools_list_changed=True) as changes:
                    await client.call_tool("audit", progress_callback=progress)
                    assert type(await anext(changes)).__name__ == "ToolsListChanged"
            else:
                await client.call_tool("audit", progress_callback=progress)
            awaited = {"1 of 2", "notifications/message", "notifications/tools/list_changed"}
            with anyio.fail_after(30):
                while awaited:
                    awaited.discard(await seen.receive())


async def test_a_cancellation_reaches_the_server(server, mode):
    work = Wait()

    @server.tool()
    async def linger() -> None:
        await work()

    async with connect(server, mode) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "linger")
            await work.begun.wait()
            tasks.cancel_scope.cancel()
        with anyio.fail_after(30):
            await work.cancelled.wait()
        assert text(await client.call_tool("audit")) == "Audited."


@pytest.mark.parametrize("answers", [[], [{"plate": "KL-4821"}]], ids=["alone", "after the gateway's"])
async def test_a_server_may_have_a_form_of_its_own(server, mode, answers):
    user = User(*answers, {"agreed": True})
    async with connect(server, mode, user) as client:
        result = await client.call_tool("renew", {"plate": "<plate>" if answers else "KL-4821"})
    assert Permit(**result.structured_content) == Permit(plate="KL-4821", agreed=True)
    assert ("askfirst" in result.structured_content) == bool(answers)
    assert [list(fields) for fields in user.fields] == [*map(list, answers), ["agreed"]]


async def test_a_stop_does_not_break_an_output_schema(server, mode):
    async with connect(server, mode) as client:
        assert "What is the plate?" in text(await client.call_tool("renew"))


async def test_a_current_host_falls_back_for_an_older_server(server):
    @asynccontextmanager
    async def older():
        async with InMemoryTransport(server) as (reader, writer):

            class Writer:
                async def send(self, item):
                    if getattr(item.message, "method", None) == "server/discover":
                        item.message.method, item.message.params = "unheard/of", None
                    await writer.send(item)

            yield reader, Writer()

    user = User({"plate": "KL-4821"}, {"agreed": True})
    async with Client(gateway(older()), elicitation_callback=user) as client:
        assert client.protocol_version == "2025-11-25"
        assert (await client.call_tool("renew")).structured_content["plate"] == "KL-4821"


async def test_a_host_on_2025_06_18(server):
    @server.tool()
    def paint(colours: list[Annotated[str, Field(json_schema_extra={"enum": ["red", "blue"]})]]) -> str:
        return "+".join(colours)

    async with gateway(InMemoryTransport(server)) as (reader, writer):

        async def exchange(**message):
            await writer.send(
                SessionMessage(types.jsonrpc_message_adapter.validate_python({"jsonrpc": "2.0", **message}))
            )
            return (await reader.receive()).message if "id" in message else None

        hello = {"capabilities": {"elicitation": {}}, "clientInfo": {"name": "old", "version": "1"}}
        await exchange(id=1, method="initialize", params={"protocolVersion": "2025-06-18", **hello})
        await exchange(method="notifications/initialized")
        assert (await exchange(id=2, method="tools/call", params={"name": 7})).error.code == types.INVALID_PARAMS
        form = await exchange(id=3, method="tools/call", params={"name": "paint"})
        assert form.params["requestedSchema"]["properties"]["colours"]["type"] == "string"
        reply = await exchange(id=form.id, result={"action": "accept", "content": {"colours": "blue, red"}})
        assert (reply.id, reply.result["content"][0]["text"]) == (3, "blue+red")

        form = await exchange(id=4, method="tools/call", params={"name": "paint", "task": {}})
        assert "The user declined" in (await exchange(id=form.id, result={"action": "decline"})).error.message


async def test_a_server_at_a_url(server, mode):
    web = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        upstream = url_server(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", {"X-Team": "parking"})
        user = User({"zone": "Tromsø"}, {"plate": "KL-4821"}, {"agreed": True})
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(web.serve, [listener])
            async with Client(gateway(upstream), mode=mode, elicitation_callback=user) as client:
                assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
                assert (await client.call_tool("whoami")).content[0].text == f"parking {client.protocol_version} Tromsø"
                assert (await client.call_tool("renew")).structured_content["plate"] == "KL-4821"
                assert (await client.read_resource("permits://fees")).contents[0].text == "40 a year"
            web.should_exit = True


async def test_a_url_that_does_not_answer_fails_each_request():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        upstream = url_server(f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp", {})
        async with Client(gateway(upstream), mode="2026-07-28") as client:
            with pytest.raises(MCPError, match="ConnectError"):
                await client.call_tool("renew")
