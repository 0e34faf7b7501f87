"""A request to a model and its reply, in the form of any API, as gateways, batch jobs and tracers keep them."""

import re
from typing import Any

from askfirst.core.errors import InputError
from askfirst.formats.forms import gemini
from askfirst.formats.forms.attributes import are_parts, with_parts
from askfirst.formats.forms.dialects import is_message
from askfirst.formats.forms.shapes import Exchange, Json, Prompt, described, first, listed, parsed, record
from askfirst.formats.plain import as_json

_REQUESTS = ("request", "request_body", "requestBody", "modelInput", "input/inputBodyJson", "body", "params")
_REPLIES = ("response", "response_body", "responseBody", "modelOutput", "output/outputBodyJson", "result", "output")
_TOOLS = ("tools", "functions", "toolConfig/tools")
_SYSTEM = ("system", "instructions", "system_prompt")
_HOLDS_A_CALL = re.compile(r'(?i)(?:tool|function)[_-]?(?:calls?|use)(?:_?id)?\\*"(?!: ?(?:null|\[\]))')
_ONLY_A_REPLY = "this is a model's reply with no request; put each beside its request, as docs/logs.md shows"


def read(data: Json) -> Exchange | Json | None:
    """A request that has no reply beside it is a plain record."""
    given = first(data, *_REQUESTS)
    request = None if "messages" in data else read_request(first(given, "body") or given)
    if not (request := request or read_request(data)):
        if data.keys() & {"choices", "candidates"} or ("custom_id" in data and data.keys() & {"response", "result"}):
            raise InputError(_ONLY_A_REPLY)
        return None
    name, reply = first(data, "id", "custom_id", "request_id", "requestId", "recordId", "key"), first(data, *_REPLIES)
    request |= {key: data[key] for key in ("label", "group") if key in data} | ({} if name is None else {"id": name})
    if reply is None and "previous_response_id" not in request:
        return request
    return Exchange(request, read_reply(reply), reply_id=first(reply, "id", "body/id"))


def read_settings(body: Json) -> Json:
    """The tools and the system prompt, under their native keys."""
    found = {"tools": first(body, *_TOOLS), "system": first(body, *_SYSTEM)}
    return {key: value for key, value in found.items() if value is not None}


def has_reply(data: Json) -> bool:
    """Whether a model's reply stands beside the messages. A record's own `output` or `result` may be anything."""
    reply = parsed(data.get("response"))
    return isinstance(reply, dict) and bool(reply.keys() & {"choices", "candidates", "output", "role", "tool_calls"})


def read_request(body: Any) -> Json | None:
    body = parsed(body)
    if isinstance(body, list):
        return record(messages) if (messages := _messages(body)) else None
    if not isinstance(body, dict):
        return None
    if native := gemini.read_request(body):
        return native
    if isinstance(prompt := first(body, "input", "prompt"), str) and body.keys() & {"model", "tools", "instructions"}:
        prompt = [{"role": "user", "content": prompt}]
    if not (messages := _messages(body.get("messages")) or _messages(prompt)):
        return None
    earlier = {key: body[key] for key in ["previous_response_id"] if body.get(key)}
    return record(messages) | read_settings(body) | earlier


def _messages(given: Any) -> list[Any] | None:
    if isinstance(given, list) and len(given) == 1 and isinstance(given[0], list):
        given = given[0]  # LangChain's batch of one
    if not isinstance(given, list) or not any(map(is_message, given)):
        return None
    return [with_parts(each) if isinstance(each, dict) else each for each in given]


def read_reply(given: Any) -> list[Any]:
    """Its messages. A request that failed has none."""
    match body := parsed(given):
        case None | "" | [] | {"type": "error" | "errored" | "canceled" | "expired"}:
            return []
        case str() if not body.lstrip().startswith(("data:", "event:")):
            return [{"role": "assistant", "content": body}]
        case list() if any(map(is_message, body)):
            return _messages(body) or []
        case list() if are_parts(body) or first(body[0], "type", "toolName"):
            return [{"role": "assistant", "content": body}]
        case {"choices": [] | [{"message": _} | {"text": _}, *_] as choices}:
            return [each for choice in choices[:1] for each in read_reply(first(choice, "message", "text"))]
        case {"generations": list(batches)}:
            generations = listed(batches[0])[:1] if batches else []
            return [each for one in generations for each in read_reply(first(one, "message", "text"))]
        case dict() if (contents := gemini.read_reply(body)) is not None:
            return contents
        case dict() if is_message(body):
            return [with_parts(body)]
        case dict() if (inner := first(body, "output", "message", "messages", "body")) is not None:
            return read_reply(inner)
        case dict() if body.keys() & {"content", "tool_calls", "function_call"}:
            return [{"role": "assistant", **body}]
        case dict() if not body or body.get("error"):
            return []
    raise InputError(f"the reply is {described(body)}, which is no form that askfirst reads")


def read_traced_reply(given: Any) -> list[Any]:
    """A tracer keeps a model's structured answer as the application parsed it, and that is no message."""
    try:
        return read_reply(given)
    except InputError:
        if _HOLDS_A_CALL.search(as_json(given)):
            raise
        return []


def read_generation(given: Any, output: Any) -> Exchange | None:
    """A tracer's record of one request to a model. It matters little what was asked, unless the reply has a call."""
    request = read_request(given)
    if not request and _HOLDS_A_CALL.search(as_json(output)):
        if not (prompt := Prompt.of(given)):
            raise InputError(f"the reply has a call, but its request is {described(given)}, which holds no messages")
        request = record([{"role": "user", "content": prompt.text}])
    return Exchange(request, read_traced_reply(output)) if request else None


def read_state(request: Json, output: Any) -> Exchange:
    """Of a whole agent or chain, whose output has all the messages, or those that it added. None is a model's reply."""
    asked, after = request["messages"], _messages(parsed(first(output, "messages") or output)) or []
    if not after and is_message(last := parsed(first(output, "output") or output)):
        after = [last]
    is_whole = any(first(each, "role", "type", "kwargs/type") in ("user", "human") for each in after)
    return Exchange(request | {"messages": after if is_whole else asked + after}, [])
