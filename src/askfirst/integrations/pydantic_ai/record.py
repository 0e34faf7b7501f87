"""Pydantic AI's messages, in the form that the check reads."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic_ai.messages import (
    CachePoint,
    CompactionPart,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    NativeToolCallPart,
    NativeToolReturnPart,
    SystemPromptPart,
    TextContent,
    ToolReturnPart,
    UserPromptPart,
)

from askfirst.relay.events import Json


def plain(messages: Sequence[ModelMessage], names: Mapping[str, str]) -> list[Json]:
    """`names` has those of the output functions, by the names under which the model calls them."""
    return [
        each
        for message in messages
        for each in (_request(message) if isinstance(message, ModelRequest) else [_response(message, names)])
    ]


def _request(request: ModelRequest) -> Iterator[Json]:
    for part in request.parts:
        if isinstance(part, SystemPromptPart):
            yield {"role": "system", "content": part.content}
        elif isinstance(part, UserPromptPart):
            items = [part.content] if isinstance(part.content, str) else part.content
            yield {"role": "user", "content": [_content(item) for item in items if not isinstance(item, CachePoint)]}
        elif isinstance(part, CompactionPart):
            yield {"role": "system", "content": [_compaction(part)]}
        elif isinstance(part, ToolReturnPart):
            content = [_content(item) for item in (part.model_response_str(wrap_if_error=False), *part.files)]
            yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": content}


def _response(response: ModelResponse, names: Mapping[str, str]) -> Json:
    content = []
    for part in response.parts:
        if isinstance(part, CompactionPart):
            content.append(_compaction(part))
        elif isinstance(part, NativeToolCallPart):
            use = {"id": part.tool_call_id, "name": part.tool_name, "input": part.args}
            content.append({"type": "server_tool_use", **use})
        elif isinstance(part, NativeToolReturnPart):
            found = part.model_response_str(wrap_if_error=False) or None
            content.append({"type": "server_tool_result", "tool_use_id": part.tool_call_id, "content": found})
    calls = [
        {"id": call.tool_call_id, "name": names.get(call.tool_name, call.tool_name), "arguments": call.args}
        for call in response.tool_calls
    ]
    return {"role": "assistant", "content": [*content, _content(response.text or "")], "tool_calls": calls}


def _compaction(part: CompactionPart) -> Json:
    return {"type": "compaction", "content": part.content}


def _content(item: object) -> Json:
    text = item.content if isinstance(item, TextContent) else item
    return {"type": "text", "text": text} if isinstance(text, str) else {"type": "file", "file_id": None}
