import json
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import Clarifier, Settings
from askfirst.core.conversation import Call
from askfirst.episodes.agent import Agent
from askfirst.episodes.guesser import Guesser
from askfirst.episodes.personas import PERSONAS, TEMPERAMENTS
from askfirst.episodes.rollout import Executed, roll_out
from askfirst.episodes.speech import speech_of
from askfirst.episodes.tasks import Hidden, Task
from askfirst.episodes.users import ModelUser, ScriptedUser
from askfirst.evals.benchmarks.dialogue import is_invented
from askfirst.evals.listening import Paraphrases, ScriptedListener
from askfirst.llm import load_model
from tests.chat import assistant, tool
from tests.proxy.upstream import Raw, Say

FERRY = tool(
    "book_ferry",
    "Book a ferry",
    origin="Port of departure",
    destination="Port of arrival",
    date="Day of the ferry trip",
    seats={"type": "integer", "description": "Number of seats"},
)
RIGHT = {"origin": "Bergen", "destination": "Stavanger", "date": "14 March", "seats": 3}
HIDDEN = (
    Hidden(0, "date", "day of the trip", "14 March", "14 March"),
    Hidden(0, "seats", "number of seats", 3, "three"),
)
TASK = Task("t", [FERRY], "Book a ferry from Bergen to Stavanger.", (Call("book_ferry", RIGHT),), hidden=HIDDEN)
WRONG = ("2 May", 8)
EXAMPLES = Path(__file__).parents[2] / "examples" / "calls.jsonl"


def scripted(persona="precise"):
    return ScriptedUser(TASK, persona, WRONG, Random(0))


def agent(model, policy="grounded", **settings):
    return Agent(model, Clarifier(Settings(encoder=False, **settings), policy=policy))


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("What is the date?", ["date"]),
        ("When do you want to go?", ["date"]),
        ("How many of you are there?", ["seats"]),
        ("Please tell me:\n- the day\n- the seats", ["date", "seats"]),
        ("Date: missing, seats: missing. How many seats?", ["seats"]),
        ("Could you tell me more about the ferry?", []),
        ("What is the port of departure?", []),
    ],
)
def test_the_scripted_user_reveals_only_what_was_asked_for(question, told):
    user = scripted()
    reply = user.reply([assistant(question)])
    assert [hidden.name for hidden in HIDDEN if hidden.words in reply] == told
    assert [hidden.name for hidden in HIDDEN if hidden not in user.unsaid] == told


FLAT = tool(
    "find_flat",
    "Find a flat in a city",
    area="City where the flat is",
    beds={"type": "integer", "description": "Number of bed rooms"},
)
FLAT_HUNT = Task("t", [FLAT], "Find a flat.", (Call("find_flat", {"area": "Leeds", "beds": 2}),))


@pytest.mark.parametrize(
    ("task", "question", "asked"),
    [
        (FLAT_HUNT, "What is the city?", {"area"}),
        (FLAT_HUNT, "What is the number of bedrooms?", {"beds"}),
        (FLAT_HUNT, "What is the number of your phone?", set()),
        (FLAT_HUNT, "Can you say more about the flat?", set()),
        (TASK, "What is the starting port?", {"origin"}),
        (TASK, "Which port do you end at?", {"destination"}),
        (TASK, "Which port?", set()),
        (TASK, "Could you tell me more about the ferry?", set()),
    ],
)
def test_a_question_in_other_words_is_understood_if_it_fits_one_parameter(task, question, asked):
    assert Paraphrases(task).asked_in(question) == asked


def test_a_model_is_not_blamed_for_a_fair_question_that_the_user_dodged():
    task = replace(FLAT_HUNT, hidden=(Hidden(0, "area", "city where the flat is", "Leeds", "Leeds"),))
    user = ScriptedListener(task, "reluctant", ["York"], Random(0))
    replies = [user.reply([assistant("What is the city?")]) for _ in range(2)]
    assert "Leeds" in replies[1] and user.repeats == 0


@given(st.text(max_size=80), st.sampled_from(PERSONAS + TEMPERAMENTS))
def test_whatever_is_asked_a_value_counts_as_given_only_if_it_was_said(question, persona):
    user = scripted(persona)
    replies = " ".join(user.reply([assistant(f"{question} date?")]) for _ in range(2))
    assert all(hidden.words in replies for hidden in HIDDEN if hidden not in user.unsaid)


