"""Reads tools given as any provider's or framework's definitions, Pydantic models or typed functions."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

from askfirst.core import caches
from askfirst.core.conversation import Tool, ToolKind
from askfirst.core.errors import InputError
from askfirst.core.limits import MAX_NESTING, nests_too_deep
from askfirst.formats.calls import qualified
from askfirst.formats.forms.dialects import native_tool_list, native_tools
from askfirst.formats.plain import as_plain, as_sequence, as_text

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_HINTS = (("readOnlyHint", "read_only_hint"), ("destructiveHint", "destructive_hint"))


@caches.by_content(2_000_000)
def read_tools(tools: Iterable[Any]) -> tuple[Tool, ...]:
    read: list[Tool] = []
    for position, tool in enumerate(as_sequence(native_tool_list(tools), "tools")):
        try:
            read += [each for native in native_tools(tool) for each in _read_tools(native)]
        except InputError as error:
            raise InputError(f"tools[{position}]: {error}") from None
    return tuple(read)


def _read_tools(tool: Any) -> list[Tool]:
    group = as_plain(tool)
    if not isinstance(group, Mapping) or group.get("type") != "namespace":
        return [_read_tool(group)]
    namespace, members = as_text(group.get("name") or ""), as_sequence(group.get("tools"), "a namespace's tools")
    return [
        replace(each, name=qualified(each.name, namespace), namespace=namespace) for each in map(_read_tool, members)
    ]


def _read_tool(tool: Any) -> Tool:
    if hasattr(tool, "to_dict") and callable(tool) and not isinstance(tool, type):
        return _from_definition(tool.to_dict())  # a function under the Anthropic SDK's tool decorator
    if callable(tool):
        return _from_callable(tool) if isinstance(tool, Hashable) else _from_callable.__wrapped__(tool)
    return _from_definition(as_plain(tool))


def _from_definition(tool: Any) -> Tool:
    if not isinstance(tool, Mapping):
        raise InputError(f"expected a tool definition, a Pydantic model or a function, not {type(tool).__name__}")
    definition = tool.get("function") or tool.get("custom") or tool
    if not isinstance(definition, Mapping):
        raise InputError("function must be an object")
    # A provider's built-in tool, such as web search, has a type and no name.
    name = definition.get("name") or (tool.get("type") not in ("function", "object") and tool.get("type"))
    if not name or not isinstance(name, str):
        raise InputError("the tool has no name")
    schema: Any = next((definition[key] for key in _SCHEMA_KEYS if definition.get(key)), {})
    if not isinstance(schema, Mapping):
        raise InputError(f"the parameters of {name!r} must be a JSON Schema object")
    if nests_too_deep(schema):
        raise InputError(f"the schema of {name!r} nests deeper than {MAX_NESTING} levels")
    is_read_only, is_destructive = (_hint(definition.get("annotations"), *spellings) for spellings in _HINTS)
    description, kind = as_text(definition.get("description") or ""), "function" if schema else _kind(tool.get("type"))
    return Tool(as_text(name), description, schema, is_read_only, is_destructive, kind)


def _kind(given: Any) -> ToolKind:
    """Of a tool with no schema."""
    return "function" if given in (None, "function") else "text" if given == "custom" else "built_in"


def _hint(annotations: Any, *spellings: str) -> bool | None:
    given = (annotations.get(key) for key in spellings) if isinstance(annotations, Mapping) else ()
    return next((hint for hint in given if isinstance(hint, bool)), None)


@lru_cache(maxsize=512)
def _from_callable(tool: Callable[..., Any]) -> Tool:
    import docstring_parser
    import pydantic

    name = getattr(tool, "__name__", None)
    if name is None:
        raise InputError(f"a function used as a tool needs a name, and this {type(tool).__name__} has none")
    try:
        schema = pydantic.TypeAdapter(cast(Any, tool)).json_schema()
    except (pydantic.PydanticUserError, NameError) as error:
        raise InputError(f"cannot make a schema for {name!r}: {str(error).splitlines()[0]}") from None
    if schema.get("type") == "array":
        raise InputError(f"{name!r} takes arguments by position, and a model can give them only by name")
    docstring = docstring_parser.parse(inspect.cleandoc(tool.__doc__ or ""))
    for parameter in docstring.params:
        if parameter.description and parameter.arg_name in schema.get("properties", {}):
            schema["properties"][parameter.arg_name].setdefault("description", parameter.description)
    return Tool(name, (docstring.description or "").strip(), schema)
