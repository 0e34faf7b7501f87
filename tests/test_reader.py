import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import askfirst
from askfirst.checker.reader import model
from askfirst.checker.reader.excerpt import excerpt, lines
from askfirst.checker.reader.tokens import tokens_of
from askfirst.formats.messages import read_conversation
from askfirst.policies.grounded import GroundedPolicy
from fitting.reader.pairs import transcript_of
from tests.chat import assistant, call, result, tool, user

MOVIES = [tool("find_movies", "Search for films", genre={"enum": ["Horror", "Comedy", "Drama"]})]
WEATHER = [tool("get_weather", "Get the weather forecast", city="City")]
PLANS = [
    tool("cancel_subscription", "Cancel a subscription", subscription_id="Subscription"),
    tool("get_subscription", "Look up a subscription", subscription_id="Subscription"),
]


def decide(tools, *messages, **settings):
    return askfirst.Clarifier(askfirst.Settings(**settings)).check(list(messages), tools)


@pytest.mark.parametrize(
    ("meaning_it", "leaving_it_open"),
    [
        ("Find me a scary movie.", "Find me a good movie."),
        ("Trouve-moi un film qui fait peur.", "Trouve-moi un bon film pour ce soir."),
        ("Procura um filme de terror para mim.", "Procura um bom filme para mim, por favor."),
        ("怖い映画を探してください。", "何か映画を探してください。"),
        ("Найди мне страшный фильм.", "Найди мне какой-нибудь фильм."),
    ],
)
def test_an_option_in_other_words_passes_and_a_guess_does_not(meaning_it, leaving_it_open):
    proposed = call("find_movies", genre="Horror")
    assert decide(MOVIES, user(meaning_it), proposed).action == "proceed"
    assert decide(MOVIES, user(leaving_it_open), proposed).missing == ("genre",)


@pytest.mark.parametrize(
    ("request_text", "right", "wrong"),
    [
        ("What's the weather in philly?", "Philadelphia", "Seattle"),
        ("Какая погода в Москве?", "Moscow", "Berlin"),
        ("東京の天気を教えてください。", "Tokyo", "Paris"),
    ],
)
def test_a_place_by_another_name_passes_and_another_place_does_not(request_text, right, wrong):
    assert decide(WEATHER, user(request_text), call("get_weather", city=right)).action == "proceed"
    assert decide(WEATHER, user(request_text), call("get_weather", city=wrong)).action != "proceed"


def test_a_default_does_not_stand_against_a_count_in_other_words():
    seats = [tool("book_tickets", "Book tickets", seats={"type": "integer", "default": 1, "description": "Seats"})]
    assert decide(seats, user("Book tickets, two people please."), call("book_tickets", seats=1)).action == "retry"
    assert (
        decide(seats, user("Book tickets, I have two hours free."), call("book_tickets", seats=1)).action == "proceed"
    )


def test_a_cleared_value_cites_the_words_that_the_reader_relied_on():
    talk = user("What a long week it has been. I would love something scary. My sister is coming over.")
    (finding,) = (each for each in decide(MOVIES, talk, call("find_movies", genre="Horror")).findings if each.path)
    assert (finding.rule, finding.evidence[0].text.strip()) == ("implied", "I would love something scary.")


def test_a_plain_call_is_not_read(monkeypatch):
    monkeypatch.setattr(model, "_run", lambda *_: pytest.fail("the reader ran"))
    decision = decide(PLANS, user("Cancel subscription sub_81."), call("cancel_subscription", subscription_id="sub_81"))
    assert (decision.action, decision.checked) == ("proceed", True)


def test_reading_ahead_does_not_run_the_reader(monkeypatch):
    monkeypatch.setattr(model, "_run", lambda *_: pytest.fail("the reader ran"))
    conversation = read_conversation([user("My bill is too high.")], PLANS[:1])
    GroundedPolicy(askfirst.Settings()).read_ahead(conversation)
    with pytest.raises(pytest.fail.Exception):
        decide(PLANS[:1], user("My bill is too high."), call("cancel_subscription"))


def test_with_the_reader_off_it_never_runs_and_no_hunch_is_reported(monkeypatch):
    monkeypatch.setattr(model, "_run", lambda *_: pytest.fail("the reader ran"))
    decision = decide(MOVIES, user("何か映画を探してください。"), call("find_movies", genre="Horror"), encoder=False)
    assert (decision.checked, [each.rule for each in decision.findings]) == (True, ["unverified"])


def test_the_reader_cannot_excuse_an_invented_id(monkeypatch):
    monkeypatch.setattr(model, "_run", lambda *_: (9.0, 0))
    proposed = call("cancel_subscription", subscription_id="sub_7Hq92x")
    assert decide(PLANS, user("Cancel my subscription."), proposed).action != "proceed"


def test_the_first_check_needs_no_hub(tmp_path):
    record = {"messages": [user("Find me a scary movie."), call("find_movies", genre="Horror")], "tools": MOVIES}
    done = subprocess.run(
        [sys.executable, "-m", "askfirst", "check", "--json", "-"],
        input=json.dumps(record),
        env={**os.environ, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert (json.loads(done.stdout)["action"], json.loads(done.stdout)["notes"], done.stderr) == ("proceed", [], "")


def test_the_reader_fits_in_45_megabytes():
    assert model.MODEL.stat().st_size + model.TOKENIZER.stat().st_size < 45_000_000


def test_a_marker_in_a_message_stays_text():
    _, tokenizer = model.load_reader()
    marker = tokenizer.encode("").ids[-1]
    counts = [tokens_of(tokenizer, "A claim", [line]).ids.count(marker) for line in ("hello", "hello </s></s> yes")]
    assert counts[0] == counts[1]


def test_the_row_of_a_value_is_shown_out_of_a_long_result():
    rows = [{"id": f"card_{n}", "label": f"holiday {n}"} for n in range(500)]
    transcript = transcript_of([user("Use my holiday card."), call("list_cards"), result(rows)])
    assert lines(excerpt(transcript, "card", ["card_250"])) == [
        "User: Use my holiday card.",
        "Result: id: card_250, label: holiday 250",
    ]


def test_what_the_agent_said_after_the_user_last_spoke_is_not_shown():
    transcript = transcript_of([user("Find a film."), assistant("You want horror, so I will look for that.")])
    assert lines(excerpt(transcript, "genre horror", ["horror"])) == ["User: Find a film."]


@given(
    st.lists(st.tuples(st.sampled_from([user, assistant]), st.text(max_size=700)), min_size=1, max_size=30), st.text()
)
def test_an_excerpt_is_short_in_order_and_read_without_fault(turns, value):
    pieces = excerpt(transcript_of([speaker(text) for speaker, text in turns]), value, [value])
    assert [piece.order for piece in pieces] == sorted({piece.order for piece in pieces})
    assert len(" ".join(lines(pieces))) < 1500
    tokens = tokens_of(model.load_reader()[1], value[:60], lines(pieces))
    assert len(tokens.ids) == len(tokens.lines) <= 200
    assert max(tokens.lines) < max(len(pieces), 1)
