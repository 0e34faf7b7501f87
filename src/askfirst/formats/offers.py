"""The tools that a model has on offer: those of the request, as changed by the conversation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from askfirst.core.conversation import Message, Tool, find_tool
from askfirst.core.errors import InputError
from askfirst.formats.calls import qualified
from askfirst.formats.content import blocks_of
from askfirst.formats.tools import read_tools

_Change = tuple[bool, Any]
"""Whether a tool is given or taken away, and its definition or a reference to it."""


def tools_on_offer(
    given: Iterable[Any] | None, items: Sequence[Any], read: Sequence[Message]
) -> tuple[Tool, ...] | None:
    """None where none are declared anywhere."""
    tools = None if given is None else read_tools(given)
    shaped = (at for at, item in enumerate(items) if "type" in item or not isinstance(item.get("content") or "", str))
    if changes := [(at, change) for at in shaped for change in _changes(items[at])]:
        tools = _changed(tools or (), changes)
    return None if tools is None else (*tools, *_unlisted(tools, read))


def _changes(item: Mapping[str, Any]) -> Iterator[_Change]:
    kind, update = item.get("type"), item.get("tools")
    if kind in ("additional_tools", "tool_search_output"):
        yield from ((True, tool) for tool in blocks_of(update))
    elif kind == "configuration_update" and isinstance(update, Mapping):
        yield from ((False, reference) for reference in blocks_of(update.get("remove")))
        entries = blocks_of(update.get("add", update.get("replace")))
        yield from ((True, entry.get("definition") or entry) for entry in entries)
    for outer in blocks_of(item.get("content")):
        for block in (outer, *blocks_of(outer.get("tool_changes"))):
            if block.get("type") in ("tool_addition", "tool_removal") and isinstance(
                tool := block.get("tool"), Mapping
            ):
                yield block["type"] == "tool_addition", tool.get("definition") or {"reference": tool}


def _changed(tools: Sequence[Tool], changes: Iterable[tuple[int, _Change]]) -> tuple[Tool, ...]:
    by_name, withdrawn = {tool.name: tool for tool in tools}, set[str]()
    for position, (is_given, tool) in changes:
        if is_given and not (isinstance(tool, Mapping) and "reference" in tool):
            try:
                defined = {each.name: each for each in read_tools([tool])}
            except InputError as error:
                raise InputError(f"messages[{position}]: {error}") from None
            by_name |= defined
            names = set(defined)
        else:
            (about,) = blocks_of(tool.get("reference", tool))[:1] or [{}]
            name = qualified(about.get("name", about.get("type")), about.get("namespace", about.get("server_name")))
            names = {each.name for each in by_name.values() if name in (each.name, each.namespace)}
        withdrawn = withdrawn - names if is_given else withdrawn | names
    return tuple(tool for tool in by_name.values() if tool.name not in withdrawn)


def _unlisted(tools: Sequence[Tool], read: Sequence[Message]) -> Iterator[Tool]:
    """A toolset does not list its members, and turns that are missing may have declared any tool."""
    toolsets = {
        tool.name.partition("_toolset_")[0] for tool in tools if "_toolset_" in tool.name and tool.kind == "built_in"
    }
    is_open = any(message.is_gap and not message.text for message in read)
    for name in dict.fromkeys(call.name for message in read for call in message.calls) if toolsets or is_open else ():
        namespace, _, member = name.partition(".")
        if member and namespace in toolsets:
            yield Tool(name, kind="built_in", namespace=namespace)
        elif is_open and not find_tool(tools, name):
            yield Tool(name)
