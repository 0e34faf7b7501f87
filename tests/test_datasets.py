"""The readers of public data sets, on made-up rows in each set's layout."""

import gzip
import json

from askfirst.core.conversation import Call
from askfirst.formats.bfcl import read_bfcl
from askfirst.formats.messages import read_conversation
from askfirst.formats.sgd import CLOCK, read_sgd
from tests.chat import user


def test_sgd_turns_become_messages_with_calls_and_results(tmp_path):
    slots = [
        {"name": "city", "description": "City", "is_categorical": False, "possible_values": []},
        {"name": "seats", "description": "Seats", "is_categorical": True, "possible_values": ["1", "2"]},
    ]
    intent = {"name": "Find", "description": "Find a bus", "required_slots": ["city"], "optional_slots": {"seats": "1"}}
    inform = {"act": "INFORM", "slot": "city", "values": ["Oslo"]}
    search = {"service_call": {"method": "Find", "parameters": {"city": "Oslo"}}, "service_results": [{"fare": "9"}]}
    turns = [
        {"speaker": "USER", "utterance": "A bus to Oslo", "frames": [{"service": "Bus_1", "actions": [inform]}]},
        {"speaker": "SYSTEM", "utterance": "It is $9.", "frames": [{"service": "Bus_1", "actions": [], **search}]},
    ]
    (tmp_path / "schema.json").write_text(json.dumps([{"service_name": "Bus_1", "slots": slots, "intents": [intent]}]))
    dialogues = json.dumps([{"dialogue_id": "1_0", "services": ["Bus_1"], "turns": turns}], indent=2)
    (tmp_path / "dialogues_001.json.gz").write_bytes(gzip.compress(dialogues.encode()))

    [dialogue] = read_sgd(tmp_path)
    conversation = read_conversation(dialogue.messages, dialogue.tools)
    assert [m.text for m in conversation.messages] == [CLOCK, "A bus to Oslo", "", '[{"fare": "9"}]', "It is $9."]
    assert conversation.messages[2].calls == (Call("Bus_1_Find", {"city": "Oslo"}, conversation.messages[3].call_id),)
    assert dialogue.acts == {1: [inform], 4: []}
    schema = conversation.tool("Bus_1_Find").parameters
    assert schema["required"] == ["city"]
    assert schema["properties"]["seats"] == {
        "type": "string",
        "description": "Seats",
        "enum": ["1", "2"],
        "default": "1",
    }


def test_bfcl_takes_the_first_allowed_value_and_leaves_out_optional_ones(tmp_path):
    function = {"name": "bus", "parameters": {"type": "dict", "required": ["city"]}}
    (tmp_path / "set.json").write_text(json.dumps({"id": "s0", "question": [[user("Go")]], "function": [function]}))
    assert [task.calls for task in read_bfcl(tmp_path / "set.json")] == [[]]

    allowed = {"city": ["", "Oslo", "OSL"], "seats": [1, ""], "stops": [[{"name": ["Ski", "SKI"]}]]}
    (tmp_path / "possible_answer").mkdir()
    (tmp_path / "possible_answer/set.json").write_text(json.dumps({"id": "s0", "ground_truth": [{"bus": allowed}]}))
    [task] = read_bfcl(tmp_path / "set.json")
    assert task.calls == [("bus", {"city": "Oslo", "stops": [{"name": "Ski"}]})]
    assert (task.id, task.messages, task.tools[0]["function"]) == ("s0", [user("Go")], function)
