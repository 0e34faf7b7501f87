"""Reads the Schema-Guided Dialogue files, plain or gzip, as chat messages with tool calls."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askfirst.formats.logs import read_strictly

CLOCK = "Today is Friday 2019-03-01."
"""The day on which the data set's relative dates were resolved."""


@dataclass(frozen=True)
class Dialogue:
    id: str
    tools: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    acts: dict[int, list[dict[str, Any]]]
    """The annotated dialogue acts of each spoken message, by its index."""


def read_sgd(folder: Path) -> Iterator[Dialogue]:
    services = read_services(folder)
    for path in sorted(folder.glob("dialogues_*.json*")):
        yield from (read_dialogue(record, services) for record in read_strictly(path))


def read_services(folder: Path) -> dict[str, Any]:
    return {service["service_name"]: service for path in folder.glob("schema.json*") for service in read_strictly(path)}


def read_dialogue(record: dict[str, Any], services: dict[str, Any]) -> Dialogue:
    tools = [tool for name in record["services"] for tool in _tools(services[name])]
    dialogue = Dialogue(record["dialogue_id"], tools, [{"role": "system", "content": CLOCK}], {})
    for turn in record["turns"]:
        _add_turn(dialogue, turn)
    return dialogue


def _add_turn(dialogue: Dialogue, turn: dict[str, Any]) -> None:
    for frame in turn["frames"]:
        if call := frame.get("service_call"):
            call_id = f"call_{len(dialogue.messages)}"
            function = {"name": f"{frame['service']}_{call['method']}", "arguments": json.dumps(call["parameters"])}
            dialogue.messages.append(
                {"role": "assistant", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}
            )
            dialogue.messages.append(
                {"role": "tool", "tool_call_id": call_id, "content": json.dumps(frame["service_results"][:5])}
            )
    dialogue.acts[len(dialogue.messages)] = [act for frame in turn["frames"] for act in frame["actions"]]
    dialogue.messages.append(
        {"role": "user" if turn["speaker"] == "USER" else "assistant", "content": turn["utterance"]}
    )


def _tools(service: dict[str, Any]) -> Iterator[dict[str, Any]]:
    slots = {slot["name"]: slot for slot in service["slots"]}
    for intent in service["intents"]:
        properties = {}
        for name in (*intent["required_slots"], *intent["optional_slots"]):
            properties[name] = {"type": "string", "description": slots[name]["description"]}
            if slots[name]["is_categorical"]:
                properties[name]["enum"] = slots[name]["possible_values"]
            if (default := intent["optional_slots"].get(name, "dontcare")) != "dontcare":
                properties[name]["default"] = default
        parameters = {"type": "object", "properties": properties, "required": intent["required_slots"]}
        name = f"{service['service_name']}_{intent['name']}"
        yield {
            "type": "function",
            "function": {"name": name, "description": intent["description"], "parameters": parameters},
        }
