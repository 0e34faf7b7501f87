"""Reads the items of OpenAI's Responses API that have no role: calls, their results, and the provider's own work."""

from collections.abc import Mapping
from typing import Any

from askfirst.core.conversation import Call, Message
from askfirst.core.errors import InputError
from askfirst.formats.calls import read_call
from askfirst.formats.content import read_result
from askfirst.formats.plain import as_text

Item = Mapping[str, Any]

CALL_ITEMS = ("function_call", "custom_tool_call", "shell_call", "local_shell_call", "apply_patch_call")
_PROVIDERS_RESULTS = {
    "mcp_call": "output",
    "file_search_call": "results",
    "web_search_call": "results",
    "code_interpreter_call": "outputs",
    "program_output": "result",
    "clock_call_output": "output",
    "computer_call_output": "no text",
}
"""The key under which each holds what it found, if the client asked to see that."""


def read_item(item: Item, position: int) -> Message | None:
    """None for an item that holds no words of the conversation."""
    kind = str(item.get("type"))
    if kind in CALL_ITEMS:
        return Message("assistant", calls=(_call(item),), position=position)
    if kind.removesuffix("_output") in CALL_ITEMS:
        output = item.get("status") if item.get("output") is None else item["output"]
        return read_result(output, item.get("call_id", item.get("id")), position)
    if kind in _PROVIDERS_RESULTS:
        name = "get_time" if kind == "clock_call_output" else kind.removesuffix("_output").removesuffix("_call")
        ran = read_call(item.get("name", name), item.get("arguments"), item.get("id"))
        return read_result(item.get("error") or item.get(_PROVIDERS_RESULTS[kind]), ran.id, position, ran)
    if kind == "current_time_reminder":
        return Message("system", f"The current time is {as_text(item.get('current_time'))}.", position=position)
    if kind not in ("reasoning", "configuration_update") and item.keys() & {
        "content",
        "data",
        "text",
        "message",
        "parts",
    }:
        raise InputError(f"a message of type {kind!r:.40} has no role, and is in no form that askfirst reads")
    return None


def is_reference(item: Item) -> bool:
    """Its type may be left out."""
    return "id" in item and item.keys() <= {"id", "type"} and item.get("type") in ("item_reference", None)


def _call(item: Item) -> Call:
    kind, call_id = item["type"], item.get("call_id")
    if kind in ("function_call", "custom_tool_call"):
        arguments = item.get("arguments") if kind == "function_call" else {"input": item.get("input")}
        return read_call(item.get("name"), arguments, call_id, item.get("namespace"))
    given = item.get("operation", item.get("action"))
    if isinstance(given, Mapping) and kind == "apply_patch_call":
        given = {"operation" if key == "type" else key: value for key, value in given.items()}
    elif isinstance(given, Mapping):
        given = {key: given[key] for key in ("command", "commands") if key in given}
    return read_call(kind.removesuffix("_call"), given, call_id)
