"""One run of three turns, as each tracer, gateway and coding agent keeps it."""

import json

from langchain_core.load import dumpd
from langchain_core.messages import convert_to_messages

from tests.chat import assistant, result, tool, user

ASKED = "Find orders 7 and 8."
TOOL = tool("find", "Finds an order.", order={"type": "integer"})
FUNCTION = TOOL["function"]


def call_id(order):
    return f"call_of_order_number_{order}"


def arguments(order):
    return json.dumps({"order": order})


def called(order):
    call = {"id": call_id(order), "type": "function", "function": {"name": "find", "arguments": arguments(order)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


TALK = [
    user(ASKED),
    called(7),
    result("shipped", call_id(7)),
    called(8),
    result("lost", call_id(8)),
    assistant("Done."),
]
TURNS = [(TALK[:end], TALK[end]) for end in (1, 3, 5)]


def shaped(message, said, asked, answered):
    """The message's one part, by the function for its kind."""
    if calls := message.get("tool_calls"):
        return asked(calls[0]["id"], json.loads(calls[0]["function"]["arguments"]))
    return (
        answered(message["tool_call_id"], message["content"]) if message["role"] == "tool" else said(message["content"])
    )


def as_genai(message):
    part = shaped(
        message,
        lambda words: {"type": "text", "content": words},
        lambda key, given: {"type": "tool_call", "id": key, "name": "find", "arguments": given},
        lambda key, words: {"type": "tool_call_response", "id": key, "response": words},
    )
    return {"role": message["role"], "parts": [part]}


def as_anthropic(message):
    block = shaped(
        message,
        lambda words: {"type": "text", "text": words},
        lambda key, given: {"type": "tool_use", "id": key, "name": "find", "input": given},
        lambda key, words: {"type": "tool_result", "tool_use_id": key, "content": words},
    )
    return {"role": message["role"].replace("tool", "user"), "content": [block]}


def as_gemini(message):
    part = shaped(
        message,
        lambda words: {"text": words},
        lambda _, given: {"functionCall": {"name": "find", "args": given}},
        lambda _, words: {"functionResponse": {"name": "find", "response": words}},
    )
    return {"role": "model" if message["role"] == "assistant" else "user", "parts": [part]}


def as_bedrock(message):
    block = shaped(
        message,
        lambda words: {"text": words},
        lambda key, given: {"toolUse": {"toolUseId": key, "name": "find", "input": given}},
        lambda key, words: {"toolResult": {"toolUseId": key, "content": [{"text": words}]}},
    )
    return {"role": message["role"].replace("tool", "user"), "content": [block]}


def as_item(message):
    return shaped(
        message,
        lambda words: {"type": "message", "role": message["role"], "content": [{"type": "input_text", "text": words}]},
        lambda key, given: {"type": "function_call", "call_id": key, "name": "find", "arguments": json.dumps(given)},
        lambda key, words: {"type": "function_call_output", "call_id": key, "output": words},
    )


def dotted(value, key):
    if not isinstance(value, dict | list):
        return {} if value is None else {key: value}
    branches = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, each in branches for k, v in dotted(each, f"{key}.{name}").items()}


def genai(asked, reply):
    sides = {
        "input.messages": [*map(as_genai, asked)],
        "output.messages": [as_genai(reply)],
        "tool.definitions": [TOOL],
    }
    return {f"gen_ai.{key}": json.dumps(value) for key, value in sides.items()}


def numbered(asked, reply):
    tools = dotted([FUNCTION | {"parameters": json.dumps(FUNCTION["parameters"])}], "llm.request.functions")
    return dotted(asked, "gen_ai.prompt") | dotted([reply], "gen_ai.completion") | tools


def openinference(asked, reply):
    def wrapped(message):
        return {"message": message | {"tool_calls": [{"tool_call": each} for each in message.get("tool_calls", [])]}}

    sides = {"input_messages": [*map(wrapped, asked)], "output_messages": [wrapped(reply)]}
    return dotted(sides | {"tools": [{"tool": {"json_schema": json.dumps(TOOL)}}]}, "llm")


def vercel(asked, reply):
    calls = [
        {"toolCallId": c["id"], "toolName": "find", "input": c["function"]["arguments"]}
        for c in reply.get("tool_calls", [])
    ]
    sides = {"prompt.messages": asked, "prompt.tools": [json.dumps(FUNCTION)], "response.toolCalls": calls}
    return {f"ai.{key}": json.dumps(value) for key, value in sides.items()}


def adk(asked, reply):
    request = {"contents": [*map(as_gemini, asked)], "config": {"tools": [{"function_declarations": [FUNCTION]}]}}
    sides = {"request": request, "response": {"content": as_gemini(reply)}}
    return {f"gcp.vertex.agent.llm_{key}": json.dumps(value) for key, value in sides.items()}


def events(asked, reply):
    said = [(f"gen_ai.{each['role']}.message", each | {"id": each.get("tool_call_id")}) for each in asked]
    return [*said, ("gen_ai.choice", {"index": 0, "message": reply})]


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [*map(any_value, value)]}}
    return {} if value is None else {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def otlp(*attributes, trace="t", resources="resourceSpans", scopes="scopeSpans"):
    spans = [{"traceId": trace, "spanId": str(n), "attributes": pairs(each)} for n, each in enumerate(attributes)]
    return {resources: [{scopes: [{"spans": spans}]}]}


def jaeger(turns):
    spans = [
        {
            "traceID": "t",
            "spanID": str(n),
            "startTime": n,
            "duration": 1,
            "tags": [{"key": k, "value": v} for k, v in each.items()],
        }
        for n, each in enumerate(turns)
    ]
    return {"data": [{"traceID": "t", "spans": spans[::-1], "processes": {}}]}


def each_turn(form):
    return [form(asked, reply) for asked, reply in TURNS]


def printed_span(asked, reply):
    said = [{"name": n, "attributes": {"gen_ai.event.content": json.dumps(body)}} for n, body in events(asked, reply)]
    return {"context": {"trace_id": "t", "span_id": "s"}, "attributes": {}, "events": said}


def log_records(asked, reply):
    place = {"traceId": "t", "spanId": str(len(asked))}
    records = [place | {"eventName": name, "body": any_value(body)} for name, body in events(asked, reply)]
    return [{"resourceLogs": [{"scopeLogs": [{"logRecords": [each]}]}]} for each in records]


def observation(asked, reply):
    given = [*asked, {"role": "tool", "content": TOOL}]
    return {"id": "o", "traceId": "t", "type": "GENERATION", "input": json.dumps(given), "output": reply}


def run(asked, reply):
    *messages, said = dumpd(convert_to_messages([*asked, reply]))
    sides = {"inputs": {"messages": [messages]}, "outputs": {"generations": [[{"text": "", "message": said}]]}}
    return {"run_type": "llm", "trace_id": "t", **sides, "extra": {"invocation_params": {"tools": [TOOL]}}}


def chat_pair(asked, reply):
    return {"request": {"messages": asked, "tools": [TOOL]}, "response": {"choices": [{"message": reply}]}}


def openai_batch(asked, reply):
    pair = chat_pair(asked, reply)
    return {"custom_id": str(len(asked)), "body": pair["request"], "response": {"body": pair["response"]}}


def anthropic_batch(asked, reply):
    params = {"messages": [*map(as_anthropic, asked)], "tools": [FUNCTION]}
    return {"custom_id": "a", "params": params, "result": {"type": "succeeded", "message": as_anthropic(reply)}}


def stored_response(asked, reply):
    request = {"input": [as_item(asked[-1])], "tools": [TOOL]}
    request |= {"previous_response_id": f"resp_{len(asked) - 2}"} if asked[1:] else {"input": ASKED}
    return {"request": request, "response": {"id": f"resp_{len(asked)}", "output": [as_item(reply)]}}


def gemini_pair(asked, reply):
    request = {"contents": [*map(as_gemini, asked)], "tools": [{"functionDeclarations": [FUNCTION]}]}
    return {"request": request, "response": {"candidates": [{"content": as_gemini(reply)}]}}


def bedrock_log(asked, reply):
    spec = {"name": "find", "inputSchema": {"json": FUNCTION["parameters"]}}
    request = {"messages": [*map(as_bedrock, asked)], "toolConfig": {"tools": [{"toolSpec": spec}]}}
    return {
        "input": {"inputBodyJson": request},
        "output": {"outputBodyJson": {"output": {"message": as_bedrock(reply)}}},
    }


def claude_line(message, **more):
    said = as_anthropic(message)
    return {"type": said["role"], "uuid": "u", "sessionId": "s", "message": said, **more}


def codex_line(payload, kind="response_item"):
    return {"timestamp": "2027-03-10T09:30:00Z", "type": kind, "payload": payload}


WITH_TOOLS = {
    "GenAI": [otlp(*each_turn(genai))],
    "GenAI, a line a span": [otlp(each) for each in each_turn(genai)],
    "numbered attributes in Jaeger": [jaeger(each_turn(numbered))],
    "OpenInference in Tempo": [
        otlp(*each_turn(openinference), resources="batches", scopes="instrumentationLibrarySpans")
    ],
    "Tempo's second API": [{"trace": otlp(*each_turn(vercel))}],
    "Phoenix": [
        {"context.trace_id": "t", "context.span_id": "s", **dotted(each, "attributes")}
        for each in each_turn(openinference)
    ],
    "two instrumentations": [otlp(*(form(*turn) for turn in TURNS for form in (numbered, adk)))],
    "Agent Development Kit": [otlp(*each_turn(adk))],
    "Langfuse trace": [
        {
            "id": "t",
            "input": {"messages": TALK[:1]},
            "output": {"messages": TALK},
            "observations": each_turn(observation),
        }
    ],
    "Langfuse page": [{"data": each_turn(observation), "meta": {"page": 1}}],
    "LangSmith tree": [
        {
            "run_type": "chain",
            "inputs": {"messages": TALK[:1]},
            "outputs": {"messages": TALK},
            "child_runs": each_turn(run),
        }
    ],
    "LangSmith runs": each_turn(run),
    "chat pairs": each_turn(chat_pair),
    "messages beside a response": [{**each["request"], "response": each["response"]} for each in each_turn(chat_pair)],
    "OpenAI batch": each_turn(openai_batch),
    "Anthropic batch": each_turn(anthropic_batch),
    "stored responses": each_turn(stored_response),
    "Gemini pairs": each_turn(gemini_pair),
    "Bedrock invocation log": each_turn(bedrock_log),
}
LOGS = WITH_TOOLS | {
    "span events": each_turn(printed_span),
    "log records": [each for turn in each_turn(log_records) for each in turn],
    "Claude Code": [{"type": "summary", "summary": "Orders", "leafUuid": "u"}, *map(claude_line, TALK)],
    "Claude Agent SDK": [{"messages": [{"type": "system", "subtype": "init"}, *map(claude_line, TALK)]}],
    "Codex": [codex_line({"id": "s"}, "session_meta"), *(codex_line(as_item(each)) for each in TALK)],
    "early Codex": [{"id": "s", "timestamp": "2027"}, {"record_type": "state"}, *map(as_item, TALK)],
    "Responses input": [{"model": "m", "input": [*map(as_item, TALK)]}],
    "Gemini contents": [{"contents": [*map(as_gemini, TALK)]}],
    "Gemini contents by name": [{"first": {"contents": [*map(as_gemini, TALK)]}}],
    "Responses items": [{"items": [*map(as_item, TALK)]}],
    "bare messages": [[*map(as_bedrock, TALK)]],
    "a message a line": TALK,
    "LangGraph state": [{"values": {"messages": dumpd(convert_to_messages(TALK))}}],
    "records by name": [{"first": {"messages": TALK}}],
}
