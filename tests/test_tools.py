from dataclasses import dataclass
from functools import partial
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from askfirst import Clarifier, InputError, Settings
from askfirst.core.conversation import Tool
from askfirst.formats.tools import read_tools
from tests.chat import call, user

SCHEMA = {"type": "object", "properties": {"plate": {"type": "string"}}, "required": ["plate"]}
ABOUT = {"name": "renew_permit", "description": "Renew a parking permit."}


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {**ABOUT, "parameters": SCHEMA}},
        {"type": "function", **ABOUT, "parameters": SCHEMA, "strict": True},
        {**ABOUT, "parameters": SCHEMA},
        {**ABOUT, "input_schema": SCHEMA},
        {**ABOUT, "inputSchema": SCHEMA},
    ],
    ids=["chat", "responses", "legacy", "anthropic", "mcp"],
)
def test_definitions(definition):
    assert read_tools([definition]) == (Tool(**ABOUT, parameters=SCHEMA),)


def test_a_definition_as_an_object_with_aliases():
    class McpTool(BaseModel):
        name: str
        description: str
        input_schema: dict = Field(alias="inputSchema")

    assert read_tools([McpTool(**ABOUT, inputSchema=SCHEMA)]) == (Tool(**ABOUT, parameters=SCHEMA),)


def test_a_providers_own_tool_is_named_by_its_type():
    assert read_tools([{"type": "web_search"}]) == (Tool("web_search", kind="built_in"),)


def renew_permit(plate: str, zone: Literal["north", "south"] = "north"):
    """Renew a parking permit.

    Args:
        plate: Licence plate
    """


class RenewPermit(BaseModel):
    """Renew a parking permit."""

    plate: str = Field(description="Licence plate")
    zone: Literal["north", "south"] = "north"


class Office:
    def renew(self, plate: str, zone: Literal["north", "south"] = "north"):
        """Renew a parking permit.

        :param plate: Licence plate
        """


def from_openai():
    import openai

    return openai.pydantic_function_tool(RenewPermit)


def from_anthropic():
    import anthropic

    return anthropic.beta_tool(renew_permit)


@pytest.mark.parametrize(
    "make", [lambda: renew_permit, lambda: RenewPermit, lambda: Office().renew, from_openai, from_anthropic]
)
def test_python_tools_are_described_and_checked(make):
    [tool] = read_tools([make()])
    assert tool.description == "Renew a parking permit."
    assert tool.parameters["properties"]["plate"]["description"] == "Licence plate"
    clarifier, request = Clarifier(Settings(encoder=False)), user("Renew my parking permit, plate KJ-4471.")
    good = clarifier.check([request, call(tool.name, plate="KJ-4471", zone="north")], [make()])
    assert (good.action, good.checked) == ("proceed", True)
    assert clarifier.check([request, call(tool.name, plate=["KJ-4471"], zone="north")], [make()]).action == "retry"


def takes_a_handle(office: Office): ...


def takes_positions(*plates: str): ...


@dataclass
class Unhashable:
    def __call__(self): ...


def circular():
    schema = {}
    schema["properties"] = {"a": schema, "b": schema}
    return {"name": "loop", "parameters": schema}


@pytest.mark.parametrize(
    ("tool", "cause"),
    [
        ("renew_permit", "expected a tool definition"),
        ({"type": "function", "function": {}}, "no name"),
        ({"type": "function", "function": "renew"}, "function must be an object"),
        (SCHEMA, "no name"),
        ({**ABOUT, "parameters": "plate"}, "must be a JSON Schema object"),
        (circular(), "nests deeper than 64"),
        (partial(renew_permit, "A"), "needs a name"),
        (Unhashable(), "needs a name"),
        (takes_a_handle, "cannot make a schema"),
        (takes_positions, "by position"),
    ],
)
def test_an_unreadable_tool_is_named_by_its_place(tool, cause):
    with pytest.raises(InputError, match=rf"tools\[1\]: .*{cause}"):
        read_tools([renew_permit, tool])


@pytest.mark.parametrize("tools", [ABOUT, renew_permit, RenewPermit, "[]"])
def test_tools_must_be_a_list(tools):
    with pytest.raises(InputError, match="tools must be a list"):
        read_tools(tools)
