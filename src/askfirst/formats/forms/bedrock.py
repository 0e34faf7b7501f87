"""The content blocks and tools of Amazon Bedrock's Converse API, which Strands Agents also keeps."""

from collections.abc import Mapping
from typing import Any

from askfirst.formats.forms.shapes import Json, attachment, call, first, listed, result, text
from askfirst.formats.plain import as_text

_ATTACHMENTS = {"image", "document", "video", "audio"}


def read_part(part: Mapping[str, Any]) -> list[Json] | None:
    if "type" in part:
        return None
    match part:
        case {"toolUse": {"type": "server_tool_use"}} | {"reasoningContent": _} | {"cachePoint": _}:
            return []
        case {"toolUse": {**use}}:
            return [call(use.get("name"), use.get("input"), use.get("toolUseId"))]
        case {"toolResult": {**answer}}:
            return [result([_returned(each) for each in listed(answer.get("content"))], answer.get("toolUseId"))]
        case {"guardContent": guarded}:
            return [text(words) if (words := first(guarded, "text/text")) else attachment()]
        case {"citationsContent": cited} | {"searchResult": cited}:
            return [text(first(each, "text")) for each in listed(first(cited, "content"))]
    return [attachment()] if part.keys() & _ATTACHMENTS else None


def _returned(block: Any) -> Json:
    if isinstance(block, Mapping) and block.keys() & _ATTACHMENTS:
        return attachment()
    content = first(block, "text", "json")
    return text(as_text(block if content is None else content))


def read_tool(tool: Any) -> list[Any] | None:
    match tool:
        case {"toolSpec": {**spec}} | {"inputSchema": {"json": _}, **spec}:
            schema = first(tool, "toolSpec/inputSchema/json", "inputSchema/json")
            return [{"name": spec.get("name"), "description": spec.get("description"), "parameters": schema}]
        case {"systemTool": {"name": name}}:
            return [{"type": name}]
        case {"cachePoint": _}:
            return []
    return None
