"""Turns a message or a tool of any library into the native ones, which are OpenAI's and Anthropic's.

Forms mix: a LangChain message may hold Bedrock's blocks. So a message and each of its parts are told apart singly.
"""

from collections.abc import Mapping
from typing import Any

from askfirst.formats.forms import bedrock, gemini, genai, langchain, vercel
from askfirst.formats.forms.shapes import Json, first, listed
from askfirst.formats.plain import as_plain

_MESSAGES = (langchain.read_message, gemini.read_message, vercel.read_message)
_PARTS = (langchain.read_part, genai.read_part, vercel.read_part, gemini.read_part, bedrock.read_part)
_TOOLS = (bedrock.read_tool, gemini.read_tool)
_NATIVE_ROLES = ("user", "assistant", "system", "developer", "tool")
_PLAIN_KEYS = {"role", "content", "tool_call_id"}
_ITEMS = ("_call", "_call_output", "reasoning", "item_reference", "compaction")
"""Endings of the types of those Responses items that have no role."""


def is_message(item: Any) -> bool:
    if not isinstance(item, Mapping) or "messages" in item:
        return False
    is_item = str(item.get("type")).endswith(_ITEMS) and "args" not in item
    return is_item or "role" in item or "parts" in item or langchain.read_message(item) is not None


def as_message(item: Any) -> Any:
    """LangChain also takes a role and a text as a pair."""
    is_pair = isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str)
    return {"role": item[0], "content": item[1]} if is_pair else as_plain(item)


def native_messages(item: Any) -> list[Any]:
    """One message may become several, where it holds both calls and their results."""
    if not isinstance(item, Mapping):
        return [item]
    if item.keys() <= _PLAIN_KEYS and item.get("role") in _NATIVE_ROLES and isinstance(item.get("content"), str):
        return [item]
    for read in _MESSAGES:
        item = read(item) or item
    if "role" not in item or not isinstance(content := item.get("content"), list | tuple):
        return [item]
    if item["role"] == "tool":
        # What a tool returned is its own JSON, unless it is all marked as results, or as approvals of calls.
        parts = native_parts(content)
        if parts and all(_kind(part) == "tool_result" for part in parts):
            return [{"role": "user", "content": parts}]
        return [] if content and not parts and not item.get("tool_call_id") else [item]
    return _turns(item, content) if item["role"] == "assistant" else [{**item, "content": native_parts(content)}]


def native_parts(content: Any) -> list[Any]:
    """Of a message, or of a system prompt, which Gemini gives as a message."""
    if isinstance(content := as_plain(content), Mapping):
        content = content.get("parts", content)
    return [native for part in listed(content) for native in _native_part(as_plain(part))]


def _native_part(part: Any) -> list[Any]:
    found = (read(part) for read in _PARTS) if isinstance(part, Mapping) else ()
    return next((parts for parts in found if parts is not None), [part])


def _turns(message: Mapping[str, Any], content: Any) -> list[Json]:
    """The calls of one step are one batch, and their results follow it. Calls that still wait come last."""
    listed_apart = [first(as_plain(call), "id") for call in listed(message.get("tool_calls"))]
    said: list[Any] = []
    results: list[Any] = []
    turns: list[Json] = []
    for given in map(as_plain, content):
        if results and _kind(given) in ("step-start", "text"):
            turns += [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
            said, results = [], []
        for part in _native_part(given):
            if _kind(part) == "tool_result" and part.get("tool_use_id") in map(_call_id, said):
                results.append(part)
            elif _kind(part) == "tool_result":  # of a tool that the provider ran itself
                said.append({**part, "type": "server_tool_result"})
            elif _kind(part) != "tool_use" or part.get("id") not in listed_apart:
                said.append(part)
    if results:
        answered = [False, *(part.get("tool_use_id") for part in results)]
        turns += [{"role": "assistant", "content": [part for part in said if _call_id(part) in answered]}]
        turns += [{"role": "user", "content": results}]
        said = [part for part in said if _call_id(part) not in answered]
    return [*turns, {**message, "content": said}] if said or listed_apart or not turns else turns


def _kind(part: Any) -> Any:
    return part.get("type") if isinstance(part, Mapping) else "text"


def _call_id(part: Any) -> Any:
    """False for a part that is no call, since a call's id may be None."""
    return _kind(part) == "tool_use" and part.get("id")


def native_tool_list(tools: Any) -> Any:
    """Bedrock's `toolConfig`, Vercel's tool set and one Gemini tool are objects, where the others give a list."""
    if isinstance(tools, list) or not isinstance(plain := as_plain(tools), Mapping):
        return tools
    if isinstance(plain.get("tools"), list):
        return plain["tools"]
    return vercel.read_tool_set(plain) or ([plain] if "name" not in plain and gemini.read_tool(plain) else tools)


def native_tools(tool: Any) -> list[Any]:
    """One of Gemini's tools holds many functions."""
    if found := langchain.read_tool(tool):
        return found
    plain = tool if callable(tool) else as_plain(tool)
    return next((tools for read in _TOOLS if (tools := read(plain)) is not None), [plain])
