"""The Vercel AI SDK's model messages, UI messages, tool sets and telemetry, from version 4 on."""

from collections.abc import Mapping
from typing import Any

from askfirst.formats.forms.shapes import Exchange, Json, attachment, call, first, listed, parsed, record, result, text

_UNSPOKEN = ("reasoning", "redacted-reasoning", "reasoning-file", "source", "source-url", "source-document", "custom")
_BOOKKEEPING = ("step-start", "tool-approval-request", "tool-approval-response")


def read_message(item: Mapping[str, Any]) -> Json | None:
    """Parts become content, for Gemini and OpenTelemetry too. Version 4 may keep the calls beside the content."""
    if "role" not in item or not (item.get("parts") or item.get("toolInvocations")):
        return None
    calls = [{"type": "tool-invocation", "toolInvocation": each} for each in listed(item.get("toolInvocations"))]
    parts = listed(item.get("parts")) or [*calls, *([text(item["content"])] if item.get("content") else [])]
    return {**item, "content": parts + [attachment() for _ in listed(item.get("experimental_attachments"))]}


def read_part(part: Mapping[str, Any]) -> list[Json] | None:
    kind, call_id = str(part.get("type")), part.get("toolCallId")
    if kind in _UNSPOKEN or kind in _BOOKKEEPING or kind.startswith("data-"):
        return []
    if kind == "tool-invocation" and isinstance(inner := part.get("toolInvocation"), Mapping):
        return _invocation(inner.get("toolName"), inner)
    if "state" in part and (kind == "dynamic-tool" or kind.startswith("tool-")):
        return _invocation(part.get("toolName") or kind.removeprefix("tool-"), part)
    if kind == "tool-call" or "toolCallType" in part:
        arguments = first(part, "input", "args")
        return [] if part.get("providerExecuted") else [call(part.get("toolName"), arguments, call_id)]
    if kind in ("tool-result", "tool-error"):
        return [result(_output(first(part, "output", "result", "error")), call_id)]
    return None


def _invocation(name: Any, part: Mapping[str, Any]) -> list[Json]:
    """The UI keeps a call and what came of it in one part."""
    if part.get("state") in ("input-streaming", "partial-call"):
        return []
    call_id = part.get("toolCallId")
    calls = [] if part.get("providerExecuted") else [call(name, first(part, "input", "args", "rawInput"), call_id)]
    if not str(part.get("state")).startswith(("output-", "result")):
        return calls
    return [*calls, result(first(part, "output", "result", "errorText", "approval/reason"), call_id)]


def _output(output: Any) -> Any:
    match output:
        case {"type": "content", "value": list(parts)}:
            return [part if first(part, "type") == "text" else attachment() for part in parts]
        case {"type": "text" | "json" | "error-text" | "error-json", "value": value}:
            return value
    return output


def read_tool_set(tools: Mapping[str, Any]) -> list[Json] | None:
    """Tools by name, as `generateText` takes them."""
    schemas = {name: first(tool, "inputSchema", "parameters") for name, tool in tools.items()}
    if not schemas or None in schemas.values():
        return None
    return [
        {
            "name": name,
            "description": first(tools[name], "description"),
            "parameters": first(each, "jsonSchema") or each,
        }
        for name, each in schemas.items()
    ]


def read_span(attributes: Json) -> Exchange | None:
    if messages := parsed(attributes.get("ai.prompt.messages")):
        tools = parsed(attributes.get("ai.prompt.tools"))
        calls = listed(parsed(first(attributes, "ai.response.toolCalls", "ai.result.toolCalls")))
        said = [text(words) for words in [first(attributes, "ai.response.text", "ai.result.text")] if words]
        reply = {"role": "assistant", "content": said + [{**each, "type": "tool-call"} for each in calls]}
        return Exchange(record(messages, tools and [parsed(tool) for tool in tools]), [reply])
    if isinstance(prompt := parsed(attributes.get("ai.prompt")), dict):
        # The span around all steps has the first one's prompt, and the last one's reply.
        messages = first(prompt, "messages", "prompt")
        messages = messages if isinstance(messages, list) else [{"role": "user", "content": messages}]
        return Exchange(record(messages, None, prompt.get("system")), [])
    return None
