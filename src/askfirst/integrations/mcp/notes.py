"""Adds the gateway's words to a server's result. Some hosts show the model only its structured content."""

from typing import Any

from askfirst.integrations.mcp.peers import Json

_KEY = "askfirst"
_CLOSING = ("additionalProperties", "unevaluatedProperties")
_FURTHER_RULES = frozenset(
    """$dynamicRef $ref allOf anyOf const dependencies dependentSchemas enum if maxProperties not oneOf
    patternProperties propertyNames""".split()
)
"""Each of these could still forbid a property that the schema lists."""


def with_room(listing: Json) -> Json:
    """A page of `tools/list`, in which each output schema that shuts out other properties lists the note's."""
    tools = listing.get("tools")
    return {**listing, "tools": list(map(_with_room, tools))} if isinstance(tools, list) else listing


def with_note(result: Json, note: str, tool: Json | None) -> Json:
    """`tool` is the server's definition, if it gave one."""
    if not note or not isinstance(result.get("content"), list):
        return result
    noted = {**result, "content": [*result["content"], {"type": "text", "text": note}]}
    data = result.get("structuredContent")
    if tool and isinstance(data, dict) and _KEY not in data and _can_hold(tool.get("outputSchema") or {}):
        noted["structuredContent"] = {**data, _KEY: note}
    return noted


def _with_room(tool: Any) -> Any:
    schema: Any = tool.get("outputSchema") if isinstance(tool, dict) else None
    if not _can_hold(schema) or all(schema.get(keyword, True) in (True, {}) for keyword in _CLOSING):
        return tool
    room = {_KEY: {"type": "string", "description": "A note from the gateway on how the call ran."}}
    return {**tool, "outputSchema": {**schema, "properties": schema.get("properties", {}) | room}}


def _can_hold(schema: Any) -> bool:
    if not isinstance(schema, dict) or not _FURTHER_RULES.isdisjoint(schema):
        return False
    properties = schema.get("properties", {})
    return isinstance(properties, dict) and _KEY not in properties
