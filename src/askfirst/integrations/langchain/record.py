"""LangChain's messages and tools, in the form that the check reads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

from askfirst.relay.events import Json

_CONTENT = ("text", "text-plain", "image", "audio", "video", "file")


def plain(message: BaseMessage) -> Json:
    """LangChain's own converter drops broken calls, and raises on blocks that it does not know."""
    if isinstance(message, ToolMessage):
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.content}
    if message.additional_kwargs.get("lc_source") == "summarization":
        return {"role": "system", "content": [{"type": "compaction", "content": str(message.text)}]}
    content = [read for block in cast(list[Json], message.content_blocks) if (read := _block(block))]
    if isinstance(message, AIMessage):
        return {"role": "assistant", "content": content, "tool_calls": calls_of(message)}
    role = "user" if isinstance(message, HumanMessage) else getattr(message, "role", message.type)
    return {"role": role, "content": content}


def calls_of(message: AIMessage) -> list[Json]:
    calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
    return [{"id": call["id"], "name": call["name"], "arguments": call["args"]} for call in calls]


def compactions(message: AIMessage) -> list[str | Json]:
    """The blocks as the provider's package wrote them, and will send them back."""
    return [b for b in message.content if isinstance(b, dict) and _unwrapped(b).get("type") == "compaction"]


def definitions(tools: Sequence[Any]) -> Iterator[Json]:
    for tool in tools:
        if isinstance(tool, dict) and tool.get("type") not in (None, "object"):
            yield tool  # the converter would take a provider's built-in tool for a function with no parameters
        else:
            with suppress(ValueError):  # a provider's own tool, which the provider runs
                yield convert_to_openai_tool(tool)


def _block(block: Json) -> Json | None:
    match _unwrapped(block):
        case {"type": "server_tool_call"} as call:
            name = call.get("extras", {}).get("tool_name", call.get("name"))  # every MCP call is named alike
            return {"type": "server_tool_use", "id": call.get("id"), "name": name, "input": call.get("args")}
        case {"type": "server_tool_result" | "shell_call_output"} as result:
            call_id = result.get("tool_call_id", result.get("call_id"))
            return {"type": "server_tool_result", "tool_use_id": call_id, "content": result.get("output")}
        case {"type": "compaction"} as compaction:
            return {"type": "compaction", "content": compaction.get("content")}
    return block if block["type"] in _CONTENT else None


def _unwrapped(block: Json) -> Json:
    """A block that LangChain has no standard form for holds the provider's."""
    return cast(Json, block["value"]) if block.get("type") == "non_standard" else block
