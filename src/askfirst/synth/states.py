"""DiaTool-DPO's five states, read from the messages of a trajectory.

1 initial, also after a refusal; 2 tool chosen, values missing; 3 values complete; 4 awaiting the tool; 5 complete.
"""

from collections.abc import Iterable

from askfirst.llm.model import Json


def state_path(messages: Iterable[Json]) -> str:
    """One digit for each state passed, such as "122345". Raises `ValueError` for a step that no state allows."""
    path, speaker = "1", "user"
    awaited: set[str] = set()
    for message in messages:
        role = message["role"]
        if role == "tool" and message["tool_call_id"] in awaited:
            awaited.remove(message["tool_call_id"])
        elif role == "user" and speaker == "assistant" and path[-1] == "2":
            pass
        elif role != "assistant" or speaker == "assistant" or awaited:
            raise ValueError(f"a message from the {role} cannot follow the states {path}")
        elif calls := message.get("tool_calls"):
            path, awaited = f"{path}34", {call["id"] for call in calls}
        else:
            path += "5" if speaker == "tool" else "2" if message["content"].endswith("?") else "1"
        speaker = role
    return path
