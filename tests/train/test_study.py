"""What the training study's figures rest on: its labels, and a server that replies as a local model does."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from askfirst import Settings
from askfirst.formats.sgd import read_dialogue
from askfirst.llm import load_model
from askfirst.llm.model import Prompt
from benchmarks.training.people import labelled_turns, part_of
from benchmarks.training.serving import serving
from benchmarks.training.tables import asks_for_what_is_missing
from tests.train.tiny import NAMES, user

SLOTS = [{"name": name, "description": name, "is_categorical": False} for name in ("city", "date")]
INTENT = {"name": "Find", "description": "Finds a bus", "required_slots": ["city", "date"], "optional_slots": {}}


def turns_of(second):
    def turn(speaker, act, slot, said, meant):
        action = {"act": act, "slot": slot, "values": [said], "canonical_values": [meant]}
        return {"speaker": speaker, "utterance": said, "frames": [{"service": "Buses_1", "actions": [action]}]}

    opening = turn("USER", "INFORM_INTENT", "intent", "Find", "Find")
    opening["frames"] += turn("USER", "INFORM", "city", "SF", "San Francisco")["frames"]
    turns = [opening, turn("SYSTEM", "REQUEST", "date", "When?", ""), turn("USER", *second)]
    record = {"dialogue_id": "1", "services": ["Buses_1"], "turns": turns}
    return list(
        labelled_turns(
            read_dialogue(record, {"Buses_1": {"service_name": "Buses_1", "slots": SLOTS, "intents": [INTENT]}})
        )
    )


def test_a_turn_is_labelled_by_what_the_user_has_given_so_far():
    first, second = turns_of(("INFORM", "date", "tomorrow", "2019-03-02"))
    assert (first["type_of_output"], first["missing"], second["type_of_output"]) == ("slot", ["date"], "call")
    [call] = second["ground_truth"]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"city": "San Francisco", "date": "2019-03-02"}
    assert (first["acceptable_arguments"], second["acceptable_arguments"]["date"]) == ({"city": ["SF"]}, ["tomorrow"])
    assert turns_of(("INFORM", "date", "dontcare", "dontcare")) == [first]
    questions = ("What is the date?", "What is the city?", "Which city and date?", "Tell me more?")
    assert [asks_for_what_is_missing({"text": text}, first) for text in questions] == [True, False, False, False]


@pytest.mark.parametrize(("name", "part"), [("Buses_2_FindBus", "test"), ("Banks_1", "dev"), ("Hotels_3", "train")])
def test_a_domain_lies_on_one_side(name, part):
    assert part_of(name) == part


def test_the_server_replies_as_a_local_model_does_whatever_it_has_served_before(train, tmp_path):
    texts, replies = [*NAMES, *(f"{name} again" for name in NAMES)], []
    for name, rate, count in (("one", 0.001, 7), ("other", 0.02, len(texts))):
        train("sft", "--lora-layers", 1, "--learning-rate", rate, output=name)
        prompts = [Prompt([user(text)], max_tokens=9 + at) for at, text in enumerate(texts[:count])]
        with serving(str(tmp_path / name)) as url, ThreadPoolExecutor(4) as pool:
            served = pool.map(load_model(Settings(model="m", base_url=url)).complete, prompts)
            replies.append([reply.text for reply in served])
        local = load_model(Settings(model=f"hf:{tmp_path / name}"))
        assert replies[-1] == [local.complete(prompt).text for prompt in prompts]
    assert any(one[0] == other[0] and one != other for one, other in zip(*replies, strict=False))
