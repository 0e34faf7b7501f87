"""A sound record in each format."""

import json

from tests.chat import assistant, call, result, system, tool, user

RAIN = tool(
    "get_rain", "Rain in a city", city="City", days={"type": "array", "items": {"type": "integer"}}, optional=["days"]
)
FUNCTION = RAIN["function"]
ASKED, CALLED = user("Will it rain in Leeds?"), call("get_rain", city="Leeds")
NAMED = {"name": "get_rain", "arguments": {"city": "Leeds"}}
USED = {"type": "tool_use", "id": "c", "name": "get_rain", "input": {"city": "Leeds", "password": "hunter2"}}

CHAT = {"id": "a", "messages": [system("Be brief."), ASKED, CALLED, result("3 mm"), CALLED], "tools": [RAIN]}
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief."}],
    "messages": [
        user([{"type": "text", "text": "Rain in Leeds?"}, {"type": "image", "source": {}}]),
        assistant([USED]),
        user([{"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "3 mm"}]}]),
        assistant([USED]),
    ],
    "tools": [{"name": "get_rain", "input_schema": FUNCTION["parameters"]}],
}
ITEMS = [
    ASKED,
    {"type": "function_call", "call_id": "c", "name": "get_rain", "arguments": "{}"},
    {"type": "function_call_output", "call_id": "c", "output": "3 mm"},
]
RESPONSES = {"messages": ITEMS, "tools": [{"type": "function", **FUNCTION}]}
LABELLED = CHAT | {"label": {"action": "ask", "missing": ["city"]}, "group": "g", "models": ["m"]}

WHEN2CALL = {
    "uuid": "u",
    "question": ASKED["content"],
    "correct_answer": "tool_call",
    "tools": [FUNCTION, json.dumps(FUNCTION)],
    "answers": {"tool_call": json.dumps(NAMED)},
}
EXCHANGE = {"query": [ASKED], "ground_truth": CALLED, "type_of_output": "call", "acceptable_arguments": "{}"}
SINGLE_CALL = {
    "function_name": "get_rain",
    "query": [{"content": ASKED["content"]}],
    "ground_truth": [{"content": json.dumps(NAMED)}],
    "acceptable_arguments": [{"content": None}],
    "tools": [{"type": "exact", "content": [RAIN]}],
}
BY_BENCHMARK = {
    "calls": [LABELLED],
    "when2call": [WHEN2CALL],
    "functionchat": [{"tools": [RAIN], "turns": [EXCHANGE]}, EXCHANGE | {"input_tools": [RAIN]}, SINGLE_CALL],
    "clarifymt": [
        {"conversation": [ASKED, assistant("When?"), user("Soon.")], "category": "c", "user_type": "Precise"}
    ],
    "in3": [{"task": "Plan a trip.", "vague": True}],
    "webshop": [{"B01": {"instruction": "i need a red hat", "instruction_attributes": ["red"]}}],
}

XLAM = {
    "query": ASKED["content"],
    "tools": [{"name": "get_rain", "parameters": {"city": {"type": "str", "description": "City", "default": ""}}}],
    "answers": [NAMED],
}
SHAREGPT = {
    "conversations": [{"from": "human", "value": ASKED["content"]}, {"from": "function_call", "value": NAMED}],
    "tools": [FUNCTION],
}
BFCL = {
    "input.jsonl": {"id": "s_0", "question": [[ASKED]], "function": [FUNCTION]},
    "possible_answer/input.jsonl": {"id": "s_0", "ground_truth": [{"get_rain": {"city": ["Leeds"]}}]},
}
_INFORM = {"act": "INFORM", "slot": "city", "values": ["Leeds"], "canonical_values": ["Leeds"]}
_SERVED = {"service_call": {"method": "Rain", "parameters": {"city": "Leeds"}}, "service_results": [{"mm": "3"}]}
SGD = {
    "input.jsonl": {
        "dialogue_id": "1",
        "services": ["Sky"],
        "turns": [
            {"speaker": "USER", "utterance": ASKED["content"], "frames": [{"service": "Sky", "actions": [_INFORM]}]},
            {"speaker": "SYSTEM", "utterance": "Yes.", "frames": [{"service": "Sky", "actions": [], **_SERVED}]},
        ],
    },
    "schema.json": {
        "service_name": "Sky",
        "slots": [{"name": "city", "description": "City", "is_categorical": False, "possible_values": []}],
        "intents": [{"name": "Rain", "description": "Rain", "required_slots": ["city"], "optional_slots": {}}],
    },
}
PAIR = {"prompt": [ASKED], "chosen": [CALLED], "rejected": [assistant("No.") | {"weight": 1}], "tools": [RAIN]}
