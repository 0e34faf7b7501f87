"""The interface to models, and the reading of what they write."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Clarifier, InputError, Settings
from askfirst.llm import load_model, weights_stamp
from askfirst.llm.model import ModelError, Prompt
from askfirst.llm.parsing import read_fields, read_object, split_tool_calls, without_thoughts
from askfirst.policies.uncertainty.step import read_step
from tests.chat import user
from tests.proxy.upstream import Raw, Say

HELLO = Prompt([user("Hello")], schema={"type": "object"})


def remote(model, **settings):
    return load_model(Settings(model="scripted", base_url=model.url, **settings))


def refusal(message, status=400):
    headers = {"content-type": "application/json", "retry-after-ms": "1"}
    return Raw(json.dumps({"error": {"message": message}}).encode(), status, headers)


def test_a_reply_comes_with_its_tokens_and_structured_output_is_asked_for(model):
    model.says("Hi")
    completion = remote(model).complete(HELLO)
    assert (completion.text, completion.prompt_tokens, completion.completion_tokens) == ("Hi", 10, 5)
    assert model.seen[0].json["response_format"]["json_schema"]["schema"] == HELLO.schema


def test_it_backs_off_and_tries_again(model):
    model.says(refusal("busy", 429), refusal("busy", 503), "Hi")
    assert remote(model).complete(HELLO).text == "Hi"


def test_what_a_server_refuses_is_left_out_from_then_on(model):
    model.says(refusal("unknown field"), refusal("use max_completion_tokens, not max_tokens"), "Hi", "Hi")
    for _ in range(2):
        remote(model).complete(HELLO)
    assert model.seen[2].json == model.seen[3].json
    assert model.seen[3].json.keys() & {"response_format", "max_tokens", "max_completion_tokens"} == {
        "max_completion_tokens"
    }


def test_a_model_that_runs_out_of_tokens_while_thinking_is_given_more(model):
    model.says(Say("<think>Let me see", out_of_tokens=True), "Hi")
    assert remote(model).complete(HELLO).text == "Hi"
    assert model.seen[1].json["max_tokens"] > model.seen[0].json["max_tokens"]


@pytest.mark.parametrize(
    ("reply", "cause"), [(refusal("bad key sk-123", 401), "answered 401"), (Raw(b"{}"), "not answer with a chat")]
)
def test_a_failure_is_a_plain_error(model, reply, cause):
    model.says(reply)
    with pytest.raises(ModelError, match=cause) as raised:
        remote(model).complete(HELLO)
    assert "sk-123" not in str(raised.value)


def test_a_silent_server_times_out(model, monkeypatch):
    monkeypatch.setattr("askfirst.llm.remote._RETRIES", 0)
    model.says(Say("Hi", pause_after=0))
    with pytest.raises(ModelError, match="timed out"):
        remote(model, model_timeout=0.1).complete(HELLO)


def test_the_cache_answers_a_repeat_and_survives_a_broken_entry(model, tmp_path):
    model.says("one", "two", "three")
    cached = remote(model, cache=tmp_path)
    assert [cached.complete(prompt).text for prompt in (HELLO, HELLO, Prompt([user("Bye")]))] == ["one", "one", "two"]
    for entry in tmp_path.rglob("*.json"):
        entry.write_text("{")
    assert cached.complete(HELLO).text == "three"


def test_a_folder_that_is_trained_anew_is_another_model_to_the_cache(tmp_path):
    (weights := tmp_path / "adapter_model.safetensors").touch()
    before = weights_stamp(f"hf:{tmp_path}")
    os.utime(weights, (1, 1))
    assert weights_stamp(f"hf:{tmp_path}") != before
    assert weights_stamp(str(tmp_path)) == weights_stamp("hf:some/hub-name") == ""


@pytest.mark.parametrize(("settings", "cause"), [({}, "needs a model"), ({"model": "some-model"}, "--base-url")])
def test_a_policy_without_its_model_says_what_to_give(monkeypatch, settings, cause):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match=cause):
        Clarifier(Settings(**settings), policy="uncertainty").check([user("Hello")])


@pytest.mark.parametrize(
    "text",
    [
        '{"move": "ask"}',
        'Sure!\n```json\n{"move": "ask"}\n```\nAnything else? {"move": "answer"}',
        '<think>Perhaps {"move": "answer"}.</think>{"move": "ask"}',
        'Perhaps {"move": "answer"}.</think>\n{"move": "ask"}',
        "{'move': 'ask',}",
        '{"move": "ask"',
    ],
)
def test_an_object_is_found_in_what_models_really_write(text):
    assert read_object(without_thoughts(text)) == {"move": "ask"}


def test_an_unfinished_thought_is_no_answer():
    assert read_object(without_thoughts('<think>Perhaps {"move": "answer"}')) is None


@pytest.mark.parametrize("text", ["<a>1</a><a_b>2</a_b>", "<a>1\n<a_b>2", "**a:** 1\n- a_b: 2"])
def test_fields_are_read_with_or_without_their_tags(text):
    assert read_fields(text, ["a", "a_b"]) == {"a": "1", "a_b": "2"}


def test_a_local_models_calls_are_split_from_its_words_and_never_repaired():
    said, (call,) = split_tool_calls('One moment.<tool_call>[{"name": "pay", "arguments": {"amount": 5}}]</tool_call>')
    assert (said, call["function"]) == ("One moment.", {"name": "pay", "arguments": '{"amount": 5}'})
    _, (cut,) = split_tool_calls('<tool_call>{"name": "pay", "arguments": {"amount": 5')
    with pytest.raises(json.JSONDecodeError):
        json.loads(cut["function"]["arguments"])


PIECES = [
    "{",
    "}",
    "[",
    "]",
    '"',
    ":",
    ",",
    '"name"',
    "<think>",
    "</think>",
    "<tool_call>",
    "<action>",
    "<confidence>",
    "<u_request>",
    "0.5",
    "7",
    "-",
    " ",
    "é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_reply_is_read_or_refused(text):
    assert isinstance(read_object(text), dict | None)
    assert all(isinstance(call["function"]["arguments"], str) for call in split_tool_calls(text)[1])
    try:
        step = read_step(text, needs_u=True)
    except ValueError:
        return
    assert 0 <= step.u_request <= 1
    assert 0 <= step.confidence <= 1
