"""What is read once and kept must be as a fresh reading would be, whatever its owner does with the original."""

import numpy as np
import pytest

from askfirst import InputError
from askfirst.core import caches
from askfirst.formats.messages import read_conversation
from askfirst.formats.tools import read_tools
from tests.chat import assistant, tool, user


def counted(size):
    readings = []
    return caches.by_content(size)(lambda data: readings.append(data) or repr(data)), readings


def test_equal_data_is_read_once():
    read, readings = counted(10_000)
    assert [read({"n": [1]}) for _ in range(3)] == ["{'n': [1]}"] * 3
    assert len(readings) == 1


def test_data_that_only_compares_equal_is_told_apart():
    read, _ = counted(10_000)
    alike = [[1], [1.0], [True], [np.float64(1)], [np.int64(1)], {"a": 1, "b": 2}, {"b": 2, "a": 1}]
    assert list(map(read, alike)) == list(map(repr, alike))


def test_what_is_kept_is_bounded():
    read, readings = counted(4000)
    for data in ("first", *map(str, range(50)), "first", "x" * 2000, "x" * 2000):
        read(data)
    assert (readings.count("first"), readings.count("x" * 2000)) == (2, 2)


def test_a_tool_that_is_changed_in_place_is_read_anew():
    tools = [tool("renew_permit", "Renew a permit.", plate="Licence plate")]
    (before,) = read_tools(tools)
    tools[0]["function"]["parameters"]["required"].clear()
    assert (before.required, read_tools(tools)[0].required) == ({"plate"}, set())


def test_an_earlier_message_that_is_changed_in_place_is_read_anew():
    use = {"type": "tool_use", "id": "c1", "name": "find", "input": {"order": 7}}
    messages = [user("Find it."), assistant([use]), user("Thanks.")]
    before = read_conversation(messages)
    use["input"]["order"], messages[0]["content"] = 8, "Find that."
    first, second, _ = read_conversation(messages).messages
    assert (first.text, second.calls[0].arguments) == ("Find that.", {"order": 8})
    assert before.messages[1].calls[0].arguments == {"order": 7}


def test_a_schema_that_holds_itself_is_still_refused():
    schema = {"properties": {}}
    schema["properties"] |= {"left": schema, "right": schema}
    with pytest.raises(InputError, match="nests deeper"):
        read_tools([{"name": "walk", "parameters": schema}])
