"""Made-up records in each format's layout."""

import json
from random import Random

import pytest

from askfirst.core.conversation import Call
from askfirst.core.errors import InputError
from askfirst.synth.dropped import Dropped
from askfirst.synth.jobs import read_jobs
from askfirst.synth.queries import complete, incomplete
from askfirst.synth.recipe import Recipe
from askfirst.synth.sources import read_input, read_tasks
from askfirst.synth.voice import Voice
from tests.synth.conftest import EXAMPLES
from tests.synth.making import tool

RAIN = tool("get_rain", {"city": "Leeds"})
IN_LEEDS = (Call("get_rain", {"city": "Leeds"}),)
ASKED = {"role": "user", "content": "Will it rain in Leeds?"}
CALLED = {"role": "assistant", "tool_calls": [{"function": {"name": "get_rain", "arguments": '{"city": "Leeds"}'}}]}


@pytest.fixture
def written(tmp_path):
    def write(*records, name="input.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(r if isinstance(r, str) else json.dumps(r) for r in records))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "calling",
    [
        CALLED,
        {"type": "function_call", "name": "get_rain", "arguments": '{"city": "Leeds"}', "call_id": "c"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "get_rain", "input": {"city": "Leeds"}}],
        },
    ],
)
def test_earlier_turns_are_context_in_each_message_form(written, calling):
    earlier = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]
    [task] = read_tasks(written({"messages": [*earlier, ASKED, calling], "tools": [RAIN]}))
    assert (task.opening, task.calls, task.tools) == ([*earlier, ASKED], IN_LEEDS, [RAIN])


def test_turns_are_joined_and_ids_are_unique(many):
    tasks = list(read_tasks(many))
    assert len({task.id for task in tasks}) == len(tasks) == 160
    assert tasks[3].request == "Can you track my parcel? The tracking number is PX40417."
    assert tasks[:8] == list(read_tasks(EXAMPLES))


@pytest.mark.parametrize(
    ("turns", "reason"),
    [
        (["Will it rain?"], "does not give every value"),
        (["Will it rain?", "Where?", "Leeds."], "do not join"),
        (["Will it rain in York?", "In York?", "No, I meant in Leeds."], "do not join"),
    ],
)
def test_what_makes_no_complete_request_is_dropped(written, turns, reason):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
    [dropped] = read_input(written({"messages": [*messages, CALLED], "tools": [RAIN]}))
    assert isinstance(dropped, Dropped) and reason in dropped.reason


def test_sharegpt(written):
    turns = [
        ("human", "Will it rain in Leeds?"),
        ("function_call", json.dumps({"name": "get_rain", "arguments": {"city": "Leeds"}})),
        ("observation", '{"mm": 3}'),
    ]
    record = {"conversations": [{"from": a, "value": b} for a, b in turns], "tools": json.dumps([RAIN["function"]])}
    [task] = read_tasks(written([record]))
    assert (task.request, task.calls, task.results) == (ASKED["content"], IN_LEEDS, ('{"mm": 3}',))


def test_xlam(written):
    types = {"city": "str", "hours": "List[int], optional", "area": "Optional[Tuple[float, float]]", "f": "Callable"}
    tools = [{"name": "get_rain", "parameters": {name: {"type": kind} for name, kind in types.items()}}]
    tools[0]["parameters"]["f"]["default"] = "sum"
    answers = [{"name": "get_rain", "arguments": {"city": "Leeds"}}]
    [task] = read_tasks(
        written({"query": "Rain in Leeds?", "tools": json.dumps(tools), "answers": json.dumps(answers)})
    )
    assert task.calls == IN_LEEDS
    assert task.tools[0]["function"]["parameters"] == {
        "type": "object",
        "required": ["city"],
        "properties": {
            "city": {"type": "string"},
            "hours": {"type": "array", "items": {"type": "integer"}},
            "area": {"type": "array", "items": {"type": "number"}},
            "f": {"default": "sum"},
        },
    }


