import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfirst.core.conversation import Call
from askfirst.synth import chat
from askfirst.synth.hiding import Hider
from askfirst.synth.recovery import fault_in
from askfirst.synth.split import side_of
from askfirst.synth.tasks import hidden_tasks
from tests.synth.making import task

TRIANGLE = task(
    "Find the area of a triangle with a base of 10 units and height of 5 units.",
    "triangle_area",
    {"base": 10, "height": 5},
)
BOX = task(
    "Weigh a box with a length of 7 cm, a width of 4 cm, and a depth of 9 cm.",
    "weigh_box",
    {"length": 7, "width": 4, "depth": 9},
)
DINER = task("Find me an Ethiopian restaurant in Leeds.", "find_restaurant", {"cuisine": "Ethiopian", "city": "Leeds"})
ROOM = task("Book a room. The floor is 12 and the price is $90.", "book_room", {"floor": 12, "price": 90})


def rewritings(complete, *names):
    hider = Hider(complete, None)
    chosen = [phrase for phrase in hider.candidates if phrase.values[0].name in names]
    found = (hider.without(chosen, Random(seed)) for seed in range(20)) if chosen else ()
    return {re.sub("particular|specific", "certain", each.request): each for each in found if each}


@pytest.mark.parametrize(
    ("complete", "names", "expected"),
    [
        (TRIANGLE, "base", "Find the area of a triangle with a height of 5 units."),
        (TRIANGLE, "base", "Find the area of a triangle with a certain base and a height of 5 units."),
        (TRIANGLE, "height", "Find the area of a triangle with a base of 10 units."),
        (TRIANGLE, "base height", "Find the area of a triangle."),
        (BOX, "width", "Weigh a box with a length of 7 cm and a depth of 9 cm."),
        (BOX, "depth", "Weigh a box with a length of 7 cm and a width of 4 cm."),
        (DINER, "cuisine", "Find me a restaurant in Leeds."),
        (DINER, "city", "Find me an Ethiopian restaurant."),
        (DINER, "city", "Find me an Ethiopian restaurant in a certain city."),
        (task("Get the factorial of 12.", "factorial", {"number": 12}), "number", "Get the factorial."),
        (task("Reserve a desk for 3 days.", "reserve_desk", {"days": 3}), "days", "Reserve a desk."),
        (task("Tell me about the film 'Kite'.", "get_film", {"film": "Kite"}), "film", "Tell me about a film."),
        (ROOM, "floor", "Book a room. The price is $90."),
        (ROOM, "floor price", "Book a room."),
        (task("Get rain for the next 5 days.", "get_rain", {"days": 5}), "days", "Get rain for the next few days."),
        (task("Play the song called 'Kite'.", "play", {"title": "Kite"}), "title", "Play a certain song."),
    ],
)
def test_whole_phrases_are_cut_or_made_vague(complete, names, expected):
    assert expected in rewritings(complete, *names.split())


@pytest.mark.parametrize("size", ["800 square feet", "800 sq ft", "800 sq. ft"])
def test_a_unit_of_area_stays_whole(size):
    [phrase] = Hider(task(f"Price a flat of size {size} for me.", "price", {"size": 800}), None).phrases
    assert phrase.text == size


def test_with_no_hedge_allowed_only_what_can_be_cut_is_hidden():
    hidden = {Hider(DINER, None, may_blur=False).hide(Random(seed), (1,)).request for seed in range(20)}
    assert hidden == {"Find me a restaurant in Leeds.", "Find me an Ethiopian restaurant."}


def test_a_value_that_an_earlier_call_had_is_not_cut():
    earlier = chat.assistant("", [Call("find_restaurant", {"city": "York"}, "c")])
    context = (chat.user("Any food in York?"), earlier, chat.result("c", "[]"), chat.assistant("None."))
    hider = Hider(replace(DINER, context=context), None, may_blur=False)
    assert [phrase.text for phrase in hider.candidates] == ["Ethiopian"]


def test_the_answer_keeps_its_sign_and_unit():
    cold = task("Describe water at a temperature of -4 degrees Celsius.", "describe_water", {"temperature": -4})
    assert {each.hidden[0].words for each in rewritings(cold, "temperature").values()} == {"-4 degrees Celsius"}


def test_a_verb_keeps_its_object():
    born = task("Tell me the age of someone who was born on 1990-05-15.", "get_age", {"date": "1990-05-15"})
    assert all(re.search("born on .* date", request) for request in rewritings(born, "date") or [""])


