"""Each kind's own examples: words that must support a value, and words that must not."""

import tomllib
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfirst.checker import slots
from askfirst.checker.kinds import KINDS
from askfirst.formats.messages import read_conversation
from tests.chat import call, result, system, tool, user

EXAMPLES = [
    pytest.param(kind, example, id=f"{kind.__name__.rpartition('.')[2]}: {example['value']}")
    for kind in KINDS
    for example in tomllib.loads(files(kind).joinpath("examples.toml").read_text("utf-8"))["example"]
]


def slots_of(name, schema, value, *turns):
    messages = [system("Today is Wednesday, 2027-03-10."), *turns, call("act", **{name: value})]
    return slots(read_conversation(messages, [tool("act", "", **{name: schema})]))


@pytest.mark.parametrize(("kind", "example"), EXAMPLES)
def test_examples(kind, example):
    def is_supported(words):
        parts = slots_of(example["parameter"], example.get("schema", {}), example["value"], user(words))
        assert all(type(part.matcher).__module__.startswith(kind.__name__) for part in parts)
        return all(part.said or part.matcher.derive() for part in parts)

    assert [words for words in example["supported_by"] if not is_supported(words)] == []
    assert [words for words in example["not_by"] if is_supported(words)] == []


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 23), st.integers(1, 59))
def test_a_duration_is_its_hours_and_minutes_together(hours, minutes):
    def is_said(value):
        return bool(slots_of("duration", {}, value, user(f"for {hours} hours {minutes} minutes"))[0].said)

    assert is_said(f"PT{hours}H{minutes}M") and is_said(f"PT{hours * 60 + minutes}M") and is_said(f"{hours}h{minutes}m")
    assert not is_said(f"PT{hours}H") and not is_said(f"PT{minutes}M")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(3200, 10**9), st.sampled_from(["{:.2f}", "{:,.2f}", "7,{:.2f},12", "total\\n{:.2f}", "EUR {:_.2f}"]))
def test_an_amount_is_found_in_a_result_however_it_is_written(cents, form):
    written = form.format(cents / 100)
    written = written.replace(".", ",").replace("_", ".") if "EUR" in form else written
    turns = (user("Pay it."), call("look"), result(f"{'x ' * 1500}{written}"))
    assert slots_of("amount", {}, cents / 100, *turns)[0].returned
    assert not slots_of("amount", {}, cents / 100 + 0.013, *turns)[0].returned