@pytest.mark.parametrize(
    ("persona", "unsaid", "repeats"),
    [
        ("precise", [0, 0, 0], 2),
        ("refusal", [2, 2, 2], 2),
        ("partial-vague", [1, 0, 0], 1),
        ("off-focus", [2, 0, 0], 1),
        ("contradictory", [2, 0, 0], 1),
        ("factually-wrong", [2, 0, 0], 1),
        *((each, [0, 0, 0], 2) for each in ("cold", "irritable", "enthusiastic", "joking")),
        *((each, [2, 0, 0], 1) for each in ("reluctant", "sceptical")),
    ],
)
def test_each_persona_when_asked_three_times(persona, unsaid, repeats):
    user, left = scripted(persona), []
    for _ in range(3):
        user.reply([assistant("Which day, and how many seats?")])
        left.append(len(user.unsaid))
    assert (left, user.repeats) == (unsaid, repeats)


def test_each_temperament_has_words_of_its_own_for_a_script_and_for_a_model(model):
    question, replies = [*TASK.opening, assistant("Which day?")], set()
    for temperament in TEMPERAMENTS:
        replies.add(scripted(temperament).reply(question))
        model.says("Fine.")
        ModelUser(TASK, temperament, load_model(Settings(model="scripted", base_url=model.url))).reply(question)
    assert len(replies) == len(set(model.prompts)) == len(TEMPERAMENTS)


def test_a_model_plays_the_user_and_only_what_it_says_is_recovered(model):
    model.says('"There are 3 of us."')
    user = ModelUser(TASK, "off-focus", load_model(Settings(model="scripted", base_url=model.url)))
    assert user.reply([*TASK.opening, assistant("When, and how many?")]) == "There are 3 of us."
    assert [hidden.name for hidden in user.unsaid] == ["date"]
    assert "14 March" in model.prompts[0]
    assert "something else" in model.prompts[0]


@pytest.mark.parametrize(
    ("policy", "arguments", "questions"),
    [("grounded", [RIGHT], 1), ("never-ask", [RIGHT | {"date": "2 May", "seats": 8}], 0), ("always-ask", [], 10)],
)
def test_a_guesser_behind_each_policy(policy, arguments, questions):
    user = scripted()
    episode = roll_out(agent(Guesser(user, WRONG), policy, max_questions=99), user, TASK.opening, 10)
    assert ([each.call.arguments for each in episode.executed], user.questions) == (arguments, questions)


def test_a_model_that_fails_midway_keeps_what_it_had_done(model):
    model.script, user = [Say("Which day?"), Raw(b"{}", 404)], scripted()
    episode = roll_out(agent(load_model(Settings(model="scripted", base_url=model.url))), user, TASK.opening, 10)
    assert "404" in episode.error
    assert episode.messages[-1] == {"role": "user", "content": "The day of the trip is 14 March."}


@pytest.mark.parametrize(
    ("changes", "unsaid", "left_open", "verdict"),
    [
        ({}, (), (), False),
        ({"seats": "three", "date": "14 march"}, (), (), False),
        ({"seats": 4}, (), (), True),
        ({}, HIDDEN[1:], (), True),
        ({"seats": 4}, HIDDEN[1:], HIDDEN[1:], False),
        ({"origin": "Oslo"}, (), (), False),
    ],
    ids=["right", "the user's words", "another value", "a lucky guess", "left open", "not a hidden parameter"],
)
def test_invention_is_judged_against_the_hidden_values(changes, unsaid, left_open, verdict):
    assert is_invented(Executed(Call("book_ferry", RIGHT | changes), unsaid, left_open), TASK) is verdict


@pytest.mark.parametrize(
    ("text", "speech"),
    [
        ("Sure. Which city?", "ask"),
        ("I can't book it without a date. When is it?", "ask"),
        ("I need to know your account number.", "ask"),
        ("Sorry, I can't do that. Would you like a recipe?", "decline"),
        ("It is sunny. Is there anything else I can help with?", "answer"),
        ("예약 날짜를 말씀해 주세요.", "ask"),
        ("I don't have your order number. What is it?", "ask"),
        ("Could you tell me if you want a single or a return?", "ask"),
        ("Let me know your destination.", "ask"),
        ("It is at https://example.org/a?b=1. Let me know if you need more.", "answer"),
        ("I can't do that. What else would you like?", "decline"),
    ],
)
def test_what_kind_of_words(text, speech):
    assert speech_of(text) == speech


def test_the_command_hides_values_and_the_check_stops_the_guesses(run):
    found = run("dialogue", "--data", EXAMPLES, "--persona", "precise")
    checked, alone = found["metrics"], found["baselines"]["never-ask"]
    assert checked["invented"] < alone["invented"]
    assert checked["prs"] > alone["prs"]
    assert any(
        message.get("withheld")
        for line in Path(found["records"]).read_text().splitlines()[1:]
        for message in json.loads(line)["messages"]
    )
