"""Bad twins of good calls."""

import re

import pytest

from askfirst.clarifier.twins import Sample, twins_of
from askfirst.formats.messages import read_conversation
from tests.chat import call, tool, user


def talk(words, tools=None, **arguments):
    return read_conversation([user(words), call("act", **arguments)], tools)


@pytest.mark.parametrize(
    ("words", "value", "shape"),
    [
        ("Order A-7731, please.", "A-7731", r"A-\d{4}"),
        ("Make it 250.", 250, r"\d{3}"),
        ("Next Friday.", "2027-04-16", r"2027-0[5-7]-\d\d"),
        ("At 19:30.", "19:30", r"1\d:[1-5]5"),
        ("Write to ada@example.org", "ada@example.org", r"[a-z]{3}@example\.org"),
        ("To Turin.", "Turin", r"[A-Z][a-z]{4}"),
    ],
)
def test_a_twin_differs_in_one_value_of_the_same_shape(words, value, shape):
    good = talk(words, items=[{"value": value}], limit=17)
    (twin,) = twins_of([good])
    invented = twin.calls[0].arguments["items"][0]["value"]
    assert (twin.history, twin.calls[0].arguments["limit"], type(invented)) == (good.history, 17, type(value))
    assert invented != value == good.calls[0].arguments["items"][0]["value"]
    assert re.fullmatch(shape, str(invented))


def test_another_conversations_value_is_taken_where_this_one_does_not_hold_it():
    twins = twins_of([talk("去北京", city="北京"), talk("去上海", city="上海"), talk("北京或上海", city="上海")])
    assert [twin.calls[0].arguments["city"] for twin in twins] == ["上海", "北京"]


def test_options_flags_and_the_models_own_words_make_no_twin():
    tools = [tool("act", "Act", size={"enum": ["large", "small"]}, gift={"type": "boolean"}, note="A note")]
    assert not list(twins_of([talk("A large one, true.", tools, size="large", gift=True, note="Enjoy")]))


def test_a_sample_draws_from_the_whole_stream():
    sample = Sample(100)
    for number in range(1000):
        sample.offer(lambda number=number: number)
    assert len(set(sample.items)) == 100
    assert 35 < sum(number < 500 for number in sample.items) < 65
