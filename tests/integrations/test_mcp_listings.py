"""The server's list of tools: its pages, and the room in its output schemas for the gateway's note."""

import pytest
from mcp import MCPError, types
from mcp.server import Server

from askfirst.integrations.mcp import peers
from tests.integrations.mcp_rig import User, connect, text

pytestmark = pytest.mark.anyio

TAKES_A_PLATE = {"type": "object", "properties": {"plate": {"type": "string"}}, "required": ["plate"]}
NOTE = 'The user was asked, and the call ran with their answers: {"plate": "KL-4821"}'


def serving(page, structured=None, output_schema=None):
    """`page` maps a cursor to the name of the page's tool and the next cursor."""
    cursors = []

    async def list_tools(context, params):
        cursors.append(params and params.cursor)
        if (found := page(cursors[-1])) is None:
            raise MCPError(types.INVALID_PARAMS, "Invalid cursor")
        tool = types.Tool(name=found[0], input_schema=TAKES_A_PLATE, output_schema=output_schema)
        return types.ListToolsResult(tools=[tool], next_cursor=found[1])

    async def call_tool(context, params):
        content = [types.TextContent(type="text", text="Renewed.")]
        return types.CallToolResult(content=content, structured_content=structured)

    return Server("permits", on_list_tools=list_tools, on_call_tool=call_tool), cursors


@pytest.mark.parametrize(
    ("page", "requests"),
    [
        ({None: ("other", ""), "": ("renew", None)}.get, 2),
        ({None: ("renew", ""), "": ("renew", "")}.get, 2),
        ({None: ("renew", "")}.get, 2),
        ({None: ("other", "a"), "a": ("renew", "b"), "b": ("other", "a")}.get, 3),
        (lambda cursor: ("renew", f"{cursor}+"), 5),
    ],
    ids=["an empty cursor", "empty starts again", "empty is refused", "a circle", "no end"],
)
async def test_paging_finds_the_tool_and_ends(page, requests, mode, monkeypatch):
    monkeypatch.setattr(peers, "_MAX_PAGES", 5)
    server, cursors = serving(page)
    async with connect(server, mode) as client:
        assert "What is the plate?" in text(await client.call_tool("renew", {"plate": "TBD"}))
    assert len(cursors) == requests


OPEN = {"type": "object", "properties": {"days": {"type": "integer"}}, "required": ["days"]}
CLOSED = OPEN | {"additionalProperties": False}


async def answered(mode, structured, output_schema):
    """The client holds the result to the schema that it was given."""
    server, _ = serving({None: ("renew", None)}.get, structured, output_schema)
    async with connect(server, mode, User({"plate": "KL-4821"})) as client:
        [tool] = (await client.list_tools()).tools
        assert (await client.call_tool("renew", {"plate": "TR-7730"})).structured_content == structured
        return tool, await client.call_tool("renew")


@pytest.mark.parametrize(
    "schema",
    [
        None,
        OPEN,
        CLOSED,
        OPEN | {"unevaluatedProperties": False},
        {"type": "object", "additionalProperties": {"type": "integer"}},
    ],
    ids=["none", "open", "closed", "unevaluated", "a map"],
)
async def test_the_answers_are_in_the_structured_content_too(mode, schema):
    tool, result = await answered(mode, {"days": 365}, schema)
    assert result.structured_content == {"days": 365, "askfirst": NOTE}
    assert (tool.output_schema == schema) == (schema in (None, OPEN))


@pytest.mark.parametrize(
    ("structured", "schema"),
    [
        ({"days": 365}, OPEN | {"maxProperties": 1}),
        ({"days": 365}, {"type": "object", "$ref": "#/$defs/Term", "$defs": {"Term": CLOSED}}),
        ({"days": 365, "askfirst": 1}, None),
        ([365], {"type": "array"}),
    ],
    ids=["counted", "a reference", "the name is taken", "a list"],
)
async def test_a_result_with_no_room_for_them_stays_valid(structured, schema):
    tool, result = await answered("auto", structured, schema)
    assert (tool.output_schema, result.structured_content, text(result)) == (schema, structured, f"Renewed.\n{NOTE}")
