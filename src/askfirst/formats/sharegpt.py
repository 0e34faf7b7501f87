"""Reads a record in ShareGPT's form, with the `function_call` and `observation` turns that LLaMA-Factory adds."""

from typing import Any

from askfirst.core.conversation import Conversation
from askfirst.core.errors import InputError
from askfirst.formats.messages import read_conversation
from askfirst.formats.plain import as_sequence
from askfirst.formats.xlam import embedded_json

_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool"}


def read_sharegpt(record: dict[str, Any]) -> Conversation:
    messages = [_message(turn) for turn in as_sequence(record["conversations"], "conversations")]
    return read_conversation(messages, embedded_json(record.get("tools") or [], "tools"), record.get("system"))


def _message(turn: Any) -> dict[str, Any]:
    if not isinstance(turn, dict):
        raise InputError('each turn must be an object with "from" and "value"')
    if "role" in turn:
        return turn
    if turn["from"] != "function_call":
        return {"role": _ROLES.get(turn["from"], turn["from"]), "content": turn["value"]}
    calls = embedded_json(turn["value"], "a function_call")
    return {"role": "assistant", "tool_calls": calls if isinstance(calls, list) else [calls]}