def test_optional_values_and_repeated_tools_are_only_made_vague():
    optional = task("Find me a dentist in Leeds.", "find_dentist", {"city": "Leeds"}, optional=["city"])
    repeated = task("Get the rain in Leeds, then the rain in York.", "get_rain", {"city": "Leeds"}, {"city": "York"})
    found = [*rewritings(optional, "city").values(), *rewritings(repeated, "city").values()]
    assert found and all(each.stand_in for hidden in found for each in hidden.hidden)
    assert [each.label for each in found[-1].hidden] == ["city for the first one", "city for the second one"]
    assert Hider(optional, None, required_only=True).hide(Random(0), (1,)) is None


@pytest.mark.parametrize(
    "complete",
    [
        task("I love Leeds. Find a dentist in Leeds.", "find_dentist", {"city": "Leeds"}),
        task("Find a dentist in Leeds.", "find_dentist", {"city": "Leeds"}, city={"default": "Leeds"}),
        task(
            "Find a dentist in Leeds.", "find", {"city": "Leeds"}, context=({"role": "system", "content": "In Leeds."},)
        ),
        task("Show the price in USD, as I pay with dollars.", "show_price", {"currency": "USD"}),
        task("I adore the Prado. Get the hours for the Prado Museum.", "museum_hours", {"museum": "Prado Museum"}),
        task("Busca un dentista en Sevilla para mi, por favor.", "find_dentist", {"city": "Sevilla"}),
    ],
)
def test_what_could_be_recovered_or_not_be_read_is_left_alone(complete):
    assert Hider(complete, None).hide(Random(0), (1, 2, 3)) is None


def test_wording_that_means_the_same_is_filtered(encoder):
    hider = Hider(DINER, encoder)
    vague = rewritings(DINER, "city")["Find me an Ethiopian restaurant in a certain city."]
    alike = replace(vague, hidden=(replace(vague.hidden[0], words="united kingdom", stand_in="United Kingdom"),))
    assert fault_in(vague, hider.values, encoder) is None
    assert fault_in(alike, hider.values, encoder) == "the new wording is too like the old"


def test_levels_are_drawn_evenly_among_the_feasible():
    hider = Hider(TRIANGLE, None)
    levels = Counter(hider.hide(Random(seed)).level for seed in range(150))
    assert levels.keys() == {0, 1, 2} and min(levels.values()) > 35


def test_tasks_are_seeded_reach_every_level_and_keep_to_their_side(many):
    tasks = list(hidden_tasks(many, encoder=False))
    assert {each.level for each in tasks} == {0, 1, 2, 3}
    for side in ("train", "test"):
        own = list(hidden_tasks(many, side=side, encoder=False))
        assert all(each in tasks and side_of(each.calls[0].name) == side for each in own)


@settings(max_examples=60)
@given(
    sizes=st.dictionaries(st.sampled_from(["length", "area", "radius", "angle"]), st.integers(2, 9999), min_size=1),
    unit=st.sampled_from(["", " cm", " metres", "%"]),
    last_joint=st.sampled_from([" and ", ", and "]),
    ending=st.sampled_from([".", "?", ", please.", ""]),
    seed=st.integers(),
)
def test_a_list_stays_grammatical_and_loses_just_the_hidden_values(sizes, unit, last_joint, ending, seed):
    *rest, last = (f"{'an' if name[0] == 'a' else 'a'} {name} of {size}{unit}" for name, size in sizes.items())
    complete = task(f"Draw a shape with {', '.join(rest)}{last_joint * bool(rest)}{last}{ending}", "draw_shape", sizes)
    hidden = Hider(complete, None).hide(Random(seed), (1, 2))
    if hidden is None:
        assert len(set(sizes.values())) < len(sizes) or unit == "%"
        return
    gone = {each.name for each in hidden.hidden}
    assert re.findall(r"\d+", hidden.request) == [str(size) for name, size in sizes.items() if name not in gone]
    item = r"(?:a (?:certain|particular|specific) \w+|(?:an a|a [lr])\w+ of \d+(?: \w+|%)?)"
    listed = rf"(?: with {item}(?:(?:, {item})*,? and {item})?)?"
    assert re.fullmatch(f"Draw a shape{listed}{re.escape(ending)}", hidden.request)


@given(before=st.text(max_size=25), after=st.text(max_size=25), seed=st.integers())
def test_any_text_around_a_value_is_safe(before, after, seed):
    complete = task(f"{before} in Leeds{after}", "find_dentist", {"city": "Leeds"})
    if hidden := Hider(complete, None).hide(Random(seed), (1,)):
        assert not re.search("Leeds|[\ue000-\ue0ff]", hidden.request)