def test_bfcl(written, tmp_path):
    properties = {"at": {"type": "tuple", "items": {"type": "float"}}, "type": {"type": "any"}}
    function = {"name": "sky.rain", "parameters": {"type": "dict", "properties": properties}}
    rows = [{"id": name, "question": [[ASKED]], "function": [function]} for name in ("s_0", "irrelevance_0", "s_1")]
    written(*rows, name="set.json")
    written({"id": "s_0", "ground_truth": [{"sky.rain": {"at": [[1.5, 2.5]]}}]}, name="possible_answer/set.json")
    answered, unfit, unanswered = read_tasks(tmp_path)
    assert (answered.calls, unfit.calls) == ((Call("sky_rain", {"at": [1.5, 2.5]}),), ())
    assert answered.tools[0]["function"]["name"] == "sky_rain"
    assert answered.tools[0]["function"]["parameters"] == {
        "type": "object",
        "properties": {"at": {"type": "array", "items": {"type": "number"}}, "type": {}},
    }
    assert str(unanswered).endswith("set.json:3: 's_1' has no answer in possible_answer/set.json")


def test_sgd(written, tmp_path):
    def turn(speaker, utterance, *acts, **more):
        actions = [{"act": act, "slot": slot, "values": [value]} for act, slot, value in acts]
        return {
            "speaker": speaker,
            "utterance": utterance,
            "frames": [{"service": "Bus_1", "actions": actions, **more}],
        }

    call = {"method": "Find", "parameters": {"city": "Oslo", "seats": "1"}}
    turns = [
        turn("USER", "Find me a bus", ("INFORM_INTENT", "intent", "Find")),
        turn("SYSTEM", "Where to?", ("REQUEST", "city", "")),
        turn("USER", "Good question. I am going to Oslo.", ("INFORM", "city", "Oslo")),
        turn("SYSTEM", "It is $9.", service_call=call, service_results=[]),
    ]
    path = written([{"dialogue_id": "1_0", "services": ["Bus_1"], "turns": turns}], name="dialogues_001.json")
    assert "not in a schema.json beside this file" in str(next(read_tasks(path)))

    slots = [{"name": name, "description": name, "is_categorical": False} for name in ("city", "seats")]
    intent = {"name": "Find", "description": "Find a bus", "required_slots": ["city"], "optional_slots": {"seats": "1"}}
    written([{"service_name": "Bus_1", "slots": slots, "intents": [intent]}], name="schema.json")
    [task] = read_tasks(path)
    assert (task.request, task.calls) == ("Find me a bus. I am going to Oslo.", (Call("Bus_1_Find", {"city": "Oslo"}),))
    assert list(read_tasks(tmp_path)) == [task]

    [job] = read_jobs([path], 0, None, None, reading="with gaps")
    assert job.task.joined == task
    script = incomplete(job, Recipe(), Voice(), Random(0), [(1,)])
    _, request, question, answer, calling = script.task.opening + script.turns()
    assert (request["content"], answer["content"]) == ("Find me a bus.", "Good question. I am going to Oslo.")
    assert "City: missing" in question["content"] and calling["content"] == "Got it. City: Oslo."
    assert complete(job, Recipe(), Voice()).task.request == task.request


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ('{"messages": [', "cut off"),
        ({"prompt": "Hello"}, 'expected an object with "messages"'),
        ({"query": "Rain?", "tools": "[]"}, "'answers' is missing"),
        ({"query": "Rain?", "tools": "[", "answers": "[]"}, "tools is not valid JSON"),
        ({"conversations": ["Hello"]}, "each turn must be an object"),
        ({"question": 5}, "wrong shape"),
    ],
)
def test_a_bad_record_is_named_and_the_rest_is_read(written, record, cause):
    good = {"messages": [ASKED, CALLED], "tools": [RAIN]}
    path = written(good, record)
    task, error = read_tasks(path)
    assert task.calls and isinstance(error, InputError)
    assert str(error).startswith(f"{path}:2: ") and cause in str(error)
